// Cluster API's Cluster, with the fields that Netloom reads. Those are the same in both versions.

import type { Kind, KubeObject } from "./object.ts";

export const CLUSTER_API_GROUP = "cluster.x-k8s.io";
export const PAUSED = `${CLUSTER_API_GROUP}/paused`;

export interface WorkloadCluster extends KubeObject {
  kind: "Cluster";
  spec?: {
    paused?: boolean;
    infrastructureRef?: { kind?: string };
    clusterNetwork?: { pods?: { cidrBlocks?: string[] } };
  };
}

function inVersion(version: string, supersededBy?: Kind): Kind<WorkloadCluster> {
  const awaits: Kind[] = [];
  const kind = {
    name: "Cluster",
    group: CLUSTER_API_GROUP,
    version,
    plural: "clusters",
    namespaced: true,
    awaits,
    supersededBy,
  } as const;
  awaits.push(kind);
  return kind;
}

export const WorkloadCluster = inVersion("v1beta2");
export const OlderWorkloadCluster = inVersion("v1beta1", WorkloadCluster);
