// Finds what differs between two large tables at a cost that follows the difference.

import type { Change } from "../kube/journal.ts";
import { getOrCreate } from "../util/collections.ts";
import { sameData } from "../util/json.ts";

/** Rows that come from a list of items. An item that is the very same object as last time is not rendered again. */
export interface Feed<Row> {
  readonly items: readonly unknown[];
  readonly rowsAt: (position: number) => readonly Row[];
}

/** `render` must depend on nothing but the item. */
export function feed<T, Row>(items: readonly T[], render: (item: T) => readonly Row[]): Feed<Row> {
  const rowsAt = (position: number, item = items[position]): readonly Row[] =>
    item === undefined ? [] : render(item);
  return { items, rowsAt };
}

export function listed<Row>(rows: readonly Row[]): Feed<Row> {
  return feed(rows, (row) => [row]);
}

/** The positions of the items that only one of two lists has. It is quickest if the others have kept their order. */
export function diffByIdentity(
  before: readonly unknown[],
  after: readonly unknown[],
): { gone: number[]; fresh: number[] } {
  if (before === after) return { gone: [], fresh: [] };
  let start = 0;
  let [oldEnd, newEnd] = [before.length, after.length];
  while (start < oldEnd && start < newEnd && before[start] === after[start]) start++;
  for (; oldEnd > start && newEnd > start && before[oldEnd - 1] === after[newEnd - 1]; newEnd--) oldEnd--;

  const unmatched = new Map<unknown, number>();
  const [gone, fresh]: [number[], number[]] = [[], []];
  for (let at = start; at < oldEnd; at++) {
    if (unmatched.has(before[at])) gone.push(at);
    else unmatched.set(before[at], at);
  }
  for (let at = start; at < newEnd; at++) if (!unmatched.delete(after[at])) fresh.push(at);
  return { gone: [...gone, ...unmatched.values()], fresh };
}

const NOTHING = listed<never>([]);

/** The rows of some feeds, by key. Of several rows with one key, the one that came first stays in force. */
export class Rows<Row extends object | string> {
  readonly #keyOf: (row: Row) => string;
  readonly #byKey = new Map<string, Row>();
  /** The later rows of a key. */
  #waiting?: Map<string, Row[]>;
  #feeds: readonly Feed<Row>[] = [];

  constructor(keyOf: (row: Row) => string) {
    this.#keyOf = keyOf;
  }

  get(key: string): Row | undefined {
    return this.#byKey.get(key);
  }

  get all(): Row[] {
    return [...this.#byKey.values()];
  }

  /** Each feed takes the place of the one at its position. Gives the rows in force that this changes. */
  update(feeds: readonly Feed<Row>[]): Change<Row>[] {
    const [gone, fresh]: [Row[], Row[]] = [[], []];
    for (let at = 0; at < Math.max(feeds.length, this.#feeds.length); at++) {
      const [before = NOTHING, after = NOTHING] = [this.#feeds[at], feeds[at]];
      const differing = diffByIdentity(before.items, after.items);
      for (const position of differing.gone) for (const row of before.rowsAt(position)) gone.push(row);
      for (const position of differing.fresh) for (const row of after.rowsAt(position)) fresh.push(row);
    }
    this.#feeds = feeds;
    return this.#replace(gone, fresh);
  }

  #replace(gone: readonly Row[], fresh: readonly Row[]): Change<Row>[] {
    const earlier = new Map<string, Row | undefined>();
    const put = (key: string, row: Row | undefined): void => {
      if (!earlier.has(key)) earlier.set(key, this.#byKey.get(key));
      if (row === undefined) this.#byKey.delete(key);
      else this.#byKey.set(key, row);
    };
    for (const row of gone) {
      const key = this.#keyOf(row);
      const waiting = this.#waiting?.get(key) ?? [];
      const at = waiting.findIndex((other) => sameData(other, row));
      if (at >= 0) waiting.splice(at, 1);
      else put(key, waiting.shift());
      if (waiting.length === 0) this.#waiting?.delete(key);
    }
    for (const row of fresh) {
      const key = this.#keyOf(row);
      if (this.#byKey.has(key))
        getOrCreate((this.#waiting ??= new Map<string, Row[]>()), key, () => []).push(row);
      else put(key, row);
    }
    return [...earlier]
      .map(([key, before]) => ({ before, after: this.#byKey.get(key) }))
      .filter(({ before, after }) => !sameData(before, after));
  }
}
