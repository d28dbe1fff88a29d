// Which Network a namespace or a Pod is in.

import { annotationOf, NETWORK, NETWORK_NAMESPACE, POD_NAMESPACE } from "./annotations.ts";
import type { Network } from "./network.ts";
import type { Labels, ObjectRef, WithMeta, WithSpec } from "./object.ts";
import { labelOf, selects } from "./schema/selector.ts";

/** The Network that an administrator has put a namespace into. */
export function networkOfNamespace({
  metadata: { name, labels },
}: WithMeta<"name" | "labels">): Required<ObjectRef> | undefined {
  const network = labelOf(labels, NETWORK);
  return network === undefined
    ? undefined
    : { namespace: labelOf(labels, NETWORK_NAMESPACE) ?? name, name: network };
}

/** The Network that a Pod asks for. Another namespace's must admit the Pod's namespace too. */
export function networkOfPod(pod: WithMeta<"namespace" | "annotations">): ObjectRef | undefined {
  const name = annotationOf(pod, NETWORK);
  return name === undefined
    ? undefined
    : { namespace: annotationOf(pod, NETWORK_NAMESPACE) ?? pod.metadata.namespace, name };
}

/** Another namespace needs both the administrator's label and the consent of the Network's owner. */
export function admits(
  { metadata, spec }: WithSpec<Network>,
  namespace: string,
  labels: Labels | undefined,
): boolean {
  if (namespace === metadata.namespace) return true;
  const selector = spec.sharedWith?.namespaceSelector;
  return (
    selector !== undefined &&
    labelOf(labels, NETWORK_NAMESPACE) === metadata.namespace &&
    selects(selector, labels)
  );
}

/** The namespace of an interface's Pod. That is another than the interface's own in a shared Network. */
export function podNamespaceOf({ metadata }: WithMeta<"namespace" | "labels">): string | undefined {
  return labelOf(metadata.labels, POD_NAMESPACE) ?? metadata.namespace;
}
