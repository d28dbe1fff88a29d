// Closes a Pod's link to the cluster at both of its ends. The Pod's end is there with any cluster plugin,
// and the node's end is out of the Pod's reach.

import { shortHash } from "../../util/hash.ts";
import { parseAddress } from "../../util/ip/address.ts";
import { CLUSTER_MARK, TABLE } from "../names.ts";
import type { ClusterSide } from "../pods/sandboxes.ts";
import { addressSet, DIALECTS, dialectOf, NEIGHBOUR_DISCOVERY, perFamily, quote, speaks } from "./syntax.ts";
import type { Table } from "./table.ts";

/** What the node forwards or masquerades has its address too, so its own packets prove themselves by their TTL. */
const FORWARDED_TTL = 250;
const NOT_SYN = "tcp flags & (syn | ack) != syn";
const TOO_BIG = ["icmp type destination-unreachable icmp code frag-needed", "icmpv6 type packet-too-big"];

/** Starts the name of each Pod's table on the node. */
export const NODE_GUARDS = `${TABLE}_pod_`;

const list = (items: readonly (string | number)[]): string => `{ ${items.join(", ")} }`;
const accept = (matches: readonly string[]): string[] => matches.map((match) => `${match} accept`);

/** Succeeds whether or not the table is there. */
export function dropTable(table: string): string[] {
  return [`add table ${table}`, `delete table ${table}`];
}

export const POD_TABLES = [`inet ${TABLE}`, `netdev ${TABLE}`] as const;

export function baseChain(table: string, name: string, type: string, rules: readonly string[]): string[] {
  return [
    `add chain ${table} ${name} { type ${type}; }`,
    ...rules.map((rule) => `add rule ${table} ${name} ${rule}`),
  ];
}

/** What no rule accepts is dropped. */
function chain(table: string, name: string, hook: string, rules: readonly string[]): string[] {
  return baseChain(table, name, `filter hook ${hook} priority filter; policy accept`, [...rules, "drop"]);
}

const resolversOf = ({ dns, dnsFilters }: ClusterSide): string[] => dnsFilters ?? dns;
const queriesTo = (ip: string): string =>
  `${dialectOf(ip).ip} daddr ${ip} meta l4proto { tcp, udp } th dport 53`;

/** The Pod's resolv.conf names cluster DNS. The mark keeps a query on the cluster's link once its address has changed. */
function redirectQueries(table: string, { dns, dnsFilters }: ClusterSide): string[] {
  if (!dnsFilters) return [];
  const rules = dns.flatMap((ip) =>
    dnsFilters
      .filter((filter) => speaks(dialectOf(ip), filter))
      .map((filter) => `${queriesTo(ip)} dnat ${dialectOf(ip).ip} to ${filter}`),
  );
  const marks = dns.map((ip) => `${queriesTo(ip)} meta mark set ${CLUSTER_MARK}`);
  return [
    ...baseChain(table, "mark_dns", "route hook output priority mangle", marks),
    ...baseChain(table, "filter_dns", "nat hook output priority -100", rules),
  ];
}

/** The calls that the Pod may make. */
function calls(cluster: ClusterSide): string[] {
  return [
    ...resolversOf(cluster).map(queriesTo),
    ...cluster.apiServer.map(
      ({ ip, port, protocol }) => `${dialectOf(ip).ip} daddr ${ip} ${protocol} dport ${port}`,
    ),
  ];
}

function kubelets({ addresses, probePorts }: ClusterSide): string[] {
  return addresses.flatMap(({ node }) => (node && probePorts.length > 0 ? node : []));
}

/** The calls that the Pod may take. */
function callers(cluster: ClusterSide): string[] {
  const { probePorts, openPorts } = cluster;
  return [
    ...kubelets(cluster).map((node) => {
      const { ip, ttl } = dialectOf(node);
      return `${ip} saddr ${node} ${ip} ${ttl} > ${FORWARDED_TTL} tcp dport ${list(probePorts)}`;
    }),
    ...(openPorts.length > 0 ? [`tcp dport ${list(openPorts)}`] : []),
  ];
}

