import { syncBuiltinESMExports } from "node:module";
import timers, { setImmediate as nextTurn } from "node:timers/promises";
import { vi } from "vitest";

const START = new Date("2030-01-01T00:00:00Z");
const realSleep = timers.setTimeout;

/** `setTimeout` of node:timers/promises, on top of the global one. */
export function sleep(ms, value, { signal } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      if (signal?.aborted) reject(signal.reason);
      else resolve(value);
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

/** vitest's fake timers, from now until `restore`. `setImmediate` stays real, and carries all work that takes no time. */
export class FakeClock {
  #step;
  #isRestored = false;

  constructor() {
    const origin = Math.ceil(performance.now()) - START.getTime();
    vi.useFakeTimers({
      now: START,
      toFake: ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"],
    });
    // vitest would replace the whole of `performance`, but lru-cache holds on to the real one.
    performance.now = () => origin + Date.now();
    // vitest leaves node:timers/promises alone.
    timers.setTimeout = sleep;
    syncBuiltinESMExports();
  }

  restore() {
    this.#isRestored = true;
    vi.useRealTimers();
    delete performance.now;
    timers.setTimeout = realSleep;
    syncBuiltinESMExports();
  }

  /** Moves time on. A timer fires only when all that the earlier ones set off is done. */
  async advance(ms) {
    const time = { isUp: false };
    setTimeout(() => (time.isUp = true), ms);
    // Callers share each step, or each would wait for the other's turns to end.
    while (!time.isUp) await (this.#step ??= this.#fireNextTimer());
  }

  async #fireNextTimer() {
    do await nextTurn();
    while (!this.#isRestored && process.getActiveResourcesInfo().includes("Immediate"));
    // A test that timed out may still be waiting, and must not move the next test's clock.
    if (this.#isRestored) throw new Error("the test has ended");
    this.#step = undefined;
    vi.advanceTimersToNextTimer();
  }
}
