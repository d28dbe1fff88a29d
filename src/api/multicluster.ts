// The kinds of the Multi-Cluster Services API, with the fields that Netloom reads.

import { type Kind, type KubeObject, type Labels, named } from "./object.ts";
import type { Condition } from "./schema/status.ts";
import { minimalMeta, type NamedPort } from "./workloads.ts";

export interface ServiceExport extends KubeObject {
  kind: "ServiceExport";
  spec?: { exportedLabels?: Labels; exportedAnnotations?: Labels };
  status?: { conditions?: Condition[] };
}

export interface ServiceImport extends KubeObject {
  kind: "ServiceImport";
  spec: {
    ports?: (Partial<NamedPort> & { port: number })[];
    ips?: string[];
    ipFamilies?: string[];
    sessionAffinity?: string;
    internalTrafficPolicy?: string;
    trafficDistribution?: string;
  };
  status?: { clusters?: { cluster: string }[]; conditions?: Condition[] };
}

// Every release serves this version, and only recent ones v1beta1.
const common = { group: "multicluster.x-k8s.io", version: "v1alpha1", namespaced: true, optional: true };

export const ServiceExport: Kind<ServiceExport> = {
  ...common,
  name: "ServiceExport",
  plural: "serviceexports",
};
export const ServiceImport: Kind<ServiceImport> = {
  ...common,
  name: "ServiceImport",
  plural: "serviceimports",
};

/** The CRDs without which no controller of exports and imports runs. */
export const MULTICLUSTER_API: readonly Kind[] = [ServiceExport, ServiceImport];

export function portsOfImport({ spec }: Pick<ServiceImport, "spec">): NamedPort[] {
  return (spec.ports ?? []).map((port) => ({ ...port, protocol: port.protocol ?? "TCP" }));
}

export const JOIN_LABEL = "netloom.dev/joined-cluster";
export const KUBECONFIG_ENTRY = "kubeconfig";

/** A Secret that joins another cluster, and gives it its name. */
export interface ClusterSecret extends KubeObject {
  kind: "Secret";
  data?: Partial<Labels>;
}
export const ClusterSecret: Kind<ClusterSecret> = {
  name: "Secret",
  group: "",
  version: "v1",
  plural: "secrets",
  namespaced: true,
  local: true,
  transform: ({ apiVersion, kind, metadata, data }) =>
    metadata.labels?.[JOIN_LABEL] === "true"
      ? { apiVersion, kind, metadata: minimalMeta(metadata), data }
      : undefined,
};

export const AUTHORITY_SECRET = "netloom-cluster-authority";

/** The certificate authority of this cluster's exports, and of the Gateways that import. */
export const AuthoritySecret: Kind<ClusterSecret> = {
  ...ClusterSecret,
  scope: named({ name: AUTHORITY_SECRET }),
  transform: undefined,
};
