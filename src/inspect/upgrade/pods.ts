import { allowsClusterAccess, CLUSTER_ACCESS, NETWORK } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { KubernetesPolicy } from "../../api/kubernetes-policy.ts";
import { joinedPodOf, NetworkInterface } from "../../api/network-interface.ts";
import { parseKey } from "../../api/object.ts";
import { BALANCER_CLASS, type Pod, type Service } from "../../api/workloads.ts";
import { sourceRangesOf } from "../../network/load-balancer/service.ts";
import { guardStatusOf } from "../../workloads/guard.ts";
import { interfaceKeyOf } from "../../workloads/pod-plan.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Affected, affected, type Change, those } from "./change.ts";
import { isOwn, podSources, podsInNetworks, WholeService } from "./workloads.ts";

function hasJoined(objects: Snapshot, pod: Pod): boolean {
  const nic = objects.get(NetworkInterface, parseKey(interfaceKeyOf(pod)));
  return nic !== undefined && joinedPodOf(nic) === pod.metadata.uid;
}

function unguardedPods(objects: Snapshot): Pod[] {
  return podsInNetworks(objects).filter((pod) => pod.status?.phase === "Running" && !guardStatusOf(pod));
}

/** A workload without Pods counts too, since it may have some later. */
function policiesNearNetworks(objects: Snapshot): Affected[] {
  const sources = podSources(objects).filter(({ pods }) => pods.annotations?.[NETWORK] !== undefined);
  const namespaces = new Set(
    [...podsInNetworks(objects), ...sources.map(({ object }) => object)].map((one) => one.metadata.namespace),
  );
  return those(objects.all(KubernetesPolicy), ({ metadata }) => namespaces.has(metadata.namespace));
}

function withoutConsent(objects: Snapshot): Affected[] {
  return podSources(objects)
    .filter(
      ({ pods: { annotations = {} } }) => NETWORK in annotations && annotations[CLUSTER_ACCESS] === "true",
    )
    .filter(
      ({ object }) => !allowsClusterAccess(objects.get(Namespace, { name: object.metadata.namespace ?? "" })),
    )
    .map(({ object }) => affected(object));
}

function balancedServices(objects: Snapshot): Service[] {
  return objects.all(WholeService).filter(({ spec }) => spec.loadBalancerClass === BALANCER_CLASS);
}

export const PODS: readonly Change[] = [
  {
    id: "kubernetes-policies",
    when: "before",
    effect: "Kubernetes' NetworkPolicies were ignored in Networks, and are now enforced there.",
    action: "Check that each allows what the namespace's Pods need, those of Gateways and Runtimes included.",
    find: policiesNearNetworks,
  },
  {
    id: "cluster-access",
    when: "before",
    effect: `New Pods that ask for ${CLUSTER_ACCESS} are rejected unless their namespace allows it.`,
    action: `Label the namespace with ${CLUSTER_ACCESS}=allowed, or remove the annotation.`,
    find: withoutConsent,
  },
  {
    id: "not-joined",
    when: "before",
    effect:
      "The operator now deletes a Pod that runs outside its Network, whatever its PodDisruptionBudget says.",
    action: `Replace the Pod with one that joins, or that has no annotation ${NETWORK}.`,
    find: (objects) => those(unguardedPods(objects), (pod) => !hasJoined(objects, pod)),
  },
  {
    id: "source-ranges",
    when: "before",
    effect:
      "A Service with source ranges was closed, and now opens to them. An old agent would admit every client.",
    action: "Scale its Pods to zero until every agent is upgraded.",
    find: (objects) => those(balancedServices(objects), (service) => sourceRangesOf(service) !== undefined),
  },
  {
    id: "session-affinity",
    when: "before",
    effect:
      "A Service's sessionAffinity had no effect, and now keeps each client's new connections on one Pod.",
    action: "Remove it, unless you want that.",
    find: (objects) => those(balancedServices(objects), ({ spec }) => spec.sessionAffinity === "ClientIP"),
  },
  {
    id: "restart-pods",
    when: "after",
    effect:
      "A running Pod keeps the old rules on its link to the cluster. A new one cannot look up other namespaces' Services.",
    action: "Restart it once every agent is upgraded.",
    find: (objects) =>
      those(unguardedPods(objects), (pod) => !isOwn(pod.metadata) && hasJoined(objects, pod)),
  },
];
