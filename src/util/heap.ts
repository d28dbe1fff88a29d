import { performance } from "node:perf_hooks";
import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from "node:v8";

const SLACK_BYTES = 32 * 2 ** 20;
const LEAST_PERCENT = 10;
const MOST_PERCENT = 60;
const CHECK_EVERY_MS = 1000;
/** Enough checks to see the heap just after a collection. */
const CHECKS_KEPT = 30;
/** Of the heap, what may be holes. Closing them stalls a busy process, so that bears more. */
const HOLES = { idle: 0.1, busy: 0.4 };
const BUSY_FROM = 0.6;

/**
 * With memory to spare, V8 lets a heap grow to four times what is live before it collects, and most of a large one
 * is a cache that stays. This trades some CPU for that memory: the larger the heap, the smaller the share.
 */
export function keepHeapTight(): void {
  let unused = [0];
  let before = performance.eventLoopUtilization();
  const tune = (): void => {
    const used = getHeapStatistics().used_heap_size;
    const percent = Math.min(Math.max(Math.round((100 * SLACK_BYTES) / used), LEAST_PERCENT), MOST_PERCENT);
    setFlagsFromString(`--heap-growing-percent=${percent}`);

    // Churn leaves holes all over the cache's pages, which stay unused even when a collection is due.
    // Only this flag makes V8 close them, and it costs too much CPU to leave on.
    const old = getHeapSpaceStatistics().find(({ space_name }) => space_name === "old_space");
    unused = [...unused.slice(1 - CHECKS_KEPT), old ? old.space_size - old.space_used_size : 0];
    const isBusy = performance.eventLoopUtilization(before).utilization > BUSY_FROM;
    before = performance.eventLoopUtilization();
    const fragmented = Math.min(...unused) > used * (isBusy ? HOLES.busy : HOLES.idle);
    setFlagsFromString(fragmented ? "--optimize-for-size" : "--no-optimize-for-size");
  };
  tune();
  setInterval(tune, CHECK_EVERY_MS).unref();
}
