import type { Controller } from "../../controller/controller.ts";
import { task, taskFor } from "../../controller/task.ts";
import { ALL, index } from "../../kube/collection.ts";
import type { Agent } from "../context.ts";
import { hostedNetworks, routerStatuses } from "../views.ts";

/** A workload can undo its own link as often as it likes. */
const MIN_REPAIR_GAP_MS = 1000;
const AUDITS_IN_A_PERIOD = 4;
/** So that the agent and its nft process both have work. */
const TAKEOVERS_AT_ONCE = 3;

/** Puts back what the kernel's events say has drifted. It is apart from the sync, which may wait for the API server. */
export function repairTask({ routers, metrics }: Agent): Controller {
  return taskFor(hostedNetworks, {
    name: "agent-repair",
    reads: [routerStatuses],
    // Changes must still get their share of the machine.
    workers: 1,
    memory: () => ({ notBefore: 0 }),
    async run(key, ctx, memory) {
      const networkId = ctx.get(routerStatuses, key, (status) => status.networkId);
      const router = networkId === undefined ? undefined : routers.get(networkId);
      if (!router) return;
      router.onDrift = ctx.lifetime().wake;
      if (!router.hasDrifted) return;
      if (ctx.now < memory.notBefore) return ctx.wakeAt(memory.notBefore);
      memory.notBefore = ctx.now + MIN_REPAIR_GAP_MS;
      metrics.repaired();
      await router.repair(false);
    },
  });
}

/** Looks at a few routers in turn, for what no event tells of: their sysctls, and the routes inside their Pods. */
export function auditTask(agent: Agent): Controller {
  let next = 0;
  let dueAt: number | undefined;
  return task({
    name: "agent-audit",
    async run(ctx) {
      if (dueAt !== undefined && dueAt <= ctx.now) {
        const { all } = agent.routers;
        // A failure wakes the router's sync, which reports it.
        for (let count = Math.min(all.length, AUDITS_IN_A_PERIOD); count > 0; count--)
          await all[next++ % all.length]?.repair(true).catch(() => undefined);
        dueAt = undefined;
      }
      ctx.wakeAt((dueAt ??= Date.now() + agent.nextRepairMs()));
    },
  });
}

export const inheritedRouters = index(routerStatuses, ({ isInherited }) => (isInherited ? ALL : undefined));

/** After a restart, syncs the routers that seem to be as they should a few at a time, so that new work goes first. */
export function takeoverTask({ routers }: Agent): Controller {
  return task({
    name: "agent-takeover",
    reads: [routerStatuses],
    run(ctx) {
      for (const { networkId } of ctx.list(inheritedRouters, ALL).slice(0, TAKEOVERS_AT_ONCE))
        routers.get(networkId)?.takeOver();
    },
  });
}