/** A raw socket can write any frame, so these rules keep no state and check who the frame claims to be from. */
function framesFrom(cluster: ClusterSide): string[] {
  const { addresses, linkLocal, mac, probePorts, openPorts } = cluster;
  const own = [...addresses.map(({ ip }) => ip), ...linkLocal];
  const [v4 = [], v6 = []] = Object.values(DIALECTS).map((dialect) =>
    own.filter((ip) => speaks(dialect, ip)),
  );
  const asBits = (ip: string): string => `0x${BigInt.asUintN(128, parseAddress(ip)).toString(16)}`;
  return [
    ...(mac ? [`ether saddr != ${mac} drop`] : []),
    v4.length > 0 ? `ip saddr != ${list(v4)} drop` : "meta protocol ip drop",
    v6.length > 0 ? `ip6 saddr != ${list(v6)} drop` : "meta protocol ip6 drop",
    ...accept([
      ...v4.map((ip) => `arp saddr ip ${ip}`),
      "icmpv6 type nd-neighbor-solicit",
      // The address that the advertisement is for.
      ...v6.map((ip) => `icmpv6 type nd-neighbor-advert @th,64,128 ${asBits(ip)}`),
      ...calls(cluster),
      ...kubelets(cluster).map(
        (ip) => `${dialectOf(ip).ip} daddr ${ip} tcp sport ${list(probePorts)} ${NOT_SYN}`,
      ),
      ...(openPorts.length > 0 ? [`tcp sport ${list(openPorts)} ${NOT_SYN}`] : []),
    ]),
  ];
}

/** A raw socket sees a frame before any rule of the Pod's does. */
function framesTo(cluster: ClusterSide): string[] {
  const servers = [...resolversOf(cluster), ...cluster.apiServer.map(({ ip }) => ip)];
  return accept([
    "meta protocol arp",
    NEIGHBOUR_DISCOVERY,
    ...servers.map((ip) => `${dialectOf(ip).ip} saddr ${ip}`),
    ...callers(cluster),
    ...TOO_BIG,
  ]);
}

/** The rules inside the Pod. */
export function podGuard(cluster: ClusterSide, hasEgressHook: boolean): string[] {
  const [inet, netdev] = POD_TABLES;
  const link = quote(cluster.link);
  const known = [NEIGHBOUR_DISCOVERY, "ct state { established, related }"];
  return [
    ...POD_TABLES.flatMap((table) => [...dropTable(table), `add table ${table}`]),
    ...chain(inet, "from_cluster", "prerouting", [
      `iifname != ${link} accept`,
      // The socket inherits the mark, which sends its answers back the same way.
      `meta mark set ${CLUSTER_MARK}`,
      ...accept([...known, ...callers(cluster)]),
    ]),
    ...chain(inet, "to_cluster", "postrouting", accept([`oifname != ${link}`, ...known, ...calls(cluster)])),
    ...redirectQueries(inet, cluster),
    ...(hasEgressHook ? chain(netdev, "sent", `egress device ${link}`, framesFrom(cluster)) : []),
  ];
}

/** The rules on the node's end. Each Pod has a table, whose name changes with its content. */
export function nodeGuard(
  cluster: ClusterSide,
  nodeLink: string,
  hasEgressHook: boolean,
): { name: string; script: string[] } {
  const [from, to] = [framesFrom(cluster), hasEgressHook ? framesTo(cluster) : undefined];
  const name = NODE_GUARDS + shortHash(nodeLink, from, to);
  const table = `netdev ${name}`;
  const script = [
    ...dropTable(table),
    `add table ${table}`,
    ...chain(table, "from_pod", `ingress device ${quote(nodeLink)}`, from),
    ...(to ? chain(table, "to_pod", `egress device ${quote(nodeLink)}`, to) : []),
  ];
  return { name, script };
}

/** In the node's own table, for the Pods that take calls from the cluster. */
export function guardCalledPods(table: Table, pods: readonly ClusterSide[]): void {
  const called = pods
    .filter(({ probePorts, openPorts }) => probePorts.length + openPorts.length > 0)
    .flatMap(({ addresses }) => addresses.map(({ ip }) => ip));
  if (called.length === 0) return;
  // Only root's own packets get the TTL that these Pods ask of a probe.
  const probes = perFamily((dialect) => {
    const { ip, ttl } = dialect;
    const toPod = `${ip} daddr ${addressSet(table, "called", dialect, called)} meta l4proto tcp`;
    return [
      `${toPod} meta skuid 0 ${ip} ${ttl} set 255 accept`,
      `${toPod} ${ip} ${ttl} > ${FORWARDED_TTL} ${ip} ${ttl} set ${FORWARDED_TTL}`,
    ];
  });
  table.chain("probes", probes, "filter hook postrouting priority filter");
  // What only looks like an answer is stopped here, where connections are tracked. Those to public addresses are not.
  table.chain(
    "answers",
    perFamily(({ ip, v }) => [
      `${ip} saddr @called${v} ${NOT_SYN} ct state { new, invalid } drop`,
      `${ip} saddr @called${v} ${ip} daddr @public${v} ${NOT_SYN} drop`,
    ]),
    "filter hook prerouting priority mangle",
  );
}
