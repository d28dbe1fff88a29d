/** A run of whole numbers, both ends included. */
export interface Interval {
  readonly first: bigint;
  readonly last: bigint;
}

/** Sorted intervals that neither overlap nor touch. Cost follows their count, never their width. */
export type IntervalSet = readonly Interval[];

const byStart = (a: Interval, b: Interval): number => (a.first < b.first ? -1 : a.first > b.first ? 1 : 0);

export function single(value: bigint): Interval {
  return { first: value, last: value };
}

export function overlap(a: Interval, b: Interval): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function intervalSet(intervals: readonly Interval[]): IntervalSet {
  const merged: { first: bigint; last: bigint }[] = [];
  for (const { first, last } of intervals.toSorted(byStart)) {
    const previous = merged.at(-1);
    if (!previous || first > previous.last + 1n) merged.push({ first, last });
    else if (last > previous.last) previous.last = last;
  }
  return merged;
}

export function union(...sets: IntervalSet[]): IntervalSet {
  return intervalSet(sets.flat());
}

/** As `union(subtract(set, removed), added)`, but it works out only the part of the set that those two span. */
export function exchange(set: IntervalSet, removed: IntervalSet, added: IntervalSet): IntervalSet {
  const changed = union(removed, added);
  const [first, last] = [changed[0]?.first, changed.at(-1)?.last];
  if (first === undefined || last === undefined) return set;
  const near = overlapping(set, { first: first - 1n, last: last + 1n });
  return set.toSpliced(firstReaching(set, first - 1n), near.length, ...union(subtract(near, removed), added));
}

export function subtract(set: IntervalSet, removed: IntervalSet): IntervalSet {
  const rest: Interval[] = [];
  for (const interval of set) {
    let first = interval.first;
    for (const hole of overlapping(removed, interval)) {
      if (hole.first > first) rest.push({ first, last: hole.first - 1n });
      first = hole.last + 1n;
    }
    if (first <= interval.last) rest.push({ first, last: interval.last });
  }
  return rest;
}

export function intersect(a: IntervalSet, b: IntervalSet): IntervalSet {
  return subtract(a, subtract(a, b));
}

export function intersects(a: IntervalSet, b: IntervalSet): boolean {
  return a.some((interval) => overlapping(b, interval).length > 0);
}

export function intervalAround(set: IntervalSet, value: bigint): Interval | undefined {
  const candidate = set[firstReaching(set, value)];
  return candidate && candidate.first <= value ? candidate : undefined;
}

export function has(set: IntervalSet, value: bigint): boolean {
  return intervalAround(set, value) !== undefined;
}

export function covers(set: IntervalSet, interval: Interval): boolean {
  const around = intervalAround(set, interval.first);
  return around !== undefined && interval.last <= around.last;
}

export function sizeOf(set: IntervalSet): bigint {
  return set.reduce((size, { first, last }) => size + last - first + 1n, 0n);
}

/** Whether the set has that many values that are not taken. It looks no further than it must. */
export function hasFree(set: IntervalSet, taken: readonly IntervalSet[], count: number): boolean {
  let left = count;
  for (const { first, last } of set) {
    for (let value = first; left > 0 && value <= last; value++) {
      const end = takenThrough(taken, value);
      if (end === undefined) left--;
      else value = end;
    }
  }
  return left <= 0;
}

/** The end of a run of one of these sets that holds the value. */
export function takenThrough(taken: readonly IntervalSet[], value: bigint): bigint | undefined {
  return taken.map((set) => intervalAround(set, value)).find(Boolean)?.last;
}

/**
 * The first free value after `cursor`, wrapping round, so that a released value is not reused at once.
 * `endOfTaken` gives the end of a taken run that holds the value, or undefined for a free one.
 */
export function nextFree(
  set: IntervalSet,
  cursor: bigint | undefined,
  endOfTaken: (value: bigint) => bigint | undefined,
): bigint | undefined {
  const ahead = cursor === undefined ? set : subtract(set, [{ first: 0n, last: cursor }]);
  for (const { first, last } of [...ahead, ...subtract(set, ahead)]) {
    let value = first;
    while (value <= last) {
      const takenEnd = endOfTaken(value);
      if (takenEnd === undefined) return value;
      value = takenEnd + 1n;
    }
  }
  return undefined;
}

function overlapping(set: IntervalSet, interval: Interval): IntervalSet {
  const start = firstReaching(set, interval.first);
  const end = firstReaching(set, interval.last);
  const boundary = set[end];
  return set.slice(start, boundary && boundary.first <= interval.last ? end + 1 : end);
}

/** The position of the first interval that ends at or after the value. */
function firstReaching(set: IntervalSet, value: bigint): number {
  let low = 0;
  let high = set.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((set[middle]?.last ?? value) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
