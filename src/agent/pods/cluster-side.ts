// Looks at what the cluster's plugin gave a Pod, and closes that or opens it again.

import { basename, dirname } from "node:path";
import { z } from "zod";
import { CniError, CODES } from "../../cni/protocol.ts";
import { FAMILIES } from "../../ip/address.ts";
import { unique } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import type { Logger } from "../../util/log.ts";
import { withLength } from "../ip/entries.ts";
import { listings } from "../ip/observe.ts";
import { divert, EVERYWHERE, undivert } from "../ip/pod.ts";
import { dropTable, GUARD_FAMILIES, guardScript } from "../nft/pod.ts";
import { HOST, NETNS_DIR, type Netns } from "../system/netns.ts";
import type { ClusterSide } from "./sandboxes.ts";

const links = z.array(
  z.object({
    ifname: z.string(),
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
  cluster?: Pick<ClusterSide, "link" | "addresses" | "routes">;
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
  if (!/^[\w.-]+$/.test(link))
    throw new CniError(CODES.badConfig, "the Pod's first link has a name that nft cannot take");

  const ips = all
    .filter(({ ifname }) => ifname === link)
    .flatMap(({ addr_info }) =>
      addr_info.filter(({ scope }) => GLOBAL.includes(scope)).map(({ local }) => local),
    );
  const addresses = await Promise.all(ips.map(async (ip) => ({ ip, node: await sourceFor(ip) })));
  const own = found.filter(({ dev }) => dev === link).map(({ route }) => route);
  return { links: names, cluster: { link, addresses, routes: own } };
}

async function sourceFor(ip: string): Promise<string | undefined> {
  const listed = await HOST.run("ip", ["-json", "route", "get", ip]).catch(() => "[]");
  return routes.parse(JSON.parse(listed))[0]?.prefsrc;
}

export class Gate {
  readonly #closedPrefixes: readonly string[];
  readonly #log: Logger;

  constructor(closedPrefixes: readonly string[], log: Logger) {
    this.#closedPrefixes = closedPrefixes;
    this.#log = log;
  }

  async close(netns: Netns, cluster: ClusterSide): Promise<void> {
    await Promise.all([
      cluster.isOpen || this.#guard(netns, cluster),
      netns.batches(divert(cluster, this.#closedPrefixes)),
    ]);
  }

  /** The runtime is about to remove the namespace, so what cannot be undone is no error. */
  async reopen(netns: Netns, cluster: ClusterSide): Promise<void> {
    await Promise.allSettled([
      netns.run("nft", ["-f", "-"], GUARD_FAMILIES.flatMap(dropTable)),
      netns.batches(undivert(cluster, this.#closedPrefixes)),
    ]);
  }

  async #guard(netns: Netns, cluster: ClusterSide): Promise<void> {
    const apply = (script: string[]): Promise<string> => netns.run("nft", ["-f", "-"], script);
    await apply(GUARD_FAMILIES.flatMap((family) => guardScript(cluster, family))).catch(
      async (error: unknown) => {
        await apply(guardScript(cluster, "inet"));
        this.#log.warn(
          { error: messageOf(error) },
          "this kernel cannot stop a Pod's raw sockets; deny Pods NET_RAW",
        );
      },
    );
  }
}
