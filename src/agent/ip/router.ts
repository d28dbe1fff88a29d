import { memoize } from "../../util/collections.ts";
import { FAMILIES, familyOfText } from "../../util/ip/address.ts";
import {
  FAR,
  hostLink,
  IPV4_GATEWAY,
  NEAR,
  OUTSIDE,
  OVERLAY,
  routerAddress,
  routerMac,
  SAME_NODE,
  SWITCH,
} from "../names.ts";
import type { NodeSettings } from "../settings.ts";
import type { Hop, RouterState, Workload } from "../state.ts";
import { type Entry, MAIN_TABLE, neighbour, route, rule, setting, tunnelEnd, withLength } from "./entries.ts";
import { defaultRoutes, EVERYWHERE, GATEWAYS } from "./pod.ts";

export const RULE_PRIORITIES = { unmarked: 50, steered: 100 };
const LAST_RESORT = 1000;
const DEFAULTS = Object.values(EVERYWHERE);
const OWN_END = { link: "eth0" };

/** A link of a router. It counts as there once it is up, which is the last step of making it. */
export interface Link {
  name: string;
  /** What cannot be changed about it. */
  shape: string;
  /** Run in the node's own namespace, where a tunnel's socket must stay. */
  create: string;
  /** Sets up its other end. */
  far?: { netns?: string; sysctls?: Record<string, number>; commands: string[] };
}

export function shapeOf(mtu: number, mac: string, tunnel?: { local?: string; port?: number }): string {
  return [mtu, mac, tunnel?.local, tunnel?.port].join(" ").trim();
}

export function routerLinks(
  { networkId, netns, self, workloads, peers }: RouterState,
  settings: NodeSettings,
): Link[] {
  const { mtu, address: local, vxlanPort: port } = settings;
  const end = (name: string, place: string, mac: string): string =>
    `name ${name} netns ${place} address ${mac} mtu ${mtu}`;
  const mac = routerMac(networkId, self.nodeIndex);
  const host = hostLink(networkId);

  const links: Link[] = [
    {
      name: OVERLAY,
      shape: shapeOf(mtu, mac, { local, port }),
      create: `link add ${end(OVERLAY, netns, mac)} type vxlan id ${networkId} local ${local} dstport ${port} nolearning`,
    },
    {
      name: OUTSIDE,
      shape: shapeOf(mtu, FAR.mac),
      // With the overlay's MTU here, the node itself tells outside senders when a packet is too big.
      create: `link add name ${host} address ${NEAR.mac} mtu ${mtu} type veth peer ${end(OUTSIDE, netns, FAR.mac)}`,
      far: { commands: [`link set ${host} addrgenmode none`, `link set ${host} up`] },
    },
    ...workloads.map((workload) => ({
      name: workload.link,
      shape: shapeOf(mtu, NEAR.mac),
      create: `link add ${end(workload.link, netns, NEAR.mac)} type veth peer ${end((workload.sandbox ?? OWN_END).link, workload.netns, FAR.mac)}`,
      far: workloadEnd(workload),
    })),
  ];
  if (peers.length === 0) return links;
  const create = `link add link ${SWITCH} ${end(SAME_NODE, netns, mac)} type macvlan mode bridge`;
  return [...links, { name: SAME_NODE, shape: shapeOf(mtu, mac), create }];
}

function workloadEnd({ netns, ips, sandbox }: Workload): Link["far"] {
  const end = sandbox ?? OWN_END;
  const { link } = end;
  const forAddress = (ip: string): string[] => [
    `address add ${withLength(ip)} dev ${link}${familyOfText(ip) === "IPv6" ? " nodad" : ""}`,
    ...defaultRoutes(familyOfText(ip), end),
  ];
  // A runtime may have turned IPv6 off.
  const families = sandbox ? ips.map(familyOfText) : FAMILIES;
  const sysctls =
    sandbox && families.includes("IPv6") ? { [`net/ipv6/conf/${link}/disable_ipv6`]: 0 } : undefined;
  // Asking for the gateway would cost a second, if the workload sends before the router's end is up.
  const gateways = families.map((family) => neighbour(GATEWAYS[family], NEAR.mac, link).add);
  const commands = ["link set lo up", `link set ${link} up`, ...gateways, ...ips.flatMap(forAddress)];
  return { netns, sysctls, commands };
}

export function routerEntries({ hops, workloads, routes, prefixes, peers }: RouterState): Entry[] {
  return [
    setting("link set lo up"),
    setting(`address replace ${IPV4_GATEWAY}/32 dev lo`),
    neighbour(NEAR.address, NEAR.mac, OUTSIDE),
    ...DEFAULTS.map((to) => route({ to, metric: 2 * LAST_RESORT }, { via: NEAR.address, link: OUTSIDE })),
    ...[...prefixes, ...peers.flatMap(({ theirs }) => theirs)].map((to) =>
      route({ to, metric: LAST_RESORT }, "unreachable"),
    ),
    // Most packets are not steered, and skip the rule that each hop has.
    ...bothFamilies(RULE_PRIORITIES.unmarked, "0/0xffff0000", MAIN_TABLE),
    ...hops.flatMap(hopEntries),
    ...workloads.flatMap(({ link, ips, podIPs, prefixes: routed }) => [
      setting(`address replace ${NEAR.address}/64 dev ${link} nodad`),
      neighbour(FAR.address, FAR.mac, link),
      ...[...ips, ...podIPs, ...routed].map((to) => route({ to }, { via: FAR.address, link })),
    ]),
    ...routes.map(({ to, hop }) => route({ to }, wayTo(hop))),
  ];
}

const wayTo = memoize(({ networkId, nodeIndex, remote }: Hop) => ({
  via: routerAddress(networkId, nodeIndex),
  link: remote ? OVERLAY : SAME_NODE,
}));

function hopEntries(hop: Hop): Entry[] {
  const { networkId, nodeIndex, remote, mark } = hop;
  const mac = routerMac(networkId, nodeIndex);
  const way = wayTo(hop);
  return [
    neighbour(way.via, mac, way.link),
    ...(remote ? [tunnelEnd(mac, remote, networkId)] : []),
    ...DEFAULTS.map((to) => route({ to, table: mark }, way)),
    ...bothFamilies(RULE_PRIORITIES.steered, String(mark), mark),
  ];
}

function bothFamilies(priority: number, mark: string, table: number): Entry[] {
  return [rule("ip", priority, mark, table), rule("ip -6", priority, mark, table)];
}
