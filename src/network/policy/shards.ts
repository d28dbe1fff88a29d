import type { NetworkPolicy } from "../../api/network-policy.ts";
import { type CompiledPeer, type CompiledRule, NetworkPolicyRule } from "../../api/network-policy-rule.ts";
import type { Sharding, SpecsOf } from "../../controller/shards.ts";
import { isolatedBy } from "./rules.ts";

type Entry = CompiledRule | CompiledPeer;
type ShardSpec = NetworkPolicyRule["spec"];

/** About the most that one peer can take. A long rule takes the places of several. */
const BYTES_FOR_A_PLACE = 2000;

const isRule = (entry: Entry): entry is CompiledRule => "direction" in entry;
const isPeer = (entry: Entry): entry is CompiledPeer => !isRule(entry);

export const SHARDING: Sharding<NetworkPolicyRule, Entry> = {
  kind: NetworkPolicyRule,
  role: "networkpolicy-rules",
  entriesOf: ({ rules, peers }) => [...rules, ...peers],
  idOf: (entry) => (isRule(entry) ? `${entry.direction} ${entry.index}` : `${entry.kind} ${entry.name}`),
  weigh: (entry) => (isRule(entry) ? Math.ceil(JSON.stringify(entry).length / BYTES_FOR_A_PLACE) : 1),
};

/** The shards of the policy's present generation. */
export function shardSpecsOf({
  metadata: { name, uid, generation = 0 },
  spec,
}: NetworkPolicy): SpecsOf<ShardSpec, Entry> {
  const { networkRef, priority } = spec;
  const [policyRef, isolates] = [{ name, uid }, isolatedBy(spec)];
  return (changed, stored) => {
    // A new count rewrites every shard, so it doubles, and falls only with the next generation.
    const promised = Math.max(0, ...stored.map((shard) => shard?.shardCount ?? 0));
    const shardCount =
      changed.length > promised ? Math.max(changed.length, 2 * promised) : Math.max(promised, 1);
    return Array.from({ length: shardCount }, (_, shard) => {
      const entries = changed[shard];
      const { rules = [], peers = [] } = entries
        ? { rules: entries.filter(isRule), peers: entries.filter(isPeer) }
        : (stored[shard] ?? {});
      return { policyRef, networkRef, generation, priority, isolates, shardCount, shard, rules, peers };
    });
  };
}
