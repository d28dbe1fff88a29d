import type { NetworkPolicy } from "../../api/network-policy.ts";
import { Node } from "../../api/node.ts";
import { MAX_REPORTED_ERROR, type NodeReport, reportName } from "../../api/node-report.ts";
import type { Kind } from "../../api/object.ts";
import type { Context } from "../../controller/context.ts";
import type { Controller } from "../../controller/controller.ts";
import { taskFor } from "../../controller/task.ts";
import { ALL } from "../../kube/collection.ts";
import { isRace, StaleRead } from "../../kube/errors.ts";
import { wholeScope } from "../../kube/scoped-index.ts";
import { messageOf } from "../../util/errors.ts";
import { truncate } from "../../util/text.ts";
import type { Agent } from "../context.ts";
import { attachmentsOf } from "../desired/attachments.ts";
import { type Dependencies, idOf, type NetworkObjects } from "../desired/objects.ts";
import { describeInForce } from "../desired/report.ts";
import { desiredState } from "../desired/router.ts";
import { checksFor } from "../health/checks.ts";
import type { NetworkRouter } from "../network-router.ts";
import { liveSandbox, sandboxes } from "../pods/sandboxes.ts";
import { hostedNetworks, hostStatus, routerStatuses, startedNetworks, topology } from "../views.ts";
import { NETWORK_READS, readNetwork } from "./inputs.ts";
import { hold } from "./report.ts";

type Ctx = Context<Node | NodeReport | NetworkPolicy, NodeReport>;

/** Keeps each Network's router on this node as its objects say. */
export function routerTask(agent: Agent): Controller {
  const { settings, own, routers, metrics } = agent;
  return taskFor(hostedNetworks, {
    name: "agent-router",
    enabledWhen: hostStatus,
    reads: [...NETWORK_READS, Node, topology, sandboxes],
    writes: [own.Report],
    // A Network that waits for the API server must hold up no other.
    workers: Number.POSITIVE_INFINITY,
    async run(key, ctx) {
      const inputs = readNetwork(ctx, key, settings.name);
      const nodes = ctx.get(topology, ALL);
      const sites = new Map(nodes?.sites.map((site) => [site.name, site]));
      const self = sites.get(settings.name);
      if (!inputs || !nodes || !self) return;
      const { objects, arePeersSynced, Policy } = inputs;
      if (!objects) return giveUpRouter(ctx, agent, key);

      const networkId = idOf(objects);
      // After a restart, going on without its peers would take their routes away for a moment.
      if (!arePeersSynced && !routers.get(networkId)?.status.synced) return;
      const reported = ctx.getForWrite(own.Report, reportName(settings.name, networkId));
      const router = routers.open(networkId, key, reported?.spec);
      if (!router) {
        giveUpRouter(ctx, agent, key);
        throw new StaleRead(`ID ${networkId} is still another Network's here`);
      }

      router.wake = ctx.lifetime().wake;
      const { isHealthy } = router.health;
      const sandboxOf: Dependencies["sandboxOf"] = (nic) => liveSandbox(ctx.get(sandboxes, nic));
      const { closed, clusterPrefixes } = nodes;
      const around = { self, sites, closed, clusterPrefixes, settings, isHealthy, sandboxOf };
      try {
        await metrics.timeSync(() => sync(ctx, agent, router, { objects, around, Policy }));
      } catch (error) {
        if (!isRace(error)) router.fail(truncate(messageOf(error), MAX_REPORTED_ERROR));
        throw error;
      } finally {
        const { status } = router;
        ctx.publish(routerStatuses, [[key, status]]);
        // A race settles in a moment.
        if (status.synced || status.error) ctx.publish(startedNetworks, [[key, true]]);
      }
    },
  });
}

function giveUpRouter(ctx: Ctx, { routers }: Agent, key: string): void {
  for (const { status, health } of routers.all) if (status.network === key) health.run([]);
  ctx.publish(routerStatuses, []);
  ctx.publish(startedNetworks, [[key, true]]);
}

async function sync(
  ctx: Ctx,
  agent: Agent,
  router: NetworkRouter,
  { objects, around, Policy }: { objects: NetworkObjects; around: Dependencies; Policy: Kind<NetworkPolicy> },
): Promise<void> {
  const { settings, own } = agent;
  const desired = desiredState(objects, around);
  const { networkId, publicAddresses } = desired.router;
  const inForce = describeInForce(objects, desired, around);
  const { hasNewWorkload, hasNewAddress } = router.begin(desired);
  ctx.publish(routerStatuses, [[router.status.network, router.status]]);

  await ctx.confirm((read) => {
    // Watches are not in step, so a policy that is older than a new interface may not have arrived yet.
    if (hasNewWorkload) read.list(wholeScope(Policy), ALL);
    // A write that gives the address up may still be on its way.
    if (hasNewAddress) read.get(own.Report, reportName(settings.name, networkId));
  });
  await hold(ctx, agent, router.status, publicAddresses);
  await router.apply(desired, { inForce, attachments: attachmentsOf(objects, desired.router, settings) });
  // Checks that started after the agent was told to stop would keep it alive.
  if (!ctx.lifetime().signal.aborted) router.health.run(checksFor(objects, settings.name));
}
