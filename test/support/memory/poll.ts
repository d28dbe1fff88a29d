import { expect } from "vitest";

const TIMEOUT_MS = 30_000;
const INTERVAL_MS = 25;

/**
 * Makes `expect.poll` wait and time out on this clock, until the returned function is called. vitest's own really sleeps.
 * The timeout is that of the cluster tests, so a wait cannot be met by a grace period running out.
 */
export function pollOn(clock) {
  const { poll } = expect;
  expect.poll = (read, { message, ...options } = {}) => {
    const matchers = (isNegated) =>
      new Proxy({}, { get: (_, name) => (name === "not" ? matchers(!isNegated) : matcher(name, isNegated)) });
    const matcher =
      (name, isNegated) =>
      (...expected) =>
        retry(clock, options, async () => {
          const assertion = expect(await read(), message);
          (isNegated ? assertion.not : assertion)[name](...expected);
        });
    return matchers(false);
  };
  return () => (expect.poll = poll);
}

async function retry(clock, { timeout = TIMEOUT_MS, interval = INTERVAL_MS }, check) {
  const startedAt = Date.now();
  for (;;) {
    try {
      return await check();
    } catch (error) {
      const waited = Date.now() - startedAt;
      if (waited >= timeout) throw error;
      // A failed assertion is costly, so a long wait looks less often.
      await clock.advance(Math.min(Math.max(interval, Math.floor(waited / 4)), timeout - waited));
    }
  }
}
