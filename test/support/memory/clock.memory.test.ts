import { LRUCache } from "lru-cache";
import { afterAll, expect } from "vitest";
import { pause } from "../../../src/util/async.ts";
import { test } from "./world.ts";

const HOUR_MS = 3_600_000;
const globals = () => [setTimeout, Date, Reflect.get(performance, "now"), expect.poll];
const real = globals();

afterAll(async () => {
  expect(globals()).toEqual(real);
  await pause(1);
});

test("a pause ends when the clock gets there, and what follows it starts on time", async ({ clock }) => {
  const startedAt = Date.now();
  const woken = [];
  void (async () => {
    for (;;) {
      await pause(HOUR_MS);
      await new Promise((resolve) => setImmediate(resolve));
      if (woken.push(Date.now() - startedAt) === 3) return;
    }
  })();
  await clock.advance(2.5 * HOUR_MS);
  expect(woken).toEqual([HOUR_MS, 2 * HOUR_MS]);
});

test("cached entries expire by it", async ({ clock }) => {
  const cache = new LRUCache({ max: 1, ttl: HOUR_MS }).set("key", true);
  await clock.advance(HOUR_MS - 10);
  expect(cache.has("key")).toBe(true);
  await clock.advance(20);
  expect(cache.has("key")).toBe(false);
});

test("polls move it on together, and fail after 30 of its seconds", async ({ clock: _clock }) => {
  const startedAt = Date.now();
  const waited = () => Date.now() - startedAt;
  await Promise.all([expect.poll(waited).toBeGreaterThan(5000), expect.poll(waited).not.toBeLessThan(9000)]);

  const failingAt = waited();
  await expect(expect.poll(waited, { message: "an hour" }).toBeGreaterThan(HOUR_MS)).rejects.toThrow(
    /an hour/,
  );
  expect(waited() - failingAt).toBe(30_000);
});

test.fails("it is restored after a test that fails", ({ clock: _clock }) => {
  throw new Error("on purpose");
});
