import { annotationOf, POD_UID } from "../api/annotations.ts";
import { ClusterNode } from "../api/builtin.ts";
import { networkKeyOf } from "../api/member.ts";
import { Network } from "../api/network.ts";
import { NetworkClass } from "../api/network-class.ts";
import { joinedPodOf, NetworkInterface } from "../api/network-interface.ts";
import { isTerminating, keyOf } from "../api/object.ts";
import { conditionOf } from "../api/schema/status.ts";
import { CachedPod, eniClassOf } from "../api/workloads.ts";
import { controllerOf } from "../controller/children.ts";
import { waiting } from "../controller/condition-result.ts";
import { controller } from "../controller/controller.ts";
import { allow } from "../controller/permissions.ts";
import { guardStatusOf } from "./guard.ts";
import { asksForNetwork, interfaceKeyOf } from "./pod-plan.ts";
import { cloudNeedsOf, isInWrongZone } from "./webhook/cloud.ts";

/** A slot that another Pod is leaving is free well within this. */
const FULL_FOR_MS = 120_000;

interface WaitingPod {
  asksForEni: boolean;
  isInWrongZone: boolean;
  fullForMs: number;
}

/** Why a Pod will get no ENI where it is. Nothing while it still may. */
export function whyStuck(pod: WaitingPod): string | undefined {
  if (!pod.asksForEni) return "it was made before its Network, and so asks for no ENI";
  if (pod.isInWrongZone) return "its Network has no subnet for it in its node's zone";
  return pod.fullForMs >= FULL_FOR_MS ? "its node has no room for its ENI" : undefined;
}

/** Replaces a Pod that cannot get an ENI where it is. The next one is scheduled afresh. */
export const rescheduleController = controller(CachedPod, {
  name: "pod-reschedule",
  enabledWhen: NetworkClass,
  reads: [NetworkInterface, Network, ClusterNode],
  permissions: allow(CachedPod, ["delete"]),
  // Without the guard there is no webhook, and the next Pod would fare no better.
  only: (pod) =>
    asksForNetwork(pod) && pod.status?.phase === "Pending" && !isTerminating(pod) && !!guardStatusOf(pod),
  memory: (): { fullSince?: number } => ({}),
  async reconcile(pod, ctx, memory) {
    const nic = ctx.get(NetworkInterface, interfaceKeyOf(pod));
    if (!nic || annotationOf(nic, POD_UID) !== pod.metadata.uid || joinedPodOf(nic)) return;
    const network = ctx.get(Network, networkKeyOf(nic));
    const needs = network && cloudNeedsOf(network, pod.metadata.annotations ?? {}, nic);
    const node = needs && ctx.get(ClusterNode, pod.spec.nodeName ?? "");
    if (!node) return;
    const isFull = conditionOf(nic, "Programmed")?.reason === "NodeFull";
    memory.fullSince = isFull ? (memory.fullSince ?? ctx.now) : undefined;

    const cause = whyStuck({
      asksForEni: eniClassOf(pod) !== undefined,
      isInWrongZone: !nic.status.ips?.length && isInWrongZone(needs, node),
      fullForMs: ctx.now - (memory.fullSince ?? ctx.now),
    });
    if (!cause) {
      if (memory.fullSince !== undefined) ctx.wakeAt(memory.fullSince + FULL_FOR_MS);
      return;
    }

    const hasOwner = controllerOf(pod) !== undefined;
    ctx.warn(waiting("NoInterface", `${cause}; ${hasOwner ? "it is deleted" : "make it again"}`));
    if (!hasOwner) return;
    await ctx.confirm((read) => read.get(CachedPod, keyOf(pod)));
    await ctx.evict(CachedPod, pod, 1);
  },
});
