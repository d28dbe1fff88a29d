import { AFFINITY_SECONDS, type LoadBalancer } from "../../api/load-balancer.ts";
import { type Backend, targetOf, unlessDraining } from "../../api/load-balancer-routing.ts";
import { healthyIn } from "../../node/reports.ts";
import { by, groupBy } from "../../util/collections.ts";
import { familyOfText } from "../../util/ip/address.ts";
import type { Hop, Vip, VipPort } from "../state.ts";
import type { Hops } from "./hops.ts";
import { type BalancerInput, type Dependencies, idOf, type SharedObjects } from "./objects.ts";
import { rendezvous } from "./rendezvous.ts";

/** Enough buckets to give each Node a fair share, and no more, since each is a map element. */
const bucketCount = (nodes: number): number => (nodes <= 1 ? 1 : nodes <= 32 ? 256 : 4096);

export function routedBackends({ routings }: SharedObjects, { metadata }: BalancerInput): Backend[] {
  return routings
    .filter(({ spec }) => spec.loadBalancerRef.name === metadata.name)
    .flatMap(({ spec }) => spec.backends);
}

type Member = Backend & { ip: string; hop: Hop };
type Port = LoadBalancer["spec"]["ports"][number];

/** The balancer's addresses, each with where its new connections go. */
export function vipsOf(
  objects: SharedObjects,
  balancer: BalancerInput,
  addresses: readonly string[],
  hops: Hops,
  around: Dependencies,
): Vip[] {
  const backends = usableBackends(objects, balancer, hops, around);
  const { sourceRanges, sessionAffinity, sessionAffinityConfig } = balancer.spec;
  return addresses.flatMap((address) => {
    const all = backends.flatMap((backend) =>
      backend.ips
        .filter((ip) => familyOfText(ip) === familyOfText(address))
        .map((ip) => ({ ...backend, ip })),
    );
    return partsOf(balancer, all).map(({ ports, members }, part): Vip => {
      const active = unlessDraining(members);
      const pick = rendezvous(active);
      const length = bucketCount(new Set(active.map(({ hop }) => hop)).size);
      // Other routers may send here a moment longer, and a draining backend is better than none.
      const local = unlessDraining(members.filter(({ hop }) => hop === hops.self)).sort(by(({ ip }) => ip));
      return {
        address,
        ...(part > 0 && { part }),
        isPublic: balancer.spec.type === "Public",
        ...(sourceRanges && { sourceRanges }),
        ...(sessionAffinity === "ClientIP" && {
          affinitySeconds: sessionAffinityConfig?.clientIP?.timeoutSeconds ?? AFFINITY_SECONDS,
        }),
        ports: ports.flatMap((port) => targetsOf(port, local)),
        buckets: Array.from({ length }, (_, bucket) => pick(bucket)?.hop.mark).filter(
          (mark) => mark !== undefined,
        ),
        backends: local.map(({ ip }) => ip),
      };
    });
  });
}

/** A Service's Pod serves a named port only if it has one of that name. */
function partsOf({ spec }: BalancerInput, all: Member[]): { ports: Port[]; members: Member[] }[] {
  if (!spec.serviceRef) return [{ ports: spec.ports, members: all }];
  const serving = (port: Port): Member[] => all.filter((member) => targetOf(member, port));
  const alike = groupBy(spec.ports, (port) => String(serving(port).map(({ name }) => name)));
  return [...alike.values()].map((ports) => ({ ports, members: ports.slice(0, 1).flatMap(serving) }));
}

function targetsOf(port: Port, local: readonly Member[]): VipPort[] {
  const byTarget = [...groupBy(local, (member) => targetOf(member, port) ?? port.targetPort)];
  if (byTarget.length === 0) return [port];
  return byTarget.map(([targetPort, members]) => ({
    ...port,
    ...(targetPort && { targetPort }),
    ...(byTarget.length > 1 && { only: members.map(({ ip }) => ip) }),
  }));
}

function usableBackends(
  objects: SharedObjects,
  balancer: BalancerInput,
  hops: Hops,
  { sites, isHealthy }: Dependencies,
): (Backend & { hop: Hop })[] {
  const { name } = balancer.metadata;
  const reported = new Set(
    objects.reports.flatMap(({ spec }) =>
      healthyIn(spec, balancer).map((backend) => `${spec.nodeName}/${backend}`),
    ),
  );
  const passing = routedBackends(objects, balancer).flatMap((backend) => {
    const hop = hops.to(idOf(objects), backend.node);
    const passes =
      hop === hops.self ? isHealthy(name, backend.name) : reported.has(`${backend.node}/${backend.name}`);
    return hop && (passes || !balancer.spec.healthCheck) ? { ...backend, hop } : [];
  });

  // A Node whose agent is away may still forward, so it is better than nothing.
  const live = passing.filter(({ node = "" }) => sites.get(node)?.health !== "down");
  return live.length > 0 ? live : passing;
}
