import type { Source } from "../api/object.ts";
import type { Buckets } from "./buckets.ts";
import type { Collection, Index } from "./collection.ts";
import type { Bookmark, Change } from "./journal.ts";
import type { OwnKeyReader, OwnKeys } from "./own-keys.ts";
import type { Chained, Select, Selection, Subscriptions } from "./subscriptions.ts";

/** The item types of a list of sources. */
export type ItemOf<Sources extends readonly Source<unknown>[]> = NonNullable<Sources[number]["item"]>;

/** The selections under one key of an index. It is live, so do not hold it across an `await`. */
export interface Members<S> {
  has(key: string): boolean;
  get(key: string): S | undefined;
  values(): Iterable<S>;
}

/**
 * Cached reads of the item types in `Readable`.
 * Every read subscribes, a miss too: when its result changes, whoever read it runs again.
 * A read with `select` returns what that selects. Undefined means that the item is absent.
 */
export interface Reader<in Readable> {
  get<T extends Readable>(source: Source<T>, key: string): T | undefined;
  get<T extends Readable, S extends Selection>(
    source: Source<T>,
    key: string,
    select: Select<T, S>,
  ): S | undefined;
  has<T extends Readable>(source: Source<T>, key: string): boolean;
  /** In no particular order. */
  list<T extends Readable>(index: Index<T>, key: string): T[];
  list<T extends Readable, S extends Selection>(index: Index<T>, key: string, select: Select<T, S>): S[];
  /** As `list`, by key and without a copy. */
  members<T extends Readable, S extends Selection>(
    index: Index<T>,
    key: string,
    select: Select<T, S>,
  ): Members<S>;
  /** The items' own keys, in no particular order. */
  keys<T extends Readable>(index: Index<T>, key: string): string[];
  count<T extends Readable>(index: Index<T>, key: string): number;
  /** What has joined, changed or left since the bookmark was last used here. At first, that is every member. */
  changes<T extends Readable>(index: Index<T>, key: string, since: Bookmark<T>): Change<T>[];
  changes<T extends Readable, S extends Selection>(
    index: Index<T>,
    key: string,
    since: Bookmark<T>,
    select: Select<T, S>,
  ): Change<S>[];
}

export interface Collections {
  collection<T>(source: Source<T>): Collection<T>;
}

/** Selects nothing but whether an item is there. */
const presence = (): boolean => true;

function selected<T, S extends Selection>(item: T | undefined, select: Select<T, S>): S | undefined {
  return item === undefined ? undefined : select(item);
}

/** A reader that remembers what it read, on behalf of one controller key or one view item. */
export class Tracker implements Reader<unknown>, OwnKeyReader {
  readonly key: string;
  readonly #collections: Collections;
  readonly #onWake: (key: string) => void;
  readonly #ownKeys: OwnKeys | undefined;
  #latest: Chained | undefined;
  ownKeyBits = 0;

  /** `ownKeys` must be able to find it under `key`. */
  constructor(collections: Collections, onWake: (key: string) => void, key: string, ownKeys?: OwnKeys) {
    this.#ownKeys = ownKeys;
    this.key = key;
    this.#collections = collections;
    this.#onWake = onWake;
  }

  get<T>(source: Source<T>, key: string): T | undefined;
  get<T, S extends Selection>(source: Source<T>, key: string, select: Select<T, S>): S | undefined;
  get<T>(source: Source<T>, key: string, select?: Select<T>): T | Selection | undefined {
    const item = this.#item(source, key, select);
    return select ? selected(item, select) : item;
  }

  has<T>(source: Source<T>, key: string): boolean {
    return this.#item(source, key, presence) !== undefined;
  }

  getForWrite<T>(source: Source<T>, key: string): T | undefined {
    return this.#item(source, key, presence);
  }

  list<T>(index: Index<T>, key: string): T[];
  list<T, S extends Selection>(index: Index<T>, key: string, select: Select<T, S>): S[];
  list<T>(index: Index<T>, key: string, select?: Select<T>): T[] | Selection[] {
    const items = this.#subscribed(index, key, select).members(key).values();
    return select ? Array.from(items, (item) => select(item)) : [...items];
  }

  members<T, S extends Selection>(index: Index<T>, key: string, select: Select<T, S>): Members<S> {
    const items = this.#subscribed(index, key, select).members(key);
    return {
      has: (itemKey) => items.has(itemKey),
      get: (itemKey) => selected(items.get(itemKey), select),
      values: () => Array.from(items.values(), (item) => select(item)),
    };
  }

  keys<T>(index: Index<T>, key: string): string[] {
    return [...this.#subscribed(index, key, presence).members(key).keys()];
  }

  count<T>(index: Index<T>, key: string): number {
    return this.#subscribed(index, key, presence).members(key).size;
  }

  changes<T>(index: Index<T>, key: string, since: Bookmark<T>): Change<T>[];
  changes<T, S extends Selection>(
    index: Index<T>,
    key: string,
    since: Bookmark<T>,
    select: Select<T, S>,
  ): Change<S>[];
  changes<T>(
    index: Index<T>,
    key: string,
    since: Bookmark<T>,
    select?: Select<T>,
  ): Change<T>[] | Change<Selection>[] {
    const changes = this.#subscribed(index, key, select).changes(key, since);
    if (!select) return changes;
    return changes.map(({ before, after }) => ({
      before: selected(before, select),
      after: selected(after, select),
    }));
  }

  wake(): void {
    this.#onWake(this.key);
  }

  /** Drops every subscription. The next run reads afresh. */
  forget(): void {
    this.ownKeyBits = 0;
    for (; this.#latest; this.#latest = this.#latest.earlier) this.#latest.cancel();
  }

  #item<T>(source: Source<T>, key: string, select?: Select<T>): T | undefined {
    const collection = this.#fresh(source);
    this.#subscribe(collection.subscriptions, key, select);
    return collection.items.get(key);
  }

  #subscribed<T>(index: Index<T>, key: string, select?: Select<T>): Buckets<T> {
    const buckets = this.#fresh(index.source).by(index);
    this.#subscribe(buckets.subscriptions, key, select);
    return buckets;
  }

  #subscribe<T>(subscriptions: Subscriptions<T>, key: string, select?: Select<T>): void {
    const bit = key === this.key && !select && this.#ownKeys?.bitFor(subscriptions);
    if (bit) {
      this.ownKeyBits |= bit;
      return;
    }
    const subscription = subscriptions.add(key, this, select);
    subscription.earlier = this.#latest;
    this.#latest = subscription;
  }

  #fresh<T>(source: Source<T>): Collection<T> {
    const collection = this.#collections.collection(source);
    collection.refresh();
    return collection;
  }
}
