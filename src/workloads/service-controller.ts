import { Namespace } from "../api/builtin.ts";
import { LoadBalancer } from "../api/load-balancer.ts";
import { Network } from "../api/network.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { isTerminating, keyOf, oldestFirst, refKey, specOf } from "../api/object.ts";
import { EndpointSlice, Service } from "../api/workloads.ts";
import { childrenOf } from "../controller/children.ts";
import { controller } from "../controller/controller.ts";
import { allow } from "../controller/permissions.ts";
import { networksOfPods } from "../network/load-balancer/service.ts";
import { nonEmpty } from "../util/collections.ts";
import { sameData } from "../util/json.ts";
import { blame } from "./blame.ts";
import { guestBalancersOf, keepGuestBalancer } from "./guest-balancers.ts";
import { foreignNetworkOf, labelledNetworkOf, whyNotShared } from "./members.ts";
import { type Dependencies, isOurs, planService } from "./service-plan.ts";

const ROLE = "service";

/** Gives each Service of Netloom's class a balancer, and shows that one's addresses. */
export const serviceController = controller(Service, {
  name: "service",
  reads: [EndpointSlice, NetworkInterface, Network, Namespace],
  writes: [LoadBalancer],
  permissions: allow(Service, ["patch"], "status"),
  async reconcile(service, ctx) {
    const { namespace } = service.metadata;
    const labelled = service.spec.type === "LoadBalancer" ? labelledNetworkOf(ctx, namespace) : undefined;
    const foreign = labelled && foreignNetworkOf(ctx, namespace);
    const refusal = foreign && whyNotShared(ctx, foreign, namespace);
    const own = childrenOf(ctx, LoadBalancer, service, ROLE);
    const guests = foreign && !refusal ? guestBalancersOf(ctx, foreign, keyOf(service)) : [];
    const present = [...own, ...guests].sort(oldestFirst);
    // A balancer that serves keeps its address when the label goes, or comes to mean another namespace's Network.
    const isServed = isOurs(service, labelled !== undefined || own.length > 0);
    const ownerOf = (name: string): string | undefined =>
      name === foreign?.name && !own.some(({ spec }) => spec.networkRef.name === name)
        ? foreign.namespace
        : undefined;
    const around: Dependencies = {
      networksOfPods: () => nonEmpty(networksOfPods(ctx, service)) ?? (labelled ? [labelled.name] : []),
      network: (name) => ctx.get(Network, refKey({ namespace: ownerOf(name) ?? namespace, name }), specOf),
      ownerOf,
    };
    // It may have been ours before its type was changed.
    const { balancer, problems = [] } = isServed ? planService(service, present.at(-1), around) : {};
    const isGuest = balancer?.spec.serviceRef?.namespace !== undefined;
    // A Service has no generation, by which the kernel could tell that it is stale.
    if (present.some(({ metadata }) => metadata.name !== balancer?.metadata.name))
      await ctx.confirm((read) => read.get(Service, keyOf(service)));
    await ctx.own(LoadBalancer, {
      owner: service,
      role: ROLE,
      mode: "in-step",
      wanted: balancer && !isGuest ? [balancer] : [],
    });
    if (!isServed || isTerminating(service)) return;
    const obstacle =
      (isGuest && refusal) || (await keepGuestBalancer(ctx, guests, isGuest ? balancer : undefined));

    const current = present.find(({ metadata }) => metadata.name === balancer?.metadata.name);
    for (const problem of obstacle ? [obstacle] : [...problems, ...blame(service, current)])
      ctx.warn(problem);

    // With the default mode, kube-proxy would take this address on every node. A tenant chooses an Internal one.
    const ingress = nonEmpty((current?.status.ips ?? []).map(({ ip }) => ({ ip, ipMode: "Proxy" })));
    if (!sameData(ingress, service.status?.loadBalancer?.ingress))
      await ctx.patchStatus(Service, service, { loadBalancer: { ingress: ingress ?? null } });
  },
});
