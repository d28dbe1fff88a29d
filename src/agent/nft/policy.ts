import { createHash } from "node:crypto";
import type { Direction } from "../../api/network-policy.ts";
import { memoize } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import { FIRST_VERDICT_MARK } from "../names.ts";
import { feed } from "../rows.ts";
import type { Filter, PeerSet, RouterState, Workload } from "../state.ts";
import { viaClusterIP } from "./services.ts";
import { type Seen, stepMatches } from "./steps.ts";
import { quote } from "./syntax.ts";
import type { Table } from "./table.ts";

export const DENIED = { Ingress: "ingress_denied", Egress: "egress_denied" } as const;

/** Egress goes by what was dialled; ingress by the port that the workload sees. */
const SEEN: Record<Direction, Seen> = {
  Ingress: { side: "original", party: "saddr", port: "ct reply proto-src" },
  Egress: { side: "original", party: "daddr", port: "ct original proto-dst" },
};

/** A ClusterIP only stands for its endpoints, so egress goes by the one that was picked. */
const ENDPOINT: Seen = { side: "reply", party: "saddr", port: "ct reply proto-src" };

const digestOfTargets = memoize((workloads: readonly Workload[]) =>
  digest(workloads.map(({ link, prefixes, filters }) => [link, prefixes, filters])),
);

/**
 * A connection that was allowed carries this mark, and is not judged again. It is a hash of all that the verdict
 * depends on, so a change cuts the flows that it forbids in the very transaction that makes it.
 */
export function verdictMark(table: Table, { workloads, filters, peersDigest }: RouterState): number {
  const hash = createHash("sha256").update(`${peersDigest} ${digestOfTargets(workloads)}`);
  const isOfFilter = (name: string): boolean => filters.some((filter) => name.startsWith(filter.name));
  for (const [name, { rules }] of table.chains) if (isOfFilter(name)) hash.update(rules.join());
  for (const [name, { elements = [] }] of table.sets)
    if (isOfFilter(name)) hash.update([name, ...elements.flatMap(({ items }) => items)].join());
  return FIRST_VERDICT_MARK + (hash.digest().readUInt32BE() % FIRST_VERDICT_MARK);
}

/** Judges a packet of either direction by the connection that it belongs to. */
export function policyRules(table: Table, state: RouterState): string[] {
  const { workloads, filters } = state;
  const toServices = viaClusterIP(table, state);
  for (const filter of filters) {
    const { name, direction } = filter;
    const rules = (seen: Seen): string[] => filterRules(table, filter, seen, state.podSets);
    const byEndpoint =
      direction === "Egress" && toServices.length > 0 && table.chain(`${name}_service`, rules(ENDPOINT));
    table.chain(name, [
      ...(byEndpoint ? toServices.map((match) => `${match} goto ${byEndpoint}`) : []),
      ...rules(SEEN[direction]),
    ]);
  }
  const targets = (direction: Direction): string => {
    table.counter(DENIED[direction]);
    const entries = feed(workloads, ({ link, filters: { [direction]: name } }) =>
      name ? [`${quote(link)} : jump ${name}`] : [],
    );
    return table.fed("map", `${direction.toLowerCase()}_targets`, "type ifname : verdict", [entries]);
  };
  const [egress, ingress] = [targets("Egress"), targets("Ingress")];
  return [
    `ct direction original iifname vmap ${egress}`,
    `ct direction original oifname vmap ${ingress}`,
    `ct direction reply oifname vmap ${egress}`,
    `ct direction reply iifname vmap ${ingress}`,
  ];
}

function filterRules(
  table: Table,
  { name, direction, steps, isolates }: Filter,
  seen: Seen,
  pods: readonly PeerSet[],
): string[] {
  const verdicts = { Allow: "return", Deny: `${table.counter(DENIED[direction])} drop` };
  return [
    ...steps.flatMap((step, at) =>
      stepMatches(table, `${name}_${at}`, step, seen, pods).map((match) =>
        `${match} ${verdicts[step.action]}`.trim(),
      ),
    ),
    ...(isolates ? [verdicts.Deny] : []),
  ];
}
