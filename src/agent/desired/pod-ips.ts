import { joinedPodOf } from "../../api/network-interface.ts";
import type { PodAddress } from "../../network/policy/pod-ips.ts";
import { by, uniqueBy } from "../../util/collections.ts";
import { familyOfText, parseAddress } from "../../util/ip/address.ts";
import { has, type IntervalSet, intervalSet } from "../../util/ip/intervals.ts";
import { parseAddressOrPrefix } from "../../util/ip/prefix.ts";
import { type InterfaceInput, type NetworkObjects, rangesHeldBy } from "./objects.ts";

/** What the Network's interfaces and balancers hold. A cluster address in there is theirs, and not the cluster's. */
export function heldIn({ interfaces, balancers }: NetworkObjects): IntervalSet {
  const ofBalancers = balancers.flatMap(({ status }) => status.ips ?? []).map(({ ip }) => ip);
  return intervalSet([...interfaces.flatMap(rangesHeldBy), ...ofBalancers].map(parseAddressOrPrefix));
}

/**
 * The `status.podIP`s that the Network routes, by the interface's name.
 * `localOf` knows those of this node, whose interfaces' status lags behind it.
 */
export function podAddressesOf(
  interfaces: readonly InterfaceInput[],
  held: () => IntervalSet,
  localOf: (nic: InterfaceInput) => string[] | undefined,
): (PodAddress & { name: string })[] {
  const claims = interfaces.flatMap((nic) => {
    const local = localOf(nic);
    const podIPs = local ?? (joinedPodOf(nic) === undefined ? [] : (nic.status.attachment?.podIPs ?? []));
    return podIPs.flatMap((podIP) => {
      const ip = nic.status.ips?.find((one) => familyOfText(one) === familyOfText(podIP));
      return ip && !has(held(), parseAddress(podIP))
        ? { name: nic.metadata.name, ip, podIP, isLocal: !!local }
        : [];
    });
  });
  // The cluster may give an address to a new Pod before the last one's interface says that it has gone.
  return uniqueBy(claims.sort(by(({ isLocal }) => !isLocal)), ({ podIP }) => podIP)
    .map(({ name, ip, podIP }) => ({ name, ip, podIP }))
    .sort(by(({ podIP }) => podIP));
}
