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
  const { settings, own, routers, health } = agent;
  /** Only a crash leaves a router that is in no report, so the kernel is asked only now and then. */
  let strays = { ids: new Set<number>(), dueAt: 0 };
  return task({
    name: "agent-prune",
    reads: [hostStatus, routedRevisions, routerStatuses],
    writes: [own.Report],
    async run(ctx) {
      if (!ctx.get(hostStatus, ALL, ({ lastSync }) => lastSync !== undefined && !lastSync.error)) return;
      if (strays.dueAt <= ctx.now)
        strays = {
          ids: new Set(networksInKernel(settings.netnsPrefix)),
          dueAt: ctx.now + agent.nextRepairMs(),
        };
      ctx.wakeAt(strays.dueAt);
      const ids = unique([
        ...strays.ids,
        ...ctx.list(everything(routerStatuses), ALL, ({ networkId }) => networkId),
        ...routers.all.map(({ status }) => status.networkId),
        ...ctx.list(everything(own.Report), ALL, ({ spec }) => spec.networkID),
      ]);
      for (const id of ids) {
        if (ctx.count(routersById, String(id)) > 0 || ctx.has(routedRevisions, String(id))) continue;
        const network = routers.get(id)?.status.network;
        if (network !== undefined && !ctx.has(routerStatuses, network)) health.forget(network);
        await routers.remove(id, async () => {
          const report = ctx.getForWrite(own.Report, reportName(settings.name, id));
          if (report) await ctx.delete(own.Report, report);
        });
        strays.ids.delete(id);
      }
    },
  });
}
