import { annotationOf, NETWORK } from "../../api/annotations.ts";
import { KubernetesPolicy } from "../../api/kubernetes-policy.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { selects } from "../../api/schema/selector.ts";
import type { Pod } from "../../api/workloads.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Affected, those } from "./change.ts";

/** The policies of both kinds that select any of these Pods. An interface has its Pod's labels. */
export function policiesSelecting(objects: Snapshot, pods: readonly Pod[]): Affected[] {
  const podsIn = (namespace?: string): Pod[] =>
    pods.filter(({ metadata }) => metadata.namespace === namespace);
  return [
    ...those(objects.all(NetworkPolicy), ({ metadata, spec }) =>
      podsIn(metadata.namespace).some(
        (pod) =>
          annotationOf(pod, NETWORK) === spec.networkRef.name &&
          selects(spec.networkInterfaceSelector, pod.metadata.labels),
      ),
    ),
    ...those(objects.all(KubernetesPolicy), ({ metadata, spec }) =>
      podsIn(metadata.namespace).some((pod) => selects(spec.podSelector ?? {}, pod.metadata.labels)),
    ),
  ];
}
