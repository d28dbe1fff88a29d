import type { NetworkClass } from "./network-class.ts";
import type { Kind } from "./object.ts";
import { minimalMeta, Pod, READINESS_GATE } from "./workloads.ts";

export const CONTAINERS_READY = "ContainersReady";

export const hasPodVPC = ({ spec }: NetworkClass): boolean => spec.lattice?.podVPC !== undefined;

export function hasGate({ spec }: Pod): boolean {
  return spec.readinessGates?.some(({ conditionType }) => conditionType === READINESS_GATE) ?? false;
}

/** The Pods outside Netloom's Networks, which Lattice reaches at their addresses in the cluster. */
export const TargetPod: Kind<Pod> = {
  ...Pod,
  transform(pod) {
    const { apiVersion, kind, metadata, spec, status = {} } = pod;
    const identity = minimalMeta(metadata);
    if (identity.annotations) return undefined;
    const [{ hostNetwork, readinessGates }, { phase, podIPs }] = [spec, status];
    if (!hasGate(pod))
      return { apiVersion, kind, metadata: identity, spec: { hostNetwork }, status: { phase, podIPs } };
    return {
      apiVersion,
      kind,
      metadata: { ...identity, labels: metadata.labels },
      spec: { hostNetwork, readinessGates },
      status: { phase, podIPs, conditions: status.conditions },
    };
  },
};
