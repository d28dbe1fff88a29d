// A translation of Kubernetes' NetworkPolicy lists peered Pods by their addresses. It changes some time after
// the peerings do, and until then another Network may be the peer that has those addresses.

import { annotationOf, LISTED_PEERS } from "../../api/annotations.ts";
import type { Rule } from "../../network/policy/rules.ts";
import { type IntervalSet, intersects, subtract, union } from "../../util/ip/intervals.ts";
import { covered, tryParsePrefix } from "../../util/ip/prefix.ts";
import { isPeeredPod } from "../../workloads/policy/translate.ts";
import type { PeerNetwork } from "../state.ts";
import type { PolicyInput } from "./objects.ts";

/** The policy's rules, less the addresses that were meant for Pods of another peer. */
export function forPresentPeers(policy: PolicyInput, rules: Rule[], peers: readonly PeerNetwork[]): Rule[] {
  const listed = annotationOf(policy, LISTED_PEERS);
  if (!listed) return rules;
  const entries = listed.split(",").map((entry) => entry.split("="));
  const listedOf = (peer: string): IntervalSet =>
    covered(entries.flatMap(([key, prefix = ""]) => (key === peer && tryParsePrefix(prefix) ? prefix : [])));
  const unlisted = union(...peers.map(({ key, theirs }) => subtract(covered(theirs), listedOf(key))));
  if (unlisted.length === 0) return rules;
  return rules.flatMap((rule) => {
    const kept = rule.peers.filter(
      (peer) => !(peer.ipBlock && isPeeredPod(peer) && intersects(covered([peer.ipBlock.cidr]), unlisted)),
    );
    if (kept.length === rule.peers.length) return rule;
    // Without peers, it would match everyone.
    return kept.length > 0 ? { ...rule, peers: kept } : [];
  });
}
