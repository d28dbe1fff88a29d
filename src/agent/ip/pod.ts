// A Pod's routes. Its cluster's plugin checks that its own are still there, so they are outranked and not removed.

import { unique } from "../../util/collections.ts";
import { FAMILIES, type Family, familyOfText } from "../../util/ip/address.ts";
import { CLUSTER_MARK, IPV4_GATEWAY, NEAR, ROUTE_PROTOCOL } from "../names.ts";
import type { ClusterRoute, ClusterSide, Sandbox } from "../pods/sandboxes.ts";
import type { RouterState, Workload } from "../state.ts";
import { type Batches, type Entry, MAIN_TABLE, routeRemoval } from "./entries.ts";

/** A copy of the cluster's routes, for calls to the cluster's Services and for answers to the cluster. */
const CLUSTER_TABLE = 176;
/** Sends all else into the Network, which may use the same ranges as the cluster. */
const NETWORK_TABLE = 177;
const METRICS = { network: 100, cluster: 200, unplugged: 4000 };

export const EVERYWHERE = { IPv4: "0.0.0.0/0", IPv6: "::/0" };
export const GATEWAYS = { IPv4: IPV4_GATEWAY, IPv6: NEAR.address };

const isDefault = ({ to }: ClusterRoute): boolean => to.endsWith("/0");

function spell({ to, via, metric }: ClusterRoute, link: string): string {
  const way = via
    ? ` via ${familyOfText(via) === "IPv6" ? "inet6 " : ""}${via} dev ${link} onlink`
    : ` dev ${link}`;
  return `${to}${way}${metric === undefined ? "" : ` metric ${metric}`}`;
}

function perFamily(cluster: ClusterSide, commands: (side: ClusterSide, family: Family) => string[]): Batches {
  const { dns, apiServer, ranges } = cluster;
  const [ip = [], ip6 = []] = FAMILIES.map((family) => {
    const isOurs = (text: string): boolean => familyOfText(text) === family;
    const addresses = cluster.addresses.filter((address) => isOurs(address.ip));
    const routes = cluster.routes.filter(({ to }) => isOurs(to));
    return addresses.length > 0
      ? commands(
          {
            ...cluster,
            addresses,
            routes,
            dns: dns.filter(isOurs),
            apiServer: apiServer.filter((server) => isOurs(server.ip)),
            ranges: ranges.filter(isOurs),
          },
          family,
        )
      : [];
  });
  return { ip, "ip -6": ip6, bridge: [] };
}

/** These come before the Network's routes, so DNS and the API server work even where its prefix holds their addresses. */
function rulesOf({ addresses, dns, apiServer, isOpen, routesPodIPs }: ClusterSide): string[] {
  const answers = routesPodIPs ? [`fwmark ${CLUSTER_MARK}`] : addresses.map(({ ip }) => `from ${ip}`);
  // A Service may have one port for both TCP and UDP.
  return unique([
    ...answers.map((match) => `pref ${CLUSTER_TABLE} ${match} table ${CLUSTER_TABLE}`),
    ...dns.map((ip) => `pref ${CLUSTER_TABLE} to ${ip} dport 53 table ${CLUSTER_TABLE}`),
    ...apiServer.map(({ ip, port }) => `pref ${CLUSTER_TABLE} to ${ip} dport ${port} table ${CLUSTER_TABLE}`),
    ...(isOpen ? [] : [`pref ${NETWORK_TABLE} table ${NETWORK_TABLE}`]),
  ]);
}

/** With cluster access, what no tenant may reach through the uplink goes the cluster's way. */
function accessRoutes({ routes, ranges }: ClusterSide): ClusterRoute[] {
  const way = routes.find(isDefault);
  return way ? ranges.map((to) => ({ to, via: way.via, metric: METRICS.cluster })) : [];
}

/** Takes the default route from the cluster's link. */
export function divert(cluster: ClusterSide): Batches {
  const { link } = cluster;
  return perFamily(cluster, (side, family) => [
    ...side.routes.map((route) => `route replace ${spell(route, link)} table ${CLUSTER_TABLE}`),
    ...accessRoutes(side).map((route) => `route replace ${spell(route, link)}`),
    `route replace unreachable ${EVERYWHERE[family]} table ${NETWORK_TABLE} metric ${METRICS.unplugged}`,
    ...rulesOf(side).map((rule) => `rule add ${rule}`),
    ...side.routes.filter(isDefault).map(({ to }) => `route del ${to} dev ${link}`),
  ]);
}

export function undivert(cluster: ClusterSide): Batches {
  const { link } = cluster;
  return perFamily(cluster, (side) => [
    ...side.routes.filter(isDefault).map((route) => `route replace ${spell(route, link)}`),
    ...rulesOf(side).map((rule) => `rule del ${rule}`),
    ...accessRoutes(side).map((route) => `route del ${spell(route, link)}`),
    ...[CLUSTER_TABLE, NETWORK_TABLE].map((table) => `route flush table ${table}`),
  ]);
}

/** The way from a workload to its router. */
function intoNetwork(to: string, link: string): string {
  const family = familyOfText(to);
  return `${to} via ${GATEWAYS[family]} dev ${link}${family === "IPv4" ? " onlink" : ""}`;
}

export function defaultRoutes(
  family: Family,
  { link, cluster }: Pick<Sandbox, "link" | "cluster">,
): string[] {
  const main = `route replace ${intoNetwork(EVERYWHERE[family], link)}`;
  return cluster ? [main, `${main} table ${NETWORK_TABLE}`] : [main];
}

/** A podIP is in use on both of a Pod's links, so only marks tell where an answer goes. */
export function podSysctls({ link, addresses }: ClusterSide): Record<string, number> {
  return {
    "net/ipv4/tcp_fwmark_accept": 1,
    "net/ipv4/fwmark_reflect": 1,
    ...Object.fromEntries(["all", "default", link].map((name) => [`net/ipv4/conf/${name}/rp_filter`, 0])),
    ...(addresses.some(({ ip }) => familyOfText(ip) === "IPv6") && { "net/ipv6/fwmark_reflect": 1 }),
  };
}

/**
 * With cluster access, a Pod must send to its Network and its peers even where those lie in the cluster's ranges.
 * Any other Pod calls the cluster's ranges from its podIP, so that other Pods see the address that DNS gives for it.
 */
export function networkRoutes(
  { prefixes, peers, clusterPrefixes, divertedIPs }: RouterState,
  workload: Workload,
): Entry[] {
  const { ips, podIPs, sandbox } = workload;
  if (!sandbox?.cluster || !(sandbox.cluster.isOpen || podIPs.length > 0)) return [];
  const table = sandbox.cluster.isOpen ? MAIN_TABLE : NETWORK_TABLE;
  const routesFrom = (sources: readonly string[], ranges: readonly string[], metric: number): Entry[] =>
    sources.flatMap((source) =>
      ranges
        .filter((to) => familyOfText(to) === familyOfText(source))
        .map((to) => ({
          ...routeRemoval({ to, table, metric }),
          add: `route replace ${intoNetwork(to, sandbox.link)} src ${source} table ${table} metric ${metric} proto ${ROUTE_PROTOCOL}`,
        })),
    );
  return [
    ...routesFrom(ips, [...prefixes, ...peers.flatMap(({ theirs }) => theirs)], METRICS.network),
    ...routesFrom(ips, sandbox.cluster.isOpen ? divertedIPs : [], METRICS.network),
    ...routesFrom(podIPs, clusterPrefixes, METRICS.cluster),
  ];
}
