// Pods, and the objects that make them.

import { annotationOf, NETWORK } from "../../api/annotations.ts";
import { type Kind, type KubeObject, type Labels } from "../../api/object.ts";
import { Pod, PROXY_LABEL, RUNTIME_LABEL, Service } from "../../api/workloads.ts";
import { controllerOf } from "../../controller/children.ts";
import { hasEnded } from "../../workloads/pod-plan.ts";
import type { Snapshot } from "../snapshot.ts";

export interface PodMeta {
  labels?: Labels;
  annotations?: Labels;
}

interface Templated {
  template?: { metadata?: PodMeta };
}

interface Workload extends KubeObject {
  spec: Templated & { jobTemplate?: { spec: Templated } };
}

function workload(group: string, name: string): Kind<Workload> {
  return { name, group, version: "v1", plural: `${name.toLowerCase()}s`, namespaced: true };
}

export const WORKLOAD_KINDS = [
  ...["Deployment", "StatefulSet", "DaemonSet"].map((name) => workload("apps", name)),
  ...["Job", "CronJob"].map((name) => workload("batch", name)),
];

/** With all its labels. */
export const WholeService: Kind<Service> = { ...Service, transform: undefined };

/** What a person edits to change Pods. */
export interface PodSource {
  object: KubeObject;
  pods: PodMeta;
}

export const isOwn = ({ labels = {} }: PodMeta): boolean => PROXY_LABEL in labels || RUNTIME_LABEL in labels;

/** A Deployment's ReplicaSets have its name, and then a hash. */
function makerOf(object: KubeObject): string {
  const { kind = "", name = "" } = controllerOf(object) ?? {};
  const { namespace } = object.metadata;
  return kind === "ReplicaSet"
    ? `Deployment ${namespace}/${name.replace(/-[^-]+$/, "")}`
    : `${kind} ${namespace}/${name}`;
}

/**
 * A Pod stands for itself if its controller is of another kind.
 * Those of Gateways and Runtimes are left out, since the operator brings them up to date.
 */
export function podSources(objects: Snapshot): PodSource[] {
  const all = WORKLOAD_KINDS.flatMap((kind) => objects.all(kind));
  const known = new Set(all.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`));
  const isCovered = (object: KubeObject): boolean => known.has(makerOf(object));
  const workloads = all
    .filter((object) => !isCovered(object))
    .map((object) => ({
      object,
      pods: (object.spec.jobTemplate?.spec ?? object.spec).template?.metadata ?? {},
    }));
  const bare = objects.all(Pod).filter((pod) => !isCovered(pod) && !hasEnded(pod));
  return [...workloads, ...bare.map((object) => ({ object, pods: object.metadata }))].filter(
    ({ pods }) => !isOwn(pods),
  );
}

export function podsInNetworks(objects: Snapshot): Pod[] {
  return objects.all(Pod).filter((pod) => annotationOf(pod, NETWORK) !== undefined && !hasEnded(pod));
}
