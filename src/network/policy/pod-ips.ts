// A Pod has two addresses of a family: one in its Network, and the cluster's `status.podIP`. Policy treats them as one.

import type { CompiledRule } from "../../api/network-policy-rule.ts";
import { memoize } from "../../util/collections.ts";
import { parseAddress } from "../../util/ip/address.ts";
import { has, type IntervalSet, intervalSet, single, subtract, union } from "../../util/ip/intervals.ts";
import { covered } from "../../util/ip/prefix.ts";

export interface PodAddress {
  ip: string;
  podIP: string;
}

const parsed = memoize((pods: readonly PodAddress[]) => {
  const pairs = pods.map(({ ip, podIP }) => ({ ip: parseAddress(ip), podIP: parseAddress(podIP) }));
  return {
    pairs,
    ips: intervalSet(pairs.map(({ ip }) => single(ip))),
    podIPs: intervalSet(pairs.map(({ podIP }) => single(podIP))),
  };
});

/** The addresses that a block matches. With `podIPs`, either of a Pod's addresses puts it in, or leaves it out. */
export function addressesIn(
  { cidr, except, podIPs }: CompiledRule["blocks"][number],
  pods: readonly PodAddress[],
): IntervalSet {
  const [inside, outside] = [covered([cidr]), covered(except)];
  const plain = subtract(inside, outside);
  if (!podIPs) return plain;
  const { pairs, ips } = parsed(pods);
  const touches = (set: IntervalSet, pair: (typeof pairs)[number]): boolean =>
    has(set, pair.ip) || has(set, pair.podIP);
  const matching = pairs.filter((pair) => touches(inside, pair) && !touches(outside, pair));
  return union(
    subtract(plain, ips),
    matching.map(({ ip }) => single(ip)),
  );
}

/** Gives each Pod's cluster address the verdict that its address in the Network has. */
export function withPodIPs(allowed: IntervalSet, pods: readonly PodAddress[]): IntervalSet {
  if (pods.length === 0) return allowed;
  const { pairs, podIPs } = parsed(pods);
  return union(
    subtract(allowed, podIPs),
    pairs.filter(({ ip }) => has(allowed, ip)).map(({ podIP }) => single(podIP)),
  );
}
