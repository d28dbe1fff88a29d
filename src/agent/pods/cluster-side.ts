// Looks at what the cluster's plugin gave a Pod, and closes that or opens it again.

import { basename, dirname } from "node:path";
import { z } from "zod";
import { unique } from "../../util/collections.ts";
import { FAMILIES } from "../../util/ip/address.ts";
import { CniError, CODES } from "../cni/protocol.ts";
import { withLength } from "../ip/entries.ts";
import { listings } from "../ip/observe.ts";
import { divert, EVERYWHERE, podSysctls, undivert } from "../ip/pod.ts";
import { dropTable, POD_TABLES, podGuard } from "../nft/pod.ts";
import { fallBackToPodIP } from "../nft/pod-ip.ts";
import type { NodeSettings } from "../settings.ts";
import { HOST, NETNS_DIR, type Netns } from "../system/netns.ts";
import type { ClusterSide } from "./sandboxes.ts";

const links = z.array(
  z.object({
    ifname: z.string(),
    ifindex: z.number(),
    /** Of its other end. */
    link_index: z.number().optional(),
    address: z.string().optional(),
    addr_info: z.array(z.object({ local: z.string(), scope: z.string() })).default([]),
  }),
);
const routes = z.array(
  z.object({
    dst: z.string(),
    dev: z.string().optional(),
    gateway: z.string().optional(),
    via: z.object({ host: z.string() }).optional(),
    metric: z.number().optional(),
    prefsrc: z.string().optional(),
  }),
);

const GLOBAL = ["0", "global"];
const LINK_LOCAL = ["253", "link"];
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
  const seen = await Promise.all(
    FAMILIES.map(async (family) => {
      const [addressed, all, routed] = await listings(netns, family, [
        "address show",
        "link show",
        "route show",
      ]);
      const found = routes.parse(routed).map(({ dst, dev, gateway, via, metric }) => {
        const to = dst === "default" ? EVERYWHERE[family] : withLength(dst);
        return { dev, route: { to, via: gateway ?? via?.host, metric } };
      });
      return { links: [...links.parse(addressed), ...links.parse(all)], found };
    }),
  );
  const [all, found] = [seen.flatMap((one) => one.links), seen.flatMap((one) => one.found)];
  const names = unique(all.map(({ ifname }) => ifname));
  const link = found.find(({ route }) => route.to.endsWith("/0"))?.dev ?? USUAL_LINK;
  if (!names.includes(link)) return { links: names };
  if (!PLAIN_NAME.test(link))
    throw new CniError(CODES.badConfig, "the Pod's first link has a name that nft cannot take");

  const shown = all.filter(({ ifname }) => ifname === link);
  const inScope = (scopes: readonly string[]): string[] =>
    shown.flatMap(({ addr_info }) =>
      addr_info.flatMap(({ scope, local }) => (scopes.includes(scope) ? local : [])),
    );
  const end = shown.find(({ address }) => address);
  const [nodeLink, addresses] = await Promise.all([
    end && otherEndOf(end),
    Promise.all(inScope(GLOBAL).map(async (ip) => ({ ip, node: await sourceFor(ip) }))),
  ]);
  const own = found.filter(({ dev }) => dev === link).map(({ route }) => route);
  const mac = end?.address?.match(/^([\da-f]{2}:){5}[\da-f]{2}$/)?.[0];
  return {
    links: names,
    cluster: { link, addresses, linkLocal: inScope(LINK_LOCAL), mac, nodeLink, routes: own },
  };
}

/** A macvlan or ipvlan link names the node's own NIC, so only a veth that points back counts. */
async function otherEndOf(end: z.output<typeof links>[number]): Promise<string | undefined> {
  const veths = links.parse(JSON.parse(await HOST.run("ip", ["-json", "link", "show", "type", "veth"])));
  return veths.find(
    ({ ifname, ifindex, link_index }) =>
      ifindex === end.link_index && link_index === end.ifindex && PLAIN_NAME.test(ifname),
  )?.ifname;
}

async function sourceFor(ip: string): Promise<string | undefined> {
  const listed = await HOST.run("ip", ["-json", "route", "get", ip]).catch(() => "[]");
  return routes.parse(JSON.parse(listed))[0]?.prefsrc;
}

/** Closes the Pod's end. The node's follows with the next sync of the host. */
export async function closeCluster(
  netns: Netns,
  cluster: ClusterSide,
  networkLink: string,
  { hasEgressHook, hasSocketMatch }: NodeSettings,
): Promise<void> {
  const fallback = hasSocketMatch && cluster.fallsBackToPodIP ? fallBackToPodIP(cluster, networkLink) : [];
  await Promise.all([
    cluster.isOpen || netns.run("nft", ["-f", "-"], [...podGuard(cluster, hasEgressHook), ...fallback]),
    cluster.routesPodIPs && netns.sysctl(podSysctls(cluster)),
    netns.batches(divert(cluster)),
  ]);
}

/** The runtime is about to remove the namespace, so what cannot be undone is no error. */
export async function reopenCluster(netns: Netns, cluster: ClusterSide): Promise<void> {
  await Promise.allSettled([
    netns.run("nft", ["-f", "-"], POD_TABLES.flatMap(dropTable)),
    netns.batches(undivert(cluster)),
  ]);
}
