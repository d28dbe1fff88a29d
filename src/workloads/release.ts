import { annotationOf, isForPod, POD, POD_UID, STATEFUL_SET } from "../api/annotations.ts";
import { Namespace } from "../api/builtin.ts";
import { networkKeyOf } from "../api/member.ts";
import { podNamespaceOf } from "../api/membership.ts";
import { Network } from "../api/network.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { isTerminating, keyOf, parseKey, refKey, specAndDeletionOf, type WithSpec } from "../api/object.ts";
import { CachedPod, type Pod, StatefulSet } from "../api/workloads.ts";
import type { Context } from "../controller/context.ts";
import { type Controller, controller } from "../controller/controller.ts";
import { isSharedWith } from "../network/sharing.ts";
import { whyNotShared } from "./members.ts";
import { asksForNetwork, hasEnded, interfaceKeyOf } from "./pod-plan.ts";

/** `parked` keeps its addresses, on no Node, for the StatefulSet's next Pod of that name. */
export type Retention = "in use" | "parked" | "released";

interface PodState {
  asksForNetwork: boolean;
  hasEnded: boolean;
}

export const stateOfPod = (pod: Pod): PodState => ({
  asksForNetwork: asksForNetwork(pod),
  hasEnded: hasEnded(pod),
});

export function retentionOf(
  podName: string,
  pod: PodState | undefined,
  set: WithSpec<StatefulSet, "deletionTimestamp"> | undefined,
): Retention {
  if (pod && !pod.asksForNetwork) return "released";
  if (pod && !pod.hasEnded) return "in use";
  if (!set || isTerminating(set)) return "released";
  const { replicas = 1, ordinals } = set.spec;
  const place = Number(podName.slice(set.metadata.name.length + 1)) - (ordinals?.start ?? 0);
  return place >= 0 && place < replicas ? "parked" : "released";
}

/** Takes an interface from a Pod that has ended, gone or left its Network. */
export function podReleaseController(gracePeriodMs: number): Controller {
  return controller(NetworkInterface, {
    name: "pod-release",
    reads: [CachedPod, StatefulSet, Network, Namespace],
    writes: [NetworkInterface],
    only: (nic) => isForPod(nic) && !isTerminating(nic),
    async reconcile(nic, ctx) {
      const podName = annotationOf(nic, POD) ?? "";
      const namespace = podNamespaceOf(nic);
      const isGuest = namespace !== nic.metadata.namespace;
      // Without this, an interface that a tenant wrote would tell it which Pods another namespace has.
      if (whyNotShared(ctx, parseKey(networkKeyOf(nic)), namespace)) return evictGuest(ctx, nic);
      const podKey = refKey({ namespace, name: podName });
      const pod = ctx.get(CachedPod, podKey, (one) => ({
        ...stateOfPod(one),
        asksForNetwork: asksForNetwork(one) && interfaceKeyOf(one) === keyOf(nic),
      }));
      const setName = annotationOf(nic, STATEFUL_SET);
      const setKeys = setName ? [refKey({ namespace, name: setName })] : [];
      const [set] = setKeys.map((key) => ctx.get(StatefulSet, key, specAndDeletionOf));

      const retention = retentionOf(podName, pod, set);
      if (retention === "in use" || (retention === "parked" && annotationOf(nic, POD_UID) === undefined))
        return;
      // One that was restored from a backup has no owner, and its Pod or StatefulSet may be yet to come.
      const awaitedUntil = Date.parse(nic.metadata.creationTimestamp) + gracePeriodMs;
      if (!isGuest && !nic.metadata.ownerReferences && !pod && !set && ctx.now < awaitedUntil)
        return ctx.wakeAt(awaitedUntil);

      await ctx.confirm((read) => [
        read.get(CachedPod, podKey),
        ...setKeys.map((key) => read.get(StatefulSet, key)),
      ]);
      if (retention === "released") await ctx.delete(NetworkInterface, nic);
      else await ctx.update(NetworkInterface, parked(nic));
    },
  });
}

/** The Network is not, or no longer, shared with the namespace of the interface's Pod. */
async function evictGuest(
  ctx: Context<Network | Namespace, NetworkInterface>,
  nic: NetworkInterface,
): Promise<void> {
  await ctx.confirm((read) => isSharedWith(read, networkKeyOf(nic), podNamespaceOf(nic) ?? ""));
  await ctx.delete(NetworkInterface, nic);
}

function parked(nic: NetworkInterface): NetworkInterface {
  const { [POD_UID]: _gone, ...annotations } = nic.metadata.annotations ?? {};
  const ownerReferences = nic.metadata.ownerReferences?.filter(({ kind }) => kind !== CachedPod.name);
  return {
    ...nic,
    metadata: { ...nic.metadata, annotations, ownerReferences },
    spec: { ...nic.spec, nodeRef: undefined },
  };
}
