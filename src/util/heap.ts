import { getHeapStatistics, setFlagsFromString } from "node:v8";

const SLACK_BYTES = 32 * 2 ** 20;
const LEAST_PERCENT = 10;
const MOST_PERCENT = 60;
const CHECK_EVERY_MS = 1000;

/**
 * With memory to spare, V8 lets a heap grow to four times what is live before it collects, and most of a large one
 * is a cache that stays. This trades some CPU for that memory: the larger the heap, the smaller the share.
 */
export function keepHeapTight(): void {
  const tune = (): void => {
    const percent = Math.round((100 * SLACK_BYTES) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.min(Math.max(percent, LEAST_PERCENT), MOST_PERCENT)}`);
  };
  tune();
  setInterval(tune, CHECK_EVERY_MS).unref();
}
