import { sameData } from "./json.ts";

/** Groups items by key, keeping their order. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    getOrCreate(groups, keyOf(item), () => []).push(item);
  }
  return groups;
}

interface MapLike<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

export function getOrCreate<K, V>(map: MapLike<K, V>, key: K, create: () => NoInfer<V>): V {
  const existing = map.get(key);
  if (existing !== undefined) return existing;
  const created = create();
  map.set(key, created);
  return created;
}

/** Remembers a pure function's result for as long as its argument lives. Cached objects are frozen, so this is safe. */
export function memoize<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => getOrCreate(results, key, () => compute(key));
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** The first item of each key. */
export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[] {
  const first = new Map<string, T>();
  for (const item of items) getOrCreate(first, keyOf(item), () => item);
  return [...first.values()];
}

/** The items that only one of the two lists has, compared as plain data. */
export function differing<T>(a: readonly T[] = [], b: readonly T[] = []): T[] {
  const without = (items: readonly T[], others: readonly T[]): T[] =>
    items.filter((item) => !others.some((other) => sameData(item, other)));
  return [...without(a, b), ...without(b, a)];
}

export function chunked<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) =>
    items.slice(at * size, (at + 1) * size),
  );
}

const NOTHING: readonly never[] = Object.freeze([]);

/** For a list that each of thousands of objects keeps. One that was pushed to or filtered has room for 16 more. */
export function compact<T>(items: readonly T[]): readonly T[] {
  return items.length > 0 ? items.slice() : NOTHING;
}

/** Leaves empty lists out of written objects. */
export function nonEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

export type Comparator<T> = (a: T, b: T) => number;

/** Orders by the first key that differs, lowest first. `false` comes before `true`. */
export function by<T>(...keys: ((item: T) => string | number | bigint | boolean)[]): Comparator<T> {
  return (a, b) => {
    for (const key of keys) {
      const left = key(a);
      const right = key(b);
      if (left !== right) return left < right ? -1 : 1;
    }
    return 0;
  };
}
