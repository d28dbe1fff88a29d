import { getHeapStatistics, setFlagsFromString } from "node:v8";

const LARGE_BYTES = 128 * 2 ** 20;
const CHECK_EVERY_MS = 250;

const LOOSE = ["--heap-growing-percent=60", "--no-optimize-for-size"];
// Churn leaves holes all over the cache's pages, and only the second flag makes V8 close them.
const TIGHT = ["--heap-growing-percent=10", "--optimize-for-size"];

/**
 * With memory to spare, V8 lets a heap grow to four times what is live before it collects, and most of a large one
 * is a cache that stays. This trades some CPU for that memory, and only once there is much to save.
 */
export function keepHeapTight(): void {
  let current: readonly string[] | undefined;
  const tune = (): void => {
    const flags = getHeapStatistics().used_heap_size > LARGE_BYTES ? TIGHT : LOOSE;
    if (flags !== current) for (const flag of flags) setFlagsFromString(flag);
    current = flags;
  };
  tune();
  setInterval(tune, CHECK_EVERY_MS).unref();
}
