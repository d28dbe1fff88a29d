import type { Controller } from "../../controller/controller.ts";
import { taskFor } from "../../controller/task.ts";
import type { Agent } from "../context.ts";
import { hostedNetworks, routerStatuses } from "../views.ts";

/** Puts back what has drifted in each router. It is apart from the sync, so that it never delays a policy. */
export function repairTask(agent: Agent): Controller {
  return taskFor(hostedNetworks, {
    name: "agent-repair",
    reads: [routerStatuses],
    // Changes must still get their share of the machine.
    workers: 1,
    async run(key, ctx) {
      const networkId = ctx.get(routerStatuses, key, (status) => status.networkId);
      const router = networkId === undefined ? undefined : agent.routers.get(networkId);
      if (!router) return;
      router.repairAt ??= ctx.now + agent.nextRepairMs();
      if (router.repairAt <= ctx.now) {
        await router.repair();
        router.repairAt = Date.now() + agent.nextRepairMs();
      }
      ctx.wakeAt(router.repairAt);
    },
  });
}
