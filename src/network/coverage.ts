import type { Index } from "../kube/collection.ts";
import { Bookmark } from "../kube/journal.ts";
import type { Reader } from "../kube/reader.ts";
import { exchange, type IntervalSet } from "../util/ip/intervals.ts";

/** The addresses of the items under one key of an index, at a cost that follows their changes. Keep it in `memory`. */
export class Coverage<T> {
  readonly #index: Index<T>;
  readonly #addressesOf: (item: T) => IntervalSet;
  readonly #bookmark = new Bookmark<T>();
  #covered: IntervalSet = [];

  /** No two items may share an address, or the first to leave would take it away. */
  constructor(index: Index<T>, addressesOf: (item: T) => IntervalSet) {
    this.#index = index;
    this.#addressesOf = addressesOf;
  }

  /** The key must be the same every time. */
  read(read: Reader<T>, key: string): IntervalSet {
    for (const { before = [], after = [] } of read.changes(
      this.#index,
      key,
      this.#bookmark,
      this.#addressesOf,
    ))
      this.#covered = exchange(this.#covered, before, after);
    return this.#covered;
  }
}
