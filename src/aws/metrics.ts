import { counter } from "../controller/metrics.ts";
import type { Runtime } from "../controller/runtime.ts";
import { accounts } from "./account/account.ts";
import { LATTICE_ORDER } from "./account/lattice-removal.ts";
import { DELETION_ORDER } from "./account/removal.ts";
import { ofType, resources, resourcesByClass } from "./account/resources.ts";
import type { Call } from "./client/connect.ts";

const BUCKETS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const ACTION = ["service", "action"];

export const collected = counter("netloom_aws_collected_total", "Orphaned resources that were deleted.", [
  "class",
  "type",
]);

/** Registers the provider's metrics, and returns what records a call. */
export function exportAwsMetrics({ metrics, cache }: Runtime): (call: Call) => void {
  const calls = metrics.counter("netloom_aws_calls_total", "Calls to AWS, by error code.", [
    ...ACTION,
    "code",
  ]);
  const times = metrics.histogram(
    "netloom_aws_call_seconds",
    "Time for a call to AWS.",
    ["service"],
    BUCKETS,
  );
  const waits = metrics.counter(
    "netloom_aws_token_wait_seconds_total",
    "Time spent waiting for tokens.",
    ACTION,
  );
  const counts = metrics.gauge("netloom_aws_resources", "This cluster's resources in AWS.", [
    "class",
    "type",
  ]);

  metrics.onScrape(() => {
    counts.reset();
    for (const className of cache.collection(accounts).items.keys()) {
      const all = [...cache.collection(resources).by(resourcesByClass).members(className).values()];
      for (const type of [...DELETION_ORDER, ...LATTICE_ORDER]) {
        counts.set({ class: className, type }, all.filter(ofType(type)).length);
        collected(metrics).inc({ class: className, type }, 0);
      }
    }
  });
  return ({ service, action, code, waitedSeconds, tookSeconds }) => {
    calls.inc({ service, action, code });
    times.observe({ service }, tookSeconds);
    waits.inc({ service, action }, waitedSeconds);
  };
}
