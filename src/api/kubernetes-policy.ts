import type { Direction } from "./network-policy.ts";
import type { Kind, KubeObject } from "./object.ts";
import type { LabelSelector } from "./schema/selector.ts";
import { minimalMeta } from "./workloads.ts";

export interface KubernetesPeer {
  podSelector?: LabelSelector;
  namespaceSelector?: LabelSelector;
  ipBlock?: { cidr: string; except?: string[] };
}

export interface KubernetesPort {
  protocol?: "TCP" | "UDP" | "SCTP";
  port?: number | string;
  endPort?: number;
}

/** Kubernetes' own NetworkPolicy. */
export interface KubernetesPolicy extends KubeObject {
  kind: "NetworkPolicy";
  spec: {
    podSelector?: LabelSelector;
    /** The API server fills it in. */
    policyTypes?: Direction[];
    ingress?: { from?: KubernetesPeer[]; ports?: KubernetesPort[] }[];
    egress?: { to?: KubernetesPeer[]; ports?: KubernetesPort[] }[];
  };
}
export const KubernetesPolicy: Kind<KubernetesPolicy> = {
  name: "NetworkPolicy",
  group: "networking.k8s.io",
  version: "v1",
  plural: "networkpolicies",
  namespaced: true,
  transform: (policy) => ({
    ...policy,
    metadata: { ...minimalMeta(policy.metadata), generation: policy.metadata.generation },
  }),
};
