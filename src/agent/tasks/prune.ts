import { reportName } from "../../api/node-report.ts";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL, everything, index } from "../../kube/collection.ts";
import { unique } from "../../util/collections.ts";
import type { Agent } from "../context.ts";
import { networksInKernel } from "../system/namespaces.ts";
import { hostStatus, routedRevisions, routerStatuses } from "../views.ts";

const routersById = index(routerStatuses, ({ networkId }) => String(networkId));

/** Removes the routers that no Network has, and only then their reports, which frees their IDs and addresses. */
export function pruneTask(agent: Agent): Controller {
  const { settings, own, routers } = agent;
  return task({
    name: "agent-prune",
    reads: [hostStatus, routedRevisions, routerStatuses],
    writes: [own.Report],
    async run(ctx) {
      if (!ctx.get(hostStatus, ALL, ({ lastSync }) => lastSync !== undefined && !lastSync.error)) return;
      ctx.wakeAt(ctx.now + agent.nextRepairMs());
      const ids = unique([
        ...networksInKernel(settings.netnsPrefix),
        ...ctx.list(everything(routerStatuses), ALL, ({ networkId }) => networkId),
        ...routers.all.map(({ status }) => status.networkId),
        ...ctx.list(everything(own.Report), ALL, ({ spec }) => spec.networkID),
      ]);
      for (const id of ids) {
        if (ctx.count(routersById, String(id)) > 0 || ctx.has(routedRevisions, String(id))) continue;
        await routers.remove(id, async () => {
          const report = ctx.getForWrite(own.Report, reportName(settings.name, id));
          if (report) await ctx.delete(own.Report, report);
        });
      }
    },
  });
}
