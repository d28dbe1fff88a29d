import { z } from "zod";
import { apiVersionOf, type KubeObject, type Labels } from "../../api/object.ts";
import { hasStatus } from "../../api/schema/status.ts";
import { listSome } from "../../util/text.ts";
import type { Manifest } from "../manifests/check.ts";
import { titleOf } from "../readiness.ts";
import type { World } from "./world.ts";

/** Later than any object's, so that what exists wins where age decides. */
export const NOT_YET = "9999-01-01T00:00:00Z";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const labelled = z.object({ metadata: z.object({ labels: z.record(z.string(), z.unknown()) }) });

/** A manifest replaces its object's spec. What the object holds, it keeps. */
export function layOver({ snapshot, planned, notes }: World, manifests: readonly Manifest[]): void {
  for (const { kind, metadata, spec } of manifests) {
    const live = snapshot.get(kind, metadata);
    const { name, namespace, labels = {} } = metadata;
    const kept = live && !planned.has(titleOf(live)) ? labelsKept(live, labels) : {};
    const object = {
      apiVersion: apiVersionOf(kind),
      kind: kind.name,
      metadata: {
        uid: "",
        resourceVersion: "",
        creationTimestamp: NOT_YET,
        ...live?.metadata,
        name,
        namespace,
        labels: { ...kept, ...labels },
      },
      spec,
      status: live && hasStatus(live) ? live.status : { observedGeneration: -1 },
    };
    snapshot.put(kind, object);
    planned.add(titleOf(object));
    const keys = Object.keys(kept);
    if (keys.length > 0)
      notes.add(`${titleOf(object)} is taken to keep labels that its file lacks: ${listSome(keys)}`);
  }
}

/** `kubectl apply` removes only the labels that an earlier apply has set. */
function labelsKept({ metadata }: KubeObject, written: Labels): Labels {
  const applied = { ...labelsIn(metadata.annotations?.[LAST_APPLIED]), ...written };
  return Object.fromEntries(
    Object.entries(metadata.labels ?? {}).filter(([key]) => !Object.hasOwn(applied, key)),
  );
}

function labelsIn(json = ""): object {
  try {
    return labelled.parse(JSON.parse(json)).metadata.labels;
  } catch {
    return {};
  }
}
