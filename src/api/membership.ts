// Which Network a namespace or a Pod is in.

import { annotationOf, GUEST, NETWORK, NETWORK_NAMESPACE, POD_NAMESPACE } from "./annotations.ts";
import type { Network } from "./network.ts";
import { type Labels, type ObjectRef, refKey, type WithMeta, type WithSpec } from "./object.ts";
import { type LabelSelector, labelOf, selects } from "./schema/selector.ts";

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
  const labelled = networkOfNamespace({ metadata: { name: namespace, labels } });
  const isLabelled = labelled !== undefined && refKey(labelled) === refKey(metadata);
  return isLabelled && selector !== undefined && selects(selector, labels);
}

/** The namespace of an interface's Pod. That is another than the interface's own in a shared Network. */
export function podNamespaceOf({ metadata }: WithMeta<"namespace" | "labels">): string | undefined {
  return labelOf(metadata.labels, POD_NAMESPACE) ?? metadata.namespace;
}

/** A guest chooses its own labels, so a selector of the Network's owner sees it only if it asks about the Pod's namespace. */
export function selectsInterface(selector: LabelSelector | undefined, labels: Labels | undefined): boolean {
  if (!selects(selector, labels)) return false;
  const { matchLabels, matchExpressions } = selector ?? {};
  return (
    labelOf(labels, GUEST) === undefined ||
    labelOf(matchLabels, POD_NAMESPACE) !== undefined ||
    (matchExpressions?.some(({ key }) => key === POD_NAMESPACE) ?? false)
  );
}
