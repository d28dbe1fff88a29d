import { z } from "zod";
import { MAX_HOST_ADDRESSES } from "../../api/limits.ts";
import { unique } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { familyOfText } from "../../util/ip/address.ts";
import { canonicalPrefix } from "../../util/ip/prefix.ts";
import { TABLE } from "../names.ts";
import { HAS_SOCKET } from "../nft/pod-ip.ts";
import type { NodeSettings } from "../settings.ts";
import { HOST } from "./netns.ts";

const addressedLinks = z.array(
  z.object({
    ifname: z.string(),
    mtu: z.number(),
    addr_info: z.array(z.object({ local: z.string(), prefixlen: z.number(), scope: z.string() })),
  }),
);
const defaultRoutes = z.array(z.object({ dev: z.string().optional() }));

export interface Machine {
  links: z.output<typeof addressedLinks>;
  /** The link of its default route. */
  defaultLink?: string;
  hasEgressHook: boolean;
  hasSocketMatch: boolean;
}

export type NodeOptions = Omit<NodeSettings, Discovered> &
  Partial<Pick<NodeSettings, "address" | "uplink" | "mtu">>;
type Discovered =
  "address" | "underlay" | "uplink" | "hostAddresses" | "mtu" | "hasEgressHook" | "hasSocketMatch";

/** kube-proxy puts the address of every Service there. */
const IPVS_LINK = "kube-ipvs0";
const EGRESS_TRIAL = `table netdev ${TABLE}_trial { chain trial { type filter hook egress device "lo" priority 0; }; }`;
const SOCKET_TRIAL = `table inet ${TABLE}_trial { chain trial { ${HAS_SOCKET} fib daddr type local reject; }; }`;
const TUNNEL_OVERHEAD = { IPv4: 50, IPv6: 70 };
const IPV6_MINIMUM_MTU = 1280;

export async function lookAtMachine(): Promise<Machine> {
  const ip = async (...args: string[]): Promise<unknown> =>
    JSON.parse(await HOST.run("ip", ["-json", ...args]));
  const routes = [
    ...defaultRoutes.parse(await ip("-4", "route", "show", "default")),
    ...defaultRoutes.parse(await ip("-6", "route", "show", "default")),
  ];
  return {
    links: addressedLinks.parse(await ip("address", "show")),
    defaultLink: routes.find(({ dev }) => dev)?.dev,
    hasEgressHook: await kernelTakes(EGRESS_TRIAL),
    hasSocketMatch: await kernelTakes(SOCKET_TRIAL),
  };
}

function kernelTakes(rules: string): Promise<boolean> {
  return HOST.run("nft", ["--check", rules]).then(
    () => true,
    () => false,
  );
}

/** Fills in what the flags left out. */
export function settingsFor(
  requested: NodeOptions,
  { links, defaultLink, hasEgressHook, hasSocketMatch }: Machine,
): NodeSettings {
  const addressesOf = (link: Machine["links"][number]) =>
    link.addr_info.filter(({ scope }) => scope === "global");
  const uplinkName = requested.uplink ?? defaultLink;
  const uplink = links.find(({ ifname }) => ifname === uplinkName);
  if (!uplink)
    throw new UserError(
      `there is no ${uplinkName ? `link ${uplinkName}` : "default route"}; name the link to the outside with --uplink`,
    );

  const address = requested.address ?? addressesOf(uplink)[0]?.local;
  const underlay = links.find((link) => addressesOf(link).some(({ local }) => local === address));
  if (!address || !underlay)
    throw new UserError(
      `no link has ${address ?? "an address"}; give one of this machine's with --node-address`,
    );

  const mtu = requested.mtu ?? Math.min(underlay.mtu - TUNNEL_OVERHEAD[familyOfText(address)], uplink.mtu);
  if (mtu < IPV6_MINIMUM_MTU)
    throw new UserError(
      `${underlay.ifname} leaves an MTU of ${mtu}, and IPv6 needs ${IPV6_MINIMUM_MTU}; raise its MTU`,
    );

  const others = links.filter(({ ifname }) => ifname !== IPVS_LINK);
  const onUnderlay = addressesOf(underlay).map(({ local, prefixlen }) =>
    canonicalPrefix(`${local}/${prefixlen}`),
  );
  return {
    ...requested,
    address,
    underlay: underlay.ifname,
    uplink: uplink.ifname,
    hostAddresses: unique([underlay, uplink, ...others].flatMap(addressesOf).map(({ local }) => local)).slice(
      0,
      MAX_HOST_ADDRESSES,
    ),
    mtu,
    hasEgressHook,
    hasSocketMatch,
    closedPrefixes: unique([...requested.closedPrefixes, ...onUnderlay]),
  };
}
