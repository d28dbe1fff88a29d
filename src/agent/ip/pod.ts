// A Pod's routes. Its cluster's plugin checks that its own are still there, so they are outranked and not removed.

import { uniqueBy } from "../../util/collections.ts";
import { FAMILIES, type Family, familyOfText } from "../../util/ip/address.ts";
import { CLUSTER_MARK, IPV4_GATEWAY, NEAR } from "../names.ts";
import type { ClusterRoute, ClusterSide, Sandbox } from "../pods/sandboxes.ts";
import type { RouterState, Workload } from "../state.ts";
import {
  type Entry,
  keyOfEntry,
  MAIN_TABLE,
  type Route,
  type Rule,
  route,
  type Way,
  withLength,
} from "./entries.ts";

/** A copy of the cluster's routes, for calls to the cluster's Services and for answers to the cluster. */
const CLUSTER_TABLE = 176;
/** Sends all else into the Network, which may use the same ranges as the cluster. */
const NETWORK_TABLE = 177;
const METRICS = { network: 100, cluster: 200, unplugged: 4000 };

export const EVERYWHERE = { IPv4: "0.0.0.0/0", IPv6: "::/0" };
export const GATEWAYS = { IPv4: IPV4_GATEWAY, IPv6: NEAR.address };

const isDefault = ({ to }: ClusterRoute): boolean => to.endsWith("/0");

function onClusterLink({ to, via, metric }: ClusterRoute, link: string, table = MAIN_TABLE): Route {
  return { type: "route", to, table, metric, way: { link, via, isOnLink: via !== undefined } };
}

function familiesOf({ addresses }: ClusterSide): Family[] {
  return FAMILIES.filter((family) => addresses.some(({ ip }) => familyOfText(ip) === family));
}

/** These come before the Network's routes, so DNS and the API server work even where its prefix holds their addresses. */
function rulesOf({ addresses, dns, apiServer, isOpen, routesPodIPs }: ClusterSide, family: Family): Rule[] {
  const isOurs = ({ ip }: { ip: string }): boolean => familyOfText(ip) === family;
  const rule = (table: number, match: Partial<Rule>): Rule => ({
    type: "rule",
    family,
    priority: table,
    table,
    ...match,
  });
  const answers = routesPodIPs
    ? [{ mark: CLUSTER_MARK }]
    : addresses.filter(isOurs).map(({ ip }) => ({ from: withLength(ip) }));
  const calls = [...dns.map((ip) => ({ ip, port: 53 })), ...apiServer]
    .filter(isOurs)
    .map(({ ip, port }) => ({ to: withLength(ip), port }));
  const rules = [...answers, ...calls].map((match) => rule(CLUSTER_TABLE, match));
  // A Service may have one port for both TCP and UDP.
  return uniqueBy(isOpen ? rules : [...rules, rule(NETWORK_TABLE, {})], keyOfEntry);
}

/** What takes the default route from the cluster's link: entries to add, and then entries to remove. */
export function diversion(cluster: ClusterSide): { add: Entry[]; remove: Entry[] } {
  const { link } = cluster;
  const sides = familiesOf(cluster).map((family) => {
    const routes = cluster.routes.filter(({ to }) => familyOfText(to) === family);
    const defaults = routes.filter(isDefault);
    // With cluster access, what no tenant may reach through the uplink goes the cluster's way.
    const access = defaults
      .slice(0, 1)
      .flatMap(({ via }) =>
        cluster.ranges
          .filter((to) => familyOfText(to) === family)
          .map((to) => onClusterLink({ to: withLength(to), via, metric: METRICS.cluster }, link)),
      );
    const to = EVERYWHERE[family];
    const unplugged: Route = {
      type: "route",
      to,
      table: NETWORK_TABLE,
      metric: METRICS.unplugged,
      way: "unreachable",
    };
    const copies = routes.map((one) => onClusterLink(one, link, CLUSTER_TABLE));
    return {
      add: [...copies, ...access, unplugged, ...rulesOf(cluster, family)],
      remove: defaults.map((one) => onClusterLink(one, link)),
    };
  });
  return { add: sides.flatMap(({ add }) => add), remove: sides.flatMap(({ remove }) => remove) };
}

/** The way from a workload to its router. */
function intoNetwork(family: Family, link: string): Way {
  return { link, via: GATEWAYS[family], isOnLink: family === "IPv4" || undefined };
}

export function defaultRoutes(family: Family, { link, cluster }: Pick<Sandbox, "link" | "cluster">): Route[] {
  const tables = cluster ? [MAIN_TABLE, NETWORK_TABLE] : [MAIN_TABLE];
  return tables.map((table) => ({
    type: "route",
    to: EVERYWHERE[family],
    table,
    way: intoNetwork(family, link),
  }));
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

export type PodRanges = Pick<RouterState, "prefixes" | "peers" | "clusterPrefixes" | "divertedIPs">;

/**
 * With cluster access, a Pod must send to its Network and its peers even where those lie in the cluster's ranges.
 * Any other Pod calls the cluster's ranges from its podIP, so that other Pods see the address that DNS gives for it.
 */
export function networkRoutes(
  { prefixes, peers, clusterPrefixes, divertedIPs }: PodRanges,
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
          ...route({ to, table, metric }, intoNetwork(familyOfText(to), sandbox.link)),
          source,
        })),
    );
  return [
    ...routesFrom(ips, [...prefixes, ...peers.flatMap(({ theirs }) => theirs)], METRICS.network),
    ...routesFrom(ips, sandbox.cluster.isOpen ? divertedIPs : [], METRICS.network),
    ...routesFrom(podIPs, clusterPrefixes, METRICS.cluster),
  ];
}
