import { AFFINITY_SECONDS, type LoadBalancer } from "../../api/load-balancer.ts";
import { targetOf, unlessDraining } from "../../api/load-balancer-routing.ts";
import { by, groupBy } from "../../util/collections.ts";
import { familyOfText } from "../../util/ip/address.ts";
import type { Vip, VipPort } from "../state.ts";
import type { BalancerInput, Candidate } from "./objects.ts";
import type { BackendGroup, Pool } from "./pool.ts";
import { beats, type Winner } from "./rendezvous.ts";

/** Enough buckets to give each Node a fair share, and no more, since each is a map element. */
const bucketCount = (nodes: number): number => (nodes <= 1 ? nodes : nodes <= 32 ? 256 : 4096);

type Port = LoadBalancer["spec"]["ports"][number];

/** The balancer's addresses, each with where its new connections go. `markOf` gives the mark of a Node's router. */
export function vipsOf(
  balancer: BalancerInput,
  addresses: readonly string[],
  pool: Pool,
  { markOf, isOwn }: { markOf: (node: string) => number | undefined; isOwn: boolean },
): Vip[] {
  const passing = pool.groupsOf(balancer.candidates);
  // A Node whose agent is away may still forward, so it is better than nothing.
  const live = passing.filter(({ isDown }) => !isDown);
  const usable = live.length > 0 ? live : passing;
  const { sourceRanges, sessionAffinity, sessionAffinityConfig } = balancer.spec;
  return addresses.flatMap((address) => {
    const all = usable.filter(({ family }) => family === familyOfText(address));
    return partsOf(balancer, all).map(({ ports, groups }, part): Vip => {
      const here = isOwn ? groups.flatMap((group) => [...group.local]) : [];
      // Other routers may send here a moment longer, and a draining backend is better than none.
      const local = unlessDraining(here).sort(by(({ ip }) => ip));
      return {
        address,
        ...(part > 0 && { part }),
        isPublic: balancer.spec.type === "Public",
        ...(sourceRanges && { sourceRanges }),
        ...(sessionAffinity === "ClientIP" && {
          affinitySeconds: sessionAffinityConfig?.clientIP?.timeoutSeconds ?? AFFINITY_SECONDS,
        }),
        ports: ports.flatMap((port) => targetsOf(port, local)),
        buckets: bucketsOf(pool, unlessDraining(groups), markOf),
        backends: local.map(({ ip }) => ip),
      };
    });
  });
}

function bucketsOf(
  pool: Pool,
  groups: readonly BackendGroup[],
  markOf: (node: string) => number | undefined,
): number[] {
  const marks = new Map<string, number | undefined>();
  for (const { nodes } of groups) for (const node of nodes.keys()) marks.set(node, markOf(node));
  const input = [groups.map(({ version }) => version), [...marks.values()]];
  return pool.marks.of(groups.map(({ key }) => key).join(), input, () => {
    const best: (Winner<Candidate> | undefined)[] = [];
    for (const { buckets } of groups)
      buckets.winners(bucketCount(marks.size)).forEach((winner, key) => {
        if (winner && beats(winner.score, winner.candidate, best[key])) best[key] = winner;
      });
    return best
      .map((winner) => winner && marks.get(winner.candidate.node))
      .filter((mark) => mark !== undefined);
  });
}

/** A Service's Pod serves a named port only if it has one of that name. */
function partsOf({ spec }: BalancerInput, all: BackendGroup[]): { ports: Port[]; groups: BackendGroup[] }[] {
  if (!spec.serviceRef) return [{ ports: spec.ports, groups: all }];
  const serving = (port: Port): BackendGroup[] => all.filter((group) => targetOf(group, port));
  const alike = groupBy(spec.ports, (port) => String(serving(port).map(({ key }) => key)));
  return [...alike.values()].map((ports) => ({ ports, groups: ports.slice(0, 1).flatMap(serving) }));
}

function targetsOf(port: Port, local: readonly Candidate[]): VipPort[] {
  const byTarget = [...groupBy(local, (member) => targetOf(member, port) ?? port.targetPort)];
  if (byTarget.length === 0) return [port];
  return byTarget.map(([targetPort, members]) => ({
    ...port,
    ...(targetPort && { targetPort }),
    ...(byTarget.length > 1 && { only: members.map(({ ip }) => ip) }),
  }));
}
