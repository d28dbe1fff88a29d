import type { Index } from "../kube/collection.ts";
import { Bookmark } from "../kube/journal.ts";
import type { Reader } from "../kube/reader.ts";
import { exchange, type IntervalSet, intervalSet } from "../util/ip/intervals.ts";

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
    // Without a selector, since the bookmark would keep the changes that wake nobody.
    const changes = read.changes(this.#index, key, this.#bookmark);
    const of = (item?: T): IntervalSet => (item === undefined ? [] : this.#addressesOf(item));
    if (this.#covered.length === 0 && changes.every(({ before }) => before === undefined))
      this.#covered = intervalSet(changes.flatMap(({ after }) => of(after)));
    else
      for (const { before, after } of changes) this.#covered = exchange(this.#covered, of(before), of(after));
    return this.#covered;
  }
}
