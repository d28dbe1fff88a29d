import type { KubeObject, ObjectRef } from "../../api/object.ts";
import type { Snapshot } from "../snapshot.ts";

export interface Affected extends ObjectRef {
  kind: string;
  /** What about it is affected, where the object's name does not say. */
  detail?: string;
}

/** One item of the changelog that can be told from the last release's objects. */
export interface Change {
  id: string;
  /** When to act. */
  when: "before" | "after";
  effect: string;
  action: string;
  find: (objects: Snapshot) => Affected[];
}

export function affected({ apiVersion, kind, metadata }: KubeObject, detail?: string): Affected {
  const isKubernetesPolicy = kind === "NetworkPolicy" && apiVersion.startsWith("networking.k8s.io/");
  const { namespace, name } = metadata;
  return { kind: isKubernetesPolicy ? `Kubernetes ${kind}` : kind, namespace, name, detail };
}

export function those<T extends KubeObject>(objects: readonly T[], test: (object: T) => boolean): Affected[] {
  return objects.filter(test).map((object) => affected(object));
}

/** Those that have any details. */
export function detailed<T extends KubeObject>(
  objects: readonly T[],
  detailsOf: (object: T) => readonly string[],
): Affected[] {
  return objects.flatMap((object) => {
    const details = [...new Set(detailsOf(object))];
    return details.length > 0 ? affected(object, details.join(", ")) : [];
  });
}
