import { NETWORK_NAMESPACE } from "../../api/annotations.ts";
import { AuthPolicy } from "../../api/auth-policy.ts";
import { Gateway } from "../../api/gateway-api.ts";
import { ConfigMap, Deployment } from "../../api/gateway-parts.ts";
import { IP } from "../../api/ip.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { AuthoritySecret } from "../../api/multicluster.ts";
import { isTerminating, keyNear, keyOf, type ObjectRef } from "../../api/object.ts";
import { CachedPod, Service } from "../../api/workloads.ts";
import { childrenOf } from "../../controller/children.ts";
import type { Context } from "../../controller/context.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import type { ItemOf } from "../../kube/reader.ts";
import { MetricsClientSecret } from "../../workloads/metrics-client.ts";
import { type Routing, sourcesIn } from "../model.ts";
import { GATEWAY_NAME_LABEL, partName, ROLE, reportName } from "../names.ts";
import { assemblies } from "../translate/assemble.ts";
import { gatewayPlans } from "../translate/gateways.ts";
import { isValid } from "../translate/listeners.ts";
import { keysEntryOf, SERVING_ENTRY, sourceIdOf } from "../wire.ts";
import { Publisher, SHARD_ROLE } from "./configuration.ts";
import { ENDPOINT_READS } from "./endpoints.ts";
import { type Fleet, fleets, refusedParts } from "./fleet.ts";
import {
  balancerFor,
  guestServiceFor,
  isGuest,
  ownAddressesFor,
  type Port,
  portsOf,
  serviceFor,
} from "./front.ts";
import { isPartRefused, keep, keepDeployment, PROXY_PARTS, PROXY_PERMISSIONS, removeParts } from "./parts.ts";
import type { ProxySet, ProxySettings } from "./pods.ts";

const PARTS = [IP, LoadBalancer, ...PROXY_PARTS] as const;
type Part = ItemOf<typeof PARTS>;
type Ctx = Context<Part | ItemOf<[typeof CachedPod]> | Fleet, Part>;

/** Keeps each Gateway's address, balancer, proxies and their configuration. Kubernetes' collector takes them with it. */
export function proxiesController(settings: ProxySettings): Controller {
  return controller(Gateway, {
    name: "gateway-proxies",
    enabledWhen: Gateway,
    reads: [gatewayPlans, assemblies, fleets, ...ENDPOINT_READS, AuthPolicy, AuthoritySecret, CachedPod],
    writes: [...PARTS, MetricsClientSecret],
    permissions: PROXY_PERMISSIONS,
    debounceMs: 50,
    memory: () => new Publisher(),
    async reconcile(gateway, ctx, publisher) {
      const plan = ctx.get(gatewayPlans, keyOf(gateway));
      const assembly = ctx.get(assemblies, keyOf(gateway));
      if (isTerminating(gateway)) return;
      const proxies = proxiesOf(gateway, plan?.network);
      // The Gateway is another controller's now.
      if (!plan || !assembly) return removeParts<Part>(ctx, proxies, PARTS, SHARD_ROLE);

      const part = keyNear(gateway, partName(gateway.metadata.name));
      const hasProxies = ctx.has(Deployment, part);
      const network = plan.refusal ? undefined : plan.network;
      try {
        if (network !== undefined || hasProxies)
          await publisher.publish(ctx, proxies, plan.network, assembly);
        if (network !== undefined) {
          const ports = portsOf(plan.listeners.filter(isValid));
          await keepReports(ctx, gateway, assembly.routing);
          await keepDeployment(ctx, proxies, network.name, settings);
          await keepFront(ctx, gateway, proxies, network, ports);
        }
        ctx.publish(refusedParts, []);
      } catch (error) {
        if (isPartRefused(error)) ctx.publish(refusedParts, [[keyOf(gateway), error.message]]);
        throw error;
      }
    },
  });
}

function proxiesOf(gateway: Gateway, network?: ObjectRef): ProxySet {
  const [{ name }, given] = [gateway.metadata, gateway.spec.infrastructure];
  const labels = { [GATEWAY_NAME_LABEL]: name };
  // With this in their template, the proxies are replaced when the Network's name comes to mean another one.
  const podMetadata =
    network?.namespace && isGuest(gateway, network)
      ? { ...given, annotations: { ...given?.annotations, [NETWORK_NAMESPACE]: network.namespace } }
      : given;
  return { owner: gateway, role: ROLE, name, labels, podMetadata };
}

async function keepFront(
  ctx: Ctx,
  gateway: Gateway,
  proxies: ProxySet,
  network: ObjectRef,
  ports: readonly Port[],
): Promise<void> {
  const isShared = isGuest(gateway, network);
  const service = isShared ? guestServiceFor(proxies, ports, network.name) : serviceFor(proxies, ports);
  // No edit can make a Service headless or undo that, so the next pass makes another.
  const isStale = childrenOf(ctx, Service, gateway, ROLE).some(
    ({ spec }) => (spec.clusterIP === "None") === isShared,
  );
  await keep(ctx, proxies, Service, isStale ? [] : [service]);
  // An IP from its time in a Network of its own stays, for when it returns.
  if (isShared) return keep(ctx, proxies, LoadBalancer, []);

  const own = ctx.get(IP, keyNear(gateway, partName(proxies.name)));
  await keep(ctx, proxies, IP, ownAddressesFor(gateway, own), "create-only");
  await keep(
    ctx,
    proxies,
    LoadBalancer,
    [balancerFor(gateway, network.name, ports, own?.status.ip)],
    "in-step",
  );
}

/** A proxy whose entry is dropped too early writes it again. */
function keepReports(ctx: Ctx, gateway: Gateway, { auth }: Routing): Promise<void> {
  const name = reportName(gateway.metadata.name);
  const entries = Object.entries(ctx.get(ConfigMap, keyNear(gateway, name))?.data ?? {});
  const keySets = auth.flatMap(sourcesIn).map((source) => keysEntryOf(sourceIdOf(source)));
  const live = entries.filter(
    ([entry]) => keySets.includes(entry) || ctx.has(CachedPod, keyNear(gateway, entry)),
  );
  const namesIn = ({ proxies }: Fleet): string => proxies.map(({ pod }) => pod).join(" ");
  const data = {
    ...Object.fromEntries(live),
    [SERVING_ENTRY]: ctx.get(fleets, keyOf(gateway), namesIn) ?? "",
  };
  return keep(ctx, proxiesOf(gateway), ConfigMap, [{ metadata: { name }, data }], "in-step");
}
