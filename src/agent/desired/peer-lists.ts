// Which interfaces the peers of a policy rule match. Rules with equal peers share one list, and one set in the kernel.

import { selectsInterface } from "../../api/membership.ts";
import type { Peer } from "../../api/network-policy.ts";
import type { Labels } from "../../api/object.ts";
import type { LabelSelector } from "../../api/schema/selector.ts";
import { memoize } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import { parseAddress } from "../../util/ip/address.ts";
import { has, type IntervalSet } from "../../util/ip/intervals.ts";
import { covered } from "../../util/ip/prefix.ts";
import type { PodAddress } from "../state.ts";

/** The list that every Pod is in. */
export const PODS = "pods";

export interface PeerList {
  id: string;
  selectors: LabelSelector[];
  blocks: { inside: IntervalSet; outside: IntervalSet; countsPodIPs: boolean }[];
}

export const peerListOf = memoize((peers: readonly Peer[]): PeerList => {
  const selectors = peers.flatMap(({ objectSelector: one }) => (one?.kind === "NetworkInterface" ? one : []));
  const blocks = peers.flatMap(({ ipBlock }) => ipBlock ?? []);
  return {
    id: digest(selectors, blocks),
    selectors,
    blocks: blocks.map(({ cidr, except, podIPs = false }) => ({
      inside: covered([cidr]),
      outside: covered(except),
      countsPodIPs: podIPs,
    })),
  };
});

export function selectsLabels({ selectors }: PeerList, labels: Labels | undefined): boolean {
  return selectors.some((selector) => selectsInterface(selector, labels));
}

/** A Pod's two addresses get one verdict. With `podIPs`, either of them puts it into a block, or leaves it out. */
export function holdsPod({ blocks }: PeerList, { ip, podIP }: PodAddress): boolean {
  return blocks.some(({ inside, outside, countsPodIPs }) => {
    const addresses = (countsPodIPs ? [ip, podIP] : [ip]).map(parseAddress);
    return addresses.some((one) => has(inside, one)) && !addresses.some((one) => has(outside, one));
  });
}
