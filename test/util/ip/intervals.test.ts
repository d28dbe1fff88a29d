import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  covers,
  exchange,
  has,
  hasFree,
  intersect,
  intersects,
  intervalAround,
  intervalSet,
  nextFree,
  sizeOf,
  subtract,
  union,
} from "../../../src/util/ip/intervals.ts";
import { check } from "../../support/property.ts";

const interval = fc
  .tuple(fc.bigInt(0n, 40n), fc.bigInt(0n, 8n))
  .map(([first, width]) => ({ first, last: first + width }));
const intervals = fc.array(interval, { maxLength: 6 });

// The naive model: every value, one by one.
const UNIVERSE = Array.from({ length: 50 }, (_, value) => BigInt(value));
const valuesOf = (list) =>
  UNIVERSE.filter((value) => list.some(({ first, last }) => first <= value && value <= last));

test("set operations agree with sets of single values, and stay normalized", () => {
  check(
    fc.property(intervals, intervals, interval, (left, right, probe) => {
      const [a, b] = [intervalSet(left), intervalSet(right)];
      const [inA, inB] = [valuesOf(left), valuesOf(right)];
      const both = inA.filter((value) => inB.includes(value));
      expect(valuesOf(union(a, b))).toEqual(valuesOf([...left, ...right]));
      expect(valuesOf(subtract(a, b))).toEqual(inA.filter((value) => !inB.includes(value)));
      expect(valuesOf(intersect(a, b))).toEqual(both);
      expect(intersects(a, b)).toBe(both.length > 0);
      expect(sizeOf(a)).toBe(BigInt(inA.length));
      expect(UNIVERSE.filter((value) => has(a, value))).toEqual(inA);
      expect(covers(a, probe)).toBe(valuesOf([probe]).every((value) => inA.includes(value)));
      for (const set of [subtract(a, b), intersect(a, b)]) expect(set).toEqual(intervalSet(set));
    }),
  );
});

test("nextFree gives the first free value after the cursor, wrapping round", () => {
  check(
    fc.property(
      intervals,
      intervals,
      fc.option(fc.bigInt(0n, 50n), { nil: undefined }),
      (ranges, held, cursor) => {
        const free = valuesOf(ranges).filter((value) => !valuesOf(held).includes(value));
        const expected = free.find((value) => value > (cursor ?? -1n)) ?? free[0];
        const taken = intervalSet(held);
        expect(nextFree(intervalSet(ranges), cursor, (value) => intervalAround(taken, value)?.last)).toBe(
          expected,
        );
      },
    ),
  );
});

test("exchange equals taking one set away and adding another", () => {
  check(
    fc.property(intervals, intervals, intervals, (...lists) => {
      const [set, removed, added] = lists.map(intervalSet);
      expect(exchange(set, removed, added)).toEqual(intervalSet([...subtract(set, removed), ...added]));
    }),
  );
});

test("hasFree counts the values that none of the taken sets has", () => {
  check(
    fc.property(intervals, intervals, intervals, fc.nat(12), (ranges, held, granted, count) => {
      const free = valuesOf(ranges).filter((value) => !valuesOf([...held, ...granted]).includes(value));
      expect(hasFree(intervalSet(ranges), [held, granted].map(intervalSet), count)).toBe(
        free.length >= count,
      );
    }),
  );
});
