import { refKey } from "../../api/object.ts";
import { formatAddress } from "../../util/ip/address.ts";
import { overlap } from "../../util/ip/intervals.ts";
import { formatPrefix, type Prefix, parseAddressOrPrefix, parsePrefix } from "../../util/ip/prefix.ts";
import type { RouterState } from "../state.ts";
import { vipsOf } from "./balancers.ts";
import type { Hops } from "./hops.ts";
import { type Dependencies, idOf, type NetworkObjects, rangesHeldBy, type SharedObjects } from "./objects.ts";

type Peered = Pick<RouterState, "peers" | "routes" | "vips">;

/**
 * What the router needs for the peers that it has admitted, and that have admitted it.
 * A peer chooses its own addresses, so it never gets one of the `clusterAddresses` that the Network serves.
 */
export function peeredWith(
  own: NetworkObjects,
  hops: Hops,
  around: Dependencies,
  clusterAddresses: ReadonlySet<string>,
): Peered {
  const peered: Peered = { peers: [], routes: [], vips: [] };
  for (const peer of own.peers) {
    const theirs = exposedTo(own, peer);
    const ours = exposedTo(peer, own);
    if (!theirs || !ours) continue;
    peered.peers.push({ networkId: idOf(peer), theirs, ours });

    const exposed = theirs.map(parsePrefix);
    const isFree = (range: string): boolean => {
      const { first, last } = parseAddressOrPrefix(range);
      return first !== last || !clusterAddresses.has(formatAddress(first));
    };
    for (const nic of peer.interfaces) {
      const hop = hops.to(idOf(peer), nic.spec.nodeRef?.name);
      if (hop)
        peered.routes.push(
          ...rangesHeldBy(nic)
            .flatMap((range) => partsIn(range, exposed))
            .filter(isFree)
            .map((to) => ({ to, hop })),
        );
    }
    for (const balancer of peer.balancers.filter(({ spec }) => spec.type === "Internal")) {
      const addresses = (balancer.status.ips ?? []).flatMap(({ ip }) => partsIn(ip, exposed)).filter(isFree);
      peered.vips.push(...vipsOf(peer, balancer, addresses, hops, around));
    }
  }
  return peered;
}

export function exposedTo(receiver: SharedObjects, sender: SharedObjects): string[] | undefined {
  return receiver.id.spec.peers?.find((entry) => refKey(entry) === refKey(sender.id.spec.claimRef))?.prefixes;
}

/** Of two prefixes that overlap, one holds the other, so what they share is the narrower. */
function partsIn(text: string, exposed: readonly Prefix[]): string[] {
  const range = parseAddressOrPrefix(text);
  const touching = exposed.filter((prefix) => overlap(prefix, range));
  return touching.some(({ length }) => length <= range.length) ? [text] : touching.map(formatPrefix);
}
