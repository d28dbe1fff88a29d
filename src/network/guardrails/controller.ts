import { ClusterNetworkPolicy } from "../../api/cluster-network-policy.ts";
import { Network } from "../../api/network.ts";
import { NodeReport } from "../../api/node-report.ts";
import { keyOf } from "../../api/object.ts";
import { conditionOf } from "../../api/schema/status.ts";
import { type ConditionResult, met, stalled, waiting } from "../../controller/condition-result.ts";
import { momentOf } from "../../controller/conditions.ts";
import { controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { mergedConditions, writeStatus } from "../../controller/shared-status.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { isDown } from "../../node/reports.ts";
import { type NodeState, nodeStates } from "../../node/state.ts";
import { unique } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import { counted, listSome } from "../../util/text.ts";
import { unsupportedIn } from "./compile.ts";
import { guardrailsByPolicy, networkGuardrails } from "./view.ts";

/** The cluster's own network plugin may report on the same policy. */
export const ENFORCED = "netloom.dev/Enforced";

const outcomeOf = (network: Network) => ({
  guardrails: network.status.guardrails,
  isInForce: conditionOf(network, "Enforced")?.status !== "False",
});

const networksByGuardrail = index(Network, ({ status }) =>
  status.guardrails?.policies.map(({ name }) => name),
);
const reportsByGuardrail = index(NodeReport, ({ spec }) => spec.inForce?.guardrails);
const placeOf = ({ spec: { network, nodeName } }: NodeReport) => ({ network, nodeName });

/** The Networks whose status or live Nodes have some version of it. An edit may have left them out. */
function networksWith(read: Reader<Network | NodeReport | NodeState>, name: string): string[] {
  const places = read
    .list(reportsByGuardrail, name, placeOf)
    .filter(({ nodeName }) => !isDown(read, nodeName));
  return unique([...read.list(networksByGuardrail, name, keyOf), ...places.map(({ network }) => network)]);
}

/** Reports where each ClusterNetworkPolicy is not in force. Each Network's controller compiles it. */
export const guardrailController = controller(ClusterNetworkPolicy, {
  name: "cluster-network-policy",
  enabledWhen: ClusterNetworkPolicy,
  reads: [Network, networkGuardrails, NodeReport, nodeStates],
  permissions: allow(ClusterNetworkPolicy, ["update"], "status"),
  debounceMs: 250,
  async reconcile(policy, ctx) {
    const subjects = ctx.list(guardrailsByPolicy, policy.metadata.name);
    const lagging = subjects
      .filter(({ network, guardrails }) => {
        const outcome = ctx.get(Network, network, outcomeOf);
        return !outcome?.isInForce || !sameData(outcome.guardrails, guardrails);
      })
      .map(({ network }) => network);
    const leftBehind = networksWith(ctx, policy.metadata.name).filter(
      (key) => !subjects.some(({ network }) => network === key),
    );
    const result = judge(unsupportedIn(policy), [...lagging, ...leftBehind].sort(), subjects.length);
    const moment = momentOf(policy, ctx.now);
    const conditions = mergedConditions(policy.status?.conditions, { [ENFORCED]: result }, moment);
    await writeStatus(ctx, ClusterNetworkPolicy, policy, { conditions });
  },
});

function judge(
  unsupported: readonly string[],
  lagging: readonly string[],
  networks: number,
): ConditionResult {
  if (unsupported.length > 0)
    return stalled(
      "Unsupported",
      `Netloom cannot enforce ${listSome(unsupported)}; there an Accept matches nothing, and a Deny or a Pass denies everything`,
    );
  if (lagging.length > 0)
    return waiting(
      "NotInForce",
      `not in force as written in ${listSome(lagging)}; see those Networks' status`,
    );
  return met("Enforced", `in force in ${counted(networks, "Network")}`);
}
