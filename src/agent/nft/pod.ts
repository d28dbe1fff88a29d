// Closes a Pod's link to the cluster, from inside the Pod's namespace. That holds whatever the cluster's plugin is.

import { TABLE } from "../names.ts";
import type { ClusterSide } from "../pods/sandboxes.ts";
import { addressSet, dialectOf, NEIGHBOUR_DISCOVERY, perFamily, quote } from "./syntax.ts";
import type { Table } from "./table.ts";

/** What the node forwards or masquerades has its address too, so its own packets prove themselves by their TTL. */
const FORWARDED_TTL = 250;

export const GUARD_FAMILIES = ["inet", "netdev"] as const;
type GuardFamily = (typeof GUARD_FAMILIES)[number];

/** Succeeds whether or not the table is there. */
export function dropTable(family: GuardFamily): string[] {
  return [`add table ${family} ${TABLE}`, `delete table ${family} ${TABLE}`];
}

/** `netdev` also stops what a raw socket sends. It needs Linux 5.16. */
export function guardScript(
  { link, addresses, dns, probePorts }: ClusterSide,
  family: GuardFamily,
): string[] {
  const ports = `{ ${probePorts.join(", ")} }`;
  const callers = addresses.flatMap(({ node }) =>
    node && probePorts.length > 0 ? { node, ...dialectOf(node) } : [],
  );
  const toDns = dns.map(
    (server) => `${dialectOf(server).ip} daddr ${server} meta l4proto { tcp, udp } th dport 53`,
  );
  const toNode = callers.map(
    ({ ip, node }) => `${ip} daddr ${node} tcp sport ${ports} tcp flags & (syn | ack) != syn`,
  );
  const fromNode = callers.map(
    ({ ip, ttl, node }) => `${ip} saddr ${node} ${ip} ${ttl} > ${FORWARDED_TTL} tcp dport ${ports}`,
  );
  const chain = (name: string, hook: string, allowed: readonly string[]): string[] => [
    `add chain ${family} ${TABLE} ${name} { type filter hook ${hook} priority filter; policy accept; }`,
    ...[...allowed.map((match) => `${match} accept`), "drop"].map(
      (rule) => `add rule ${family} ${TABLE} ${name} ${rule}`,
    ),
  ];
  const known = [NEIGHBOUR_DISCOVERY, "ct state { established, related }"];
  const [notIn, notOut] = [`iifname != ${quote(link)}`, `oifname != ${quote(link)}`];
  const chains =
    family === "netdev"
      ? chain("sent", `egress device ${quote(link)}`, [
          "meta protocol arp",
          NEIGHBOUR_DISCOVERY,
          ...toDns,
          ...toNode,
        ])
      : [
          ...chain("from_cluster", "prerouting", [notIn, ...known, ...fromNode]),
          ...chain("to_cluster", "postrouting", [notOut, ...known, ...toDns]),
        ];
  return [...dropTable(family), `add table ${family} ${TABLE}`, ...chains];
}

/** In the node's table: only root's own packets to these Pods get the TTL that they ask of a probe. */
export function vouchForProbes(table: Table, probed: readonly string[]): void {
  if (probed.length === 0) return;
  const rules = perFamily((dialect) => {
    const { ip, ttl } = dialect;
    const toPod = `${ip} daddr ${addressSet(table, "probed", dialect, probed)} meta l4proto tcp`;
    return [
      `${toPod} meta skuid 0 ${ip} ${ttl} set 255 accept`,
      `${toPod} ${ip} ${ttl} > ${FORWARDED_TTL} ${ip} ${ttl} set ${FORWARDED_TTL}`,
    ];
  });
  table.chain("probes", rules, "filter hook postrouting priority filter");
}
