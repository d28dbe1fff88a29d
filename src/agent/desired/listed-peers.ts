// A translation of Kubernetes' NetworkPolicy lists peered Pods by their addresses. It changes some time after
// the peerings do, and until then another Network may be the peer that has those addresses.

import { annotationOf, LISTED_PEERS } from "../../api/annotations.ts";
import type { Rule } from "../../network/policy/rules.ts";
import { intersects } from "../../util/ip/intervals.ts";
import { covered } from "../../util/ip/prefix.ts";
import { isPeeredPod } from "../../workloads/policy/translate.ts";
import type { PeerNetwork } from "../state.ts";
import type { PolicyInput } from "./objects.ts";

/** The policy's rules, less the addresses that were meant for Pods of another peer. */
export function forPresentPeers(policy: PolicyInput, rules: Rule[], peers: readonly PeerNetwork[]): Rule[] {
  const listed = annotationOf(policy, LISTED_PEERS);
  const unlisted = listed ? peers.filter(({ key }) => !listed.split(",").includes(key)) : [];
  if (unlisted.length === 0) return rules;
  const theirs = covered(unlisted.flatMap((peer) => peer.theirs));
  return rules.flatMap((rule) => {
    const kept = rule.peers.filter(
      (peer) => !(peer.ipBlock && isPeeredPod(peer) && intersects(covered([peer.ipBlock.cidr]), theirs)),
    );
    if (kept.length === rule.peers.length) return rule;
    // Without peers, it would match everyone.
    return kept.length > 0 ? { ...rule, peers: kept } : [];
  });
}
