import { annotationOf, POD_UID } from "../api/annotations.ts";
import { ClusterNode, Namespace } from "../api/builtin.ts";
import { KubernetesPolicy } from "../api/kubernetes-policy.ts";
import { networkOfPod } from "../api/membership.ts";
import { Network } from "../api/network.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { isTerminating, keyOf, refKey, specOf } from "../api/object.ts";
import { CachedPod, type Pod } from "../api/workloads.ts";
import { type ConditionResult, waiting } from "../controller/condition-result.ts";
import { controller } from "../controller/controller.ts";
import { allow } from "../controller/permissions.ts";
import { ALL, index } from "../kube/collection.ts";
import { networkNotFound } from "../network/members.ts";
import { takesPods } from "../node/pods.ts";
import { counted } from "../util/text.ts";
import { blame } from "./blame.ts";
import { whyNotShared } from "./members.ts";
import { asksForNetwork, hasEnded, interfaceKeyOf, type PodPlan, planPod } from "./pod-plan.ts";
import { arePoliciesTranslated, policiesByNamespace, translatedPolicies } from "./policy/controller.ts";
import { gateChange } from "./readiness-gate.ts";

const TRANSLATED_WITHIN_MS = 5000;

const closedNodes = index(ClusterNode, (node) => (takesPods(node) ? undefined : ALL));

/** Gives each annotated Pod an interface, keeps that in step with it, and opens its readiness gate. */
export const podController = controller(CachedPod, {
  name: "pod",
  reads: [Network, Namespace, ClusterNode, KubernetesPolicy, translatedPolicies],
  writes: [NetworkInterface],
  permissions: allow(CachedPod, ["patch"], "status"),
  only: (pod) => pod.metadata.annotations !== undefined && !hasEnded(pod),
  async reconcile(pod, ctx) {
    const { namespace = "" } = pod.metadata;
    const ref = networkOfPod(pod) ?? { namespace, name: "" };
    const refusal = whyNotShared(ctx, ref, namespace);
    const nic = refusal ? undefined : ctx.get(NetworkInterface, interfaceKeyOf(pod));
    const network = ctx.get(Network, refKey(ref), specOf);
    const plan: PodPlan = refusal ? { problems: [refusal] } : planPod(pod, nic, network);
    const { create, update, replace, problems } = plan;
    const isJoining = create ?? (update && nic && annotationOf(nic, POD_UID) !== pod.metadata.uid);
    if (isJoining) {
      if (!arePoliciesTranslated(ctx, refKey(ref), namespace)) {
        const overdueAt = Date.parse(pod.metadata.creationTimestamp) + TRANSLATED_WITHIN_MS;
        if (!network) return ctx.warn(networkNotFound(ref.name));
        return ctx.now < overdueAt ? ctx.wakeAt(overdueAt) : ctx.warn(policiesPending(ref.name));
      }
      // A chart creates its policies just before its Pods, and the two come by different watches.
      await ctx.confirm((read) => read.list(policiesByNamespace, namespace));
    }
    if (create) await ctx.create(NetworkInterface, create);
    if (update) await ctx.update(NetworkInterface, update);
    if (replace) {
      await ctx.confirm((read) => read.get(CachedPod, keyOf(pod)));
      await ctx.delete(NetworkInterface, replace);
    }

    const closed = isUnschedulable(pod) && asksForNetwork(pod) ? ctx.count(closedNodes, ALL) : 0;
    const all = [...problems, ...blame(pod, nic), ...(closed > 0 ? [waitingForNode(closed)] : [])];
    for (const problem of all) ctx.warn(problem);

    const gate = gateChange(pod, nic, all[0], ctx.now);
    if (gate && !isTerminating(pod)) await ctx.patchStatus(CachedPod, pod, { conditions: [gate] });
  },
});

function isUnschedulable({ spec, status }: Pod): boolean {
  return !spec.nodeName && (status?.conditions ?? []).some(({ reason }) => reason === "Unschedulable");
}

function waitingForNode(closed: number): ConditionResult {
  const advice = "an administrator can see why with `netloom status`";
  return waiting("WaitingForNode", `Pods cannot join Networks on ${counted(closed, "node")}; ${advice}`);
}

function policiesPending(network: string): ConditionResult {
  const advice = `see the Events of Network ${network}`;
  return waiting(
    "WaitingForPolicies",
    `this namespace's NetworkPolicies are not yet part of its Network; ${advice}`,
  );
}
