import type { Controller } from "../../../controller/controller.ts";
import { task } from "../../../controller/task.ts";
import { ALL } from "../../../kube/collection.ts";
import { view } from "../../../kube/view.ts";
import { backoffMs } from "../../../util/async.ts";
import { truncate } from "../../../util/text.ts";
import { type Fault, type Report, reportEntry } from "../wire.ts";
import type { RuntimeKinds } from "./objects.ts";

/** The reports of all replicas share one ConfigMap. */
const MAX_FAULT_LENGTH = 200;

export function faultOf(about: string, reason: Fault["reason"], message: string): Fault {
  return { about, reason, message: truncate(message, MAX_FAULT_LENGTH) };
}

/** How this replica's Packages and Functions stand, under the key ALL. */
export const ownReport = view<Report>("the replica's report");

/** A task of its own, so that an API server which takes no writes holds up no Function. */
export function reportTask({ Part, sharedKey }: RuntimeKinds, podUid: string): Controller {
  const entry = reportEntry(podUid);
  let last = { text: "", writes: 0, nextAt: 0 };
  return task({
    name: "replica-report",
    reads: [Part, ownReport],
    async run(ctx) {
      const [shared, report] = [ctx.get(Part, sharedKey), ctx.get(ownReport, ALL)];
      const text = JSON.stringify(report);
      if (!shared || !report || shared.data?.[entry] === text) return;
      // The operator drops the report of a Pod that its Service lacks, so the same one is written ever more slowly.
      if (last.text === text && ctx.now < last.nextAt) return ctx.wakeAt(last.nextAt);
      const writes = last.text === text ? last.writes + 1 : 1;
      last = { text, writes, nextAt: ctx.now + backoffMs(writes, 250, 10_000) };
      await ctx.patch(Part, shared, { data: { [entry]: text } });
    },
  });
}
