import { POD_NAMESPACE } from "../../api/annotations.ts";
import type { NetworkPolicy } from "../../api/network-policy.ts";
import type { Labels } from "../../api/object.ts";
import { labelOf, selects } from "../../api/schema/selector.ts";

/** In a shared Network, a policy leaves other namespaces' Pods alone, unless it names that namespace. */
export function targets(
  { networkInterfaceSelector: selector }: NetworkPolicy["spec"],
  namespace: string | undefined,
  labels: Labels | undefined,
): boolean {
  const owner = labelOf(selector.matchLabels, POD_NAMESPACE) ?? namespace;
  return (labelOf(labels, POD_NAMESPACE) ?? owner) === owner && selects(selector, labels);
}
