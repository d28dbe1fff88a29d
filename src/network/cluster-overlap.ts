import type { AddressBlock } from "../api/address-block.ts";
import { CLUSTER_NETWORK, ClusterNetwork } from "../api/cluster-network.ts";
import type { Network } from "../api/network.ts";
import type { NetworkInterface } from "../api/network-interface.ts";
import { keyOf } from "../api/object.ts";
import { type ConditionResult, met } from "../controller/condition-result.ts";
import type { Reader } from "../kube/reader.ts";
import { intersect, intervalSet } from "../util/ip/intervals.ts";
import { covered, formatPrefix, prefixesIn } from "../util/ip/prefix.ts";
import { listSome } from "../util/text.ts";
import { blocksByNetwork, takenIn } from "./ipam/blocks.ts";
import { podInterfacesByNetwork } from "./members.ts";

/** Where a Network with Pods has the cluster's own addresses, one of them can mean two things. */
export function clusterOverlap(
  read: Reader<ClusterNetwork | NetworkInterface | AddressBlock>,
  network: Network,
): ConditionResult | undefined {
  const key = keyOf(network);
  // Asked only where it matters, since each Pod that comes or goes then wakes the Network.
  const hasPods = (): boolean => read.count(podInterfacesByNetwork, key) > 0;
  const { prefixes = [] } = network.spec;
  // Without prefixes, interfaces bring their own addresses.
  const own =
    prefixes.length === 0 && hasPods()
      ? intervalSet(read.list(blocksByNetwork, key, takenIn).flat())
      : covered(prefixes);
  const shared = read.get(ClusterNetwork, CLUSTER_NETWORK, ({ spec }) =>
    prefixesIn(intersect(own, covered(spec.prefixes))).map(formatPrefix),
  );
  if (!shared?.length || !hasPods()) return undefined;
  const effect =
    "if an interface or balancer holds one of those addresses, it hides the podIP or ClusterIP that equals it";
  return met("SharedAddresses", `the cluster uses ${listSome(shared)} too; ${effect}`);
}
