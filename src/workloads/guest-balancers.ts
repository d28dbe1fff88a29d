// The balancers of Services in another namespace's Network. They are in that namespace, so they can have no owner.

import { Namespace } from "../api/builtin.ts";
import { guestServiceOf, LoadBalancer } from "../api/load-balancer.ts";
import { networkKeyOf } from "../api/member.ts";
import { Network } from "../api/network.ts";
import { type Draft, isTerminating, type ObjectRef, refKey } from "../api/object.ts";
import { Service } from "../api/workloads.ts";
import { type ConditionResult, stalled } from "../controller/condition-result.ts";
import type { KindReader } from "../controller/confirm.ts";
import type { Context } from "../controller/context.ts";
import { type Controller, controller } from "../controller/controller.ts";
import { index } from "../kube/collection.ts";
import type { Reader } from "../kube/reader.ts";
import { isSharedWith, sharesPublicAddresses } from "../network/sharing.ts";
import { sameData } from "../util/json.ts";
import { isOurs } from "./service-plan.ts";

/** Any tenant can write a balancer that names the Service, so the key has the Network too. */
const byService = index(LoadBalancer, (balancer) => {
  const service = guestServiceOf(balancer);
  return service && `${networkKeyOf(balancer)} ${refKey(service)}`;
});

export function guestBalancersOf(
  read: Reader<LoadBalancer>,
  network: ObjectRef,
  serviceKey: string,
): LoadBalancer[] {
  return read.list(byService, `${refKey(network)} ${serviceKey}`);
}

/** Leaves only the wanted one of a Service's balancers, and says why not if that cannot be made. */
export async function keepGuestBalancer(
  ctx: Context<LoadBalancer, LoadBalancer>,
  present: readonly LoadBalancer[],
  wanted: Draft<LoadBalancer> | undefined,
): Promise<ConditionResult | undefined> {
  const current = present.find(({ metadata }) => metadata.name === wanted?.metadata.name);
  if (wanted && !current) {
    const key = refKey(wanted.metadata);
    if (ctx.has(LoadBalancer, key))
      return stalled("NameTaken", `LoadBalancer ${key} is not this Service's; its owner must delete it`);
    await ctx.create(LoadBalancer, wanted);
  }
  if (wanted && current && !isTerminating(current) && !sameData(current.spec, wanted.spec))
    await ctx.update(LoadBalancer, { ...current, spec: wanted.spec });
  for (const other of present)
    if (other !== current && !isTerminating(other)) await ctx.delete(LoadBalancer, other);
  return undefined;
}

/** The Network comes first, or a balancer that a tenant wrote would tell it which Services a stranger has. */
function isWanted(
  read: Pick<KindReader<Network | Namespace | Service>, "get">,
  balancer: LoadBalancer,
): boolean {
  const { namespace = "", name = "" } = guestServiceOf(balancer) ?? {};
  const network = networkKeyOf(balancer);
  if (!isSharedWith(read, network, namespace)) return false;
  if (balancer.spec.type === "Public" && !sharesPublicAddresses(read, network)) return false;
  return read.get(Service, refKey({ namespace, name }), (service) => isOurs(service, true)) === true;
}

/** Deletes a balancer whose Service has gone, or whose Network is no longer shared with that. */
export function guestBalancerReleaseController(gracePeriodMs: number): Controller {
  return controller(LoadBalancer, {
    name: "guest-balancer-release",
    reads: [Service, Network, Namespace],
    writes: [LoadBalancer],
    only: (balancer) => guestServiceOf(balancer) !== undefined && !isTerminating(balancer),
    memory: () => ({ wasWanted: false }),
    async reconcile(balancer, ctx, memory) {
      if (isWanted(ctx, balancer)) {
        memory.wasWanted = true;
        return;
      }
      // One that was restored from a backup keeps its address for a Service that is yet to come.
      const awaitedUntil = Date.parse(balancer.metadata.creationTimestamp) + gracePeriodMs;
      if (!memory.wasWanted && ctx.now < awaitedUntil) return ctx.wakeAt(awaitedUntil);
      await ctx.confirm((read) => isWanted(read, balancer));
      await ctx.delete(LoadBalancer, balancer);
    },
  });
}
