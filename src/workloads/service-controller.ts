import { Namespace } from "../api/builtin.ts";
import { LoadBalancer } from "../api/load-balancer.ts";
import { Network } from "../api/network.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { isTerminating, keyNear, keyOf, oldestFirst, specOf } from "../api/object.ts";
import { EndpointSlice, Service } from "../api/workloads.ts";
import { childrenOf } from "../controller/children.ts";
import { stalled } from "../controller/condition-result.ts";
import { controller } from "../controller/controller.ts";
import { allow } from "../controller/permissions.ts";
import { networksOfPods } from "../network/load-balancer/service.ts";
import { nonEmpty } from "../util/collections.ts";
import { sameData } from "../util/json.ts";
import { blame } from "./blame.ts";
import { labelledNetworkOf } from "./members.ts";
import { type Dependencies, isOurs, planService } from "./service-plan.ts";

const ROLE = "service";

const IN_SHARED_NETWORK = stalled(
  "Unsupported",
  "only the namespace that owns a Network can have load balancers in it; the Service's ClusterIP still works",
);

/** Gives each Service of Netloom's class a balancer, and shows that one's addresses. */
export const serviceController = controller(Service, {
  name: "service",
  reads: [EndpointSlice, NetworkInterface, Network, Namespace],
  writes: [LoadBalancer],
  permissions: allow(Service, ["patch"], "status"),
  async reconcile(service, ctx) {
    const present = childrenOf(ctx, LoadBalancer, service, ROLE).sort(oldestFirst);
    const { namespace } = service.metadata;
    const labelled = service.spec.type === "LoadBalancer" ? labelledNetworkOf(ctx, namespace) : undefined;
    // A balancer that serves keeps its address when the label goes.
    const isServed = isOurs(service, labelled !== undefined || present.length > 0);
    const own = labelled && labelled.namespace === namespace ? [labelled.name] : [];
    const around: Dependencies = {
      networksOfPods: () => nonEmpty(networksOfPods(ctx, service)) ?? own,
      network: (name) => ctx.get(Network, keyNear(service, name), specOf),
    };
    // It may have been ours before its type was changed.
    const { balancer, problems = [] } = isServed ? planService(service, present.at(-1), around) : {};
    // A Service has no generation, by which the kernel could tell that it is stale.
    if (present.some(({ metadata }) => metadata.name !== balancer?.metadata.name))
      await ctx.confirm((read) => read.get(Service, keyOf(service)));
    await ctx.own(LoadBalancer, {
      owner: service,
      role: ROLE,
      mode: "in-step",
      wanted: balancer ? [balancer] : [],
    });
    if (!isServed || isTerminating(service)) return;
    if (!balancer && labelled && own.length === 0) return ctx.warn(IN_SHARED_NETWORK);

    const current = present.find(({ metadata }) => metadata.name === balancer?.metadata.name);
    for (const problem of [...problems, ...blame(service, current)]) ctx.warn(problem);

    // With the default mode, kube-proxy would take this address on every node. A tenant chooses an Internal one.
    const ingress = nonEmpty((current?.status.ips ?? []).map(({ ip }) => ({ ip, ipMode: "Proxy" })));
    if (!sameData(ingress, service.status?.loadBalancer?.ingress))
      await ctx.patchStatus(Service, service, { loadBalancer: { ingress: ingress ?? null } });
  },
});
