import { networkKeyOf } from "../../api/member.ts";
import { Network } from "../../api/network.ts";
import { NetworkPolicy, referenceOf } from "../../api/network-policy.ts";
import { NetworkPolicyRule } from "../../api/network-policy-rule.ts";
import { NodeReport } from "../../api/node-report.ts";
import { keyOf } from "../../api/object.ts";
import { type ConditionResult, met, stalled } from "../../controller/condition-result.ts";
import type { Context } from "../../controller/context.ts";
import { controller } from "../../controller/controller.ts";
import { Shards } from "../../controller/shards.ts";
import { Bookmark } from "../../kube/journal.ts";
import type { Reader } from "../../kube/reader.ts";
import { Tally } from "../../kube/tally.ts";
import { entryFor, isDown, judgeNodes, reportsByNetwork } from "../../node/reports.ts";
import { type NodeState, nodeStates } from "../../node/state.ts";
import { memoize } from "../../util/collections.ts";
import { classOf } from "../cloud/classes.ts";
import { outcomeOf, provisions } from "../cloud/provision.ts";
import { networkNotFound } from "../members.ts";
import { domainNamesIn, hasTooManyNames, MAX_DOMAIN_NAMES } from "./domain-names.ts";
import {
  balancerRoles,
  interfaceRoles,
  needsShards,
  peersByPolicy,
  type Role,
  targetsByPolicy,
} from "./roles.ts";
import { compileRules, directionsOf, isAudit, rulesOf } from "./rules.ts";
import { SHARDING, shardSpecsOf } from "./shards.ts";

const peerOf = ({ peer }: Role): Pick<Role, "peer"> => ({ peer });
const targetNodes = { index: targetsByPolicy, groupOf: ({ node }: Role) => node };

/** Reports where each policy is in force, and compiles it into shards for those who need them. */
export const policyController = controller(NetworkPolicy, {
  name: "network-policy",
  reads: [Network, interfaceRoles, balancerRoles, NodeReport, nodeStates, provisions],
  writes: [NetworkPolicyRule],
  conditions: ["Compiled", "Programmed"],
  counters: ["targets"],
  debounceMs: 50,
  memory: (): Memory => ({ targets: new Tally(targetNodes) }),
  async reconcile(policy, ctx, memory) {
    const targetsByNode = memory.targets.read(ctx, keyOf(policy));
    const hasNetwork = ctx.has(Network, networkKeyOf(policy));
    const isInCloud = classOf(ctx, policy) !== undefined;
    const isCompiled = needsShards(ctx, policy);
    if (!isCompiled || memory.draft?.generation !== policy.metadata.generation) memory.draft = undefined;
    if (isCompiled) await writeShards(ctx, policy, (memory.draft ??= draftOf(policy)));
    // While the Network is missing, as during a restore, its cloud may still need them.
    else if (hasNetwork)
      await ctx.own(NetworkPolicyRule, { owner: policy, role: SHARDING.role, mode: "in-step", wanted: [] });

    return {
      status: { targets: ctx.count(targetsByPolicy, keyOf(policy)) },
      conditions: {
        Compiled: hasNetwork ? compiled(policy) : networkNotFound(policy.spec.networkRef.name),
        Programmed: isInCloud
          ? (whyNotInCloud(policy) ?? outcomeOf(ctx, policy).result)
          : (whyNotOnLinux(policy) ?? judgeTargets(ctx, policy, targetsByNode)),
      },
    };
  },
});

interface Memory {
  targets: Tally<Role>;
  draft?: ReturnType<typeof draftOf>;
}

/** What is kept for one generation. */
function draftOf(policy: NetworkPolicy) {
  const { name, generation } = policy.metadata;
  const shards = new Shards(SHARDING, [name, String(generation)]);
  for (const rule of compileRules(policy.spec)) shards.apply({ after: rule });
  return {
    generation,
    shards,
    feeds: peersByPolicy.map((peers) => ({ peers, bookmark: new Bookmark<Role>() })),
  };
}

