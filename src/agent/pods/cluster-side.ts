// Looks at what the cluster's plugin gave a Pod, and closes that or opens it again.

import { basename, dirname } from "node:path";
import { CniError, CODES } from "../cni/protocol.ts";
import { MAIN_TABLE, withoutLength } from "../ip/entries.ts";
import type { FoundLink } from "../ip/links.ts";
import { diversion, podSysctls } from "../ip/pod.ts";
import { linkAt, listLinks } from "../linux/links.ts";
import { HOST, NETNS_DIR, type Netns } from "../linux/netns.ts";
import { nft } from "../linux/nftables.ts";
import { addEntries, listEntries, removeEntries, sourceFor } from "../linux/routing.ts";
import { dropTable, POD_TABLES, podGuard } from "../nft/pod.ts";
import { fallBackToPodIP } from "../nft/pod-ip.ts";
import type { NodeSettings } from "../settings.ts";
import type { ClusterSide } from "./sandboxes.ts";

const PLAIN_NAME = /^[\w.-]+$/;
const USUAL_LINK = "eth0";

/** The name of a runtime's namespace. Only those in the one folder that the agent shares with the node can be entered. */
export function netnsNameOf(path: string): string {
  const name = basename(path);
  if ([NETNS_DIR, `/var${NETNS_DIR}`].includes(dirname(path)) && /^\w[\w.-]*$/.test(name)) return name;
  throw new CniError(
    CODES.badVariable,
    `CNI_NETNS must be a file in ${NETNS_DIR}, as containerd and CRI-O make them`,
  );
}

export interface Inside {
  links: string[];
  cluster?: Pick<ClusterSide, "link" | "addresses" | "linkLocal" | "mac" | "nodeLink" | "routes">;
}

/** The cluster's link is the one with the default route. */
export async function lookInside(netns: Netns): Promise<Inside> {
  const [found, entries] = await Promise.all([listLinks(netns), listEntries(netns, "addresses", "routes")]);
  const links = found.map(({ name }) => name);
  const routes = entries.flatMap((one) =>
    one.type === "route" && one.table === MAIN_TABLE && typeof one.way !== "string"
      ? { dev: one.way.link, route: { to: one.to, via: one.way.via, metric: one.metric } }
      : [],
  );
  const link = routes.find(({ route }) => route.to.endsWith("/0"))?.dev ?? USUAL_LINK;
  const end = found.find(({ name }) => name === link);
  if (!end) return { links };
  if (!PLAIN_NAME.test(link))
    throw new CniError(CODES.badConfig, "the Pod's first link has a name that nft cannot take");

  const inScope = (scope?: "link"): string[] =>
    entries.flatMap((one) =>
      one.type === "address" && one.link === link && one.scope === scope ? withoutLength(one.address) : [],
    );
  const addresses = await Promise.all(inScope().map(async (ip) => ({ ip, node: await sourceFor(HOST, ip) })));
  const own = routes.filter(({ dev }) => dev === link).map(({ route }) => route);
  const nodeLink = await otherEndOf(end);
  return {
    links,
    cluster: { link, addresses, linkLocal: inScope("link"), mac: end.mac, nodeLink, routes: own },
  };
}

/** A macvlan or ipvlan link names the node's own NIC, so only a veth that points back counts. */
async function otherEndOf({ index, peerIndex }: FoundLink): Promise<string | undefined> {
  const other = peerIndex ? await linkAt(HOST, peerIndex) : undefined;
  return other?.kind === "veth" && other.peerIndex === index && PLAIN_NAME.test(other.name)
    ? other.name
    : undefined;
}

/** Closes the Pod's end. The node's follows with the next sync of the host. */
export async function closeCluster(
  netns: Netns,
  cluster: ClusterSide,
  networkLink: string,
  { hasEgressHook, hasSocketMatch }: NodeSettings,
): Promise<void> {
  const fallback = hasSocketMatch && cluster.fallsBackToPodIP ? fallBackToPodIP(cluster, networkLink) : [];
  const { add, remove } = diversion(cluster);
  if (cluster.routesPodIPs) netns.sysctl(podSysctls(cluster));
  await Promise.all([
    cluster.isOpen || nft(netns, [...podGuard(cluster, hasEgressHook), ...fallback]),
    addEntries(netns, add).then(() => removeEntries(netns, remove)),
  ]);
}

/** The runtime is about to remove the namespace, so what cannot be undone is no error. */
export async function reopenCluster(netns: Netns, cluster: ClusterSide): Promise<void> {
  const { add, remove } = diversion(cluster);
  await Promise.allSettled([
    nft(netns, POD_TABLES.flatMap(dropTable)),
    addEntries(netns, remove).finally(() => removeEntries(netns, add)),
  ]);
}
