import type { Source } from "../api/object.ts";
import { getOrCreate } from "../util/collections.ts";
import { sameData } from "../util/json.ts";
import type { Logger } from "../util/log.ts";
import { Collection } from "./collection.ts";
import { OwnKeys } from "./own-keys.ts";
import { type Collections, Tracker } from "./reader.ts";

/** The values for one item, by their keys in the view. */
export type Derive<T, V> = (item: T, cell: Cell) => Iterable<readonly [string, V]>;

export interface ViewHost extends Collections {
  readonly log: Logger;
  /** A view has items to derive. The host must see to that even if nobody reads. */
  scheduleCatchUp(): void;
}

/** What one item of the origin read, and the keys of what it gave. */
export class Cell extends Tracker {
  outputs: string | readonly string[] | undefined;
  memory: unknown;
}

/** The collection behind a view. */
export class Derived<T, V> extends Collection<V> {
  readonly #origin: Collection<T>;
  readonly #upstream: readonly Collection<unknown>[];
  readonly #derive: Derive<T, V>;
  readonly #host: ViewHost;
  readonly #cells = new Map<string, Cell>();
  readonly #ownKeys = new OwnKeys(this.#cells);
  readonly #stale = new Set<string>();

  constructor(
    view: Source<V>,
    { origin, upstream }: { origin: Collection<T>; upstream: readonly Collection<unknown>[] },
    derive: Derive<T, V>,
    host: ViewHost,
  ) {
    super(view);
    this.#origin = origin;
    this.#upstream = upstream;
    this.#derive = derive;
    this.#host = host;
    origin.listen(this.#invalidate);
    for (const key of origin.items.keys()) this.#invalidate(key);
  }

  override refresh(deadline?: number): boolean {
    for (const input of this.#upstream) if (!input.refresh(deadline)) return false;
    if (this.#stale.size === 0) return true;
    for (const key of this.#stale) {
      if (deadline !== undefined && performance.now() > deadline) return false;
      this.#stale.delete(key);
      this.#recompute(key);
    }
    return true;
  }

  readonly #invalidate = (key: string): void => {
    this.#stale.add(key);
    this.#host.scheduleCatchUp();
  };

  #recompute(key: string): void {
    const cell = getOrCreate(
      this.#cells,
      key,
      () => new Cell(this.#host, this.#invalidate, key, this.#ownKeys),
    );
    cell.forget();
    const item = this.#origin.items.get(key);
    if (item === undefined) this.#cells.delete(key);
    try {
      this.#publish(cell, new Map(item === undefined ? [] : this.#derive(item, cell)));
    } catch (error) {
      const details = { view: this.source.name, key, err: error };
      this.#host.log.error(details, "cannot derive; keeping the last result");
    }
  }

  #publish(cell: Cell, values: Map<string, V>): void {
    const earlier = typeof cell.outputs === "string" ? [cell.outputs] : (cell.outputs ?? []);
    for (const key of earlier) {
      if (!values.has(key)) this.set(key, undefined);
    }
    for (const [key, value] of values) {
      if (!sameData(this.items.get(key), value)) this.set(key, value);
    }
    const keys = [...values.keys()];
    if (!sameData(earlier, keys)) cell.outputs = keys.length > 1 ? keys : keys[0];
  }
}