/** An older generation is deleted only once the new one is all there. */
function writeShards(
  ctx: Context<Role | NetworkPolicyRule, NetworkPolicyRule>,
  policy: NetworkPolicy,
  { shards, feeds }: ReturnType<typeof draftOf>,
): Promise<void> {
  for (const { peers, bookmark } of feeds) {
    for (const { before, after } of ctx.changes(peers, keyOf(policy), bookmark, peerOf))
      shards.apply({ before: before?.peer, after: after?.peer });
  }
  return shards.own(ctx, policy, shardSpecsOf(policy));
}

const policiesIn = memoize(
  ({ spec }: NodeReport) => new Map(spec.inForce?.policies.map((one) => [one.name, one])),
);

function judgeTargets(
  read: Reader<NodeReport | NodeState>,
  policy: NetworkPolicy,
  byNode: ReadonlyMap<string, number>,
): ConditionResult {
  const network = networkKeyOf(policy);
  // After an edit of its selector, an older version may be in force where this one has no targets.
  const { name, uid, generation } = policy.metadata;
  const nodeIfOutdated = (report: NodeReport): string | false => {
    const entry = policiesIn(report).get(name);
    return (
      entry !== undefined && (entry.uid !== uid || entry.generation !== generation) && report.spec.nodeName
    );
  };
  const outdated = read.list(reportsByNetwork, network, nodeIfOutdated).filter((node) => node !== false);
  const result = judgeNodes(
    read,
    network,
    [...byNode.keys(), ...outdated.filter((node) => !isDown(read, node))],
    // An agent of the last release enforces a policy whatever its mode, and knows no names.
    ({ policies, resolvesPeers = false }, node) =>
      byNode.has(node) &&
      entryFor(policies, policy)?.targets === byNode.get(node) &&
      (resolvesPeers || !needsAgent(policy)),
  );
  if (result.state !== "met" || domainNamesIn(policy.spec).length === 0) return result;
  const isUnheard = ({ spec }: NodeReport): boolean =>
    entryFor(spec.inForce?.policies, policy)?.unheard === true;
  return read.list(reportsByNetwork, network, isUnheard).includes(true) ? UNHEARD : result;
}

const UNHEARD = stalled(
  "LookupsUnseen",
  "some of its Pods ask cluster DNS directly, so their domainNames stay closed; remove their cluster access, or have the DNS filter turned on",
);

const needsAgent = ({ spec }: NetworkPolicy): boolean => isAudit(spec) || domainNamesIn(spec).length > 0;

function whyNotOnLinux({ spec }: NetworkPolicy): ConditionResult | undefined {
  const [id] = rulesOf(spec).flatMap(({ peers }) => peers.flatMap((peer) => referenceOf(peer) ?? []));
  return id
    ? stalled("Unsupported", `${id} exists only on AWS, so that peer allows nothing; use an ipBlock`)
    : undefined;
}

function whyNotInCloud(policy: NetworkPolicy): ConditionResult | undefined {
  if (!needsAgent(policy)) return undefined;
  return stalled(
    "Unsupported",
    isAudit(policy.spec)
      ? "a cloud Network has no flow records, so a policy in Audit mode does nothing there; set mode to Enforce"
      : "security groups cannot match domainNames, so those stay closed; use an ipBlock",
  );
}

function compiled({ spec }: NetworkPolicy): ConditionResult {
  if (hasTooManyNames(spec))
    return stalled(
      "TooManyNames",
      `has more than ${MAX_DOMAIN_NAMES} domainNames, so all stay closed; use wildcards`,
    );
  const lists = [
    ["Ingress", spec.ingress],
    ["Egress", spec.egress],
  ] as const;
  const [ignored] =
    lists.find(([direction, rules]) => rules?.length && !directionsOf(spec).includes(direction)) ?? [];
  return met(
    "Compiled",
    ignored && `its ${ignored} rules have no effect, because policyTypes leaves ${ignored} out`,
  );
}
