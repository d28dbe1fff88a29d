import { Namespace } from "../api/builtin.ts";
import { LoadBalancer } from "../api/load-balancer.ts";
import { networkKeyOf } from "../api/member.ts";
import { Network } from "../api/network.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { isTerminating, keyOf, type ObjectRef, oldestFirst, refKey, specOf } from "../api/object.ts";
import { EndpointSlice, Service } from "../api/workloads.ts";
import { childrenOf } from "../controller/children.ts";
import { controller } from "../controller/controller.ts";
import { allow } from "../controller/permissions.ts";
import type { ItemOf, Reader } from "../kube/reader.ts";
import { networksOfPods } from "../network/load-balancer/service.ts";
import { nonEmpty } from "../util/collections.ts";
import { blame } from "./blame.ts";
import { guestBalancersOf, keepGuestBalancer } from "./guest-balancers.ts";
import { labelledNetworkOf, whyNoPublicAddress, whyNotShared } from "./members.ts";
import { type Dependencies, isOurs, planService } from "./service-plan.ts";
import { showsGuestAddress, statusChange } from "./service-status.ts";

const ROLE = "service";
const READS = [EndpointSlice, NetworkInterface, Network, Namespace] as const;

/** Gives each Service of Netloom's class a balancer, and shows that one's addresses. */
export const serviceController = controller(Service, {
  name: "service",
  reads: READS,
  writes: [LoadBalancer],
  permissions: allow(Service, ["patch"], "status"),
  async reconcile(service, ctx) {
    const { namespace } = service.metadata;
    const labelled = service.spec.type === "LoadBalancer" ? labelledNetworkOf(ctx, namespace) : undefined;
    const { own, shared, dead } = balancersOf(ctx, service, labelled);
    const present = [...own, ...shared].sort(oldestFirst);
    // A balancer that serves keeps its address when the label goes.
    const isServed = isOurs(service, labelled !== undefined || own.length > 0);
    // It may have been ours before its type was changed.
    const { balancer, problems = [] } = isServed
      ? planService(service, present.at(-1), dependenciesOf(ctx, service, labelled, own))
      : {};
    // A Service has no generation, by which the kernel could tell that it is stale.
    if (dead.length > 0 || present.some(({ metadata }) => metadata.name !== balancer?.metadata.name))
      await ctx.confirm((read) => [
        read.get(Service, keyOf(service)),
        ...dead.map((one) => read.has(Network, networkKeyOf(one))),
      ]);

    const isElsewhere = balancer?.metadata.namespace !== undefined;
    const obstacle =
      isServed && !isTerminating(service)
        ? await keepGuestBalancer(ctx, shared, isElsewhere ? balancer : undefined)
        : undefined;
    const wanted = balancer && !isElsewhere ? [balancer] : [];
    if (!obstacle) await ctx.own(LoadBalancer, { owner: service, role: ROLE, mode: "in-step", wanted });
    if (isTerminating(service) || !(isServed || showsGuestAddress(service))) return;

    const current = obstacle
      ? present.at(-1)
      : present.find(({ metadata }) => metadata.name === balancer?.metadata.name);
    for (const problem of obstacle ? [obstacle] : [...problems, ...blame(service, current)])
      ctx.warn(problem);
    const change = statusChange(service, current, ctx.now);
    if (change) await ctx.patchStatus(Service, service, change);
  },
});

/** `shared` are in the namespace of its Network's owner, and `dead` lead nowhere. */
function balancersOf(
  read: Reader<LoadBalancer | Network | Namespace>,
  service: Service,
  labelled: ObjectRef | undefined,
): Record<"own" | "shared" | "dead", LoadBalancer[]> {
  const { namespace } = service.metadata;
  const children = childrenOf(read, LoadBalancer, service, ROLE);
  if (!labelled || labelled.namespace === namespace || whyNotShared(read, labelled, namespace))
    return { own: children, shared: [], dead: [] };
  // Until the namespace had both labels, the name meant a Network of its own, which need not exist.
  const dead = children.filter(
    (one) => one.spec.networkRef.name === labelled.name && !read.has(Network, networkKeyOf(one)),
  );
  const own = children.filter((one) => !dead.includes(one));
  return { own, shared: guestBalancersOf(read, labelled, keyOf(service)), dead };
}

function dependenciesOf(
  read: Reader<ItemOf<typeof READS>>,
  service: Service,
  labelled: ObjectRef | undefined,
  own: readonly LoadBalancer[],
): Dependencies {
  const { namespace } = service.metadata;
  // A balancer also keeps its address when its Network's name comes to mean another namespace's.
  const isForeign =
    labelled?.namespace !== namespace && !own.some(({ spec }) => spec.networkRef.name === labelled?.name);
  const ownerOf = (name: string): string | undefined =>
    isForeign && name === labelled?.name ? labelled.namespace : undefined;
  return {
    networksOfPods: () => nonEmpty(networksOfPods(read, service)) ?? (labelled ? [labelled.name] : []),
    network: (name) => read.get(Network, refKey({ namespace: ownerOf(name) ?? namespace, name }), specOf),
    ownerOf,
    whyRefused: (type) =>
      labelled && (type === "Public" ? whyNoPublicAddress : whyNotShared)(read, labelled, namespace),
  };
}
