import { Namespace } from "../../api/builtin.ts";
import {
  GATEWAY_GROUP,
  Gateway,
  ListenerSet,
  type NamespaceChoice,
  type ObjectReference,
} from "../../api/gateway-api.ts";
import { identityOf, keyOf, type Named, oldestFirst, refKey } from "../../api/object.ts";
import { selects } from "../../api/schema/selector.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { labelsOf } from "../../network/tenant-limits.ts";
import { digest } from "../../util/hash.ts";
import { type ListenerPlan, type ListenerTerms, planListeners } from "./listeners.ts";

/** The key of what a parentRef names, if that is of this kind. */
export function parentKey(child: Named, reference: ObjectReference, wanted: string): string | undefined {
  const {
    group = GATEWAY_GROUP,
    kind = Gateway.name,
    namespace = child.metadata.namespace,
    name,
  } = reference;
  return group === GATEWAY_GROUP && kind === wanted ? refKey({ namespace, name }) : undefined;
}

export const gatewayOf = (set: ListenerSet): string | undefined =>
  parentKey(set, set.spec.parentRef, Gateway.name);
const setsByGateway = index(ListenerSet, gatewayOf);

/** Proxies report those of the generations that they have. */
export const stampOf = ({ metadata }: ListenerSet): string => digest(metadata.uid, metadata.generation);
const termsOf = (set: ListenerSet) => ({ ...identityOf(set), spec: set.spec, stamp: stampOf(set) });

/** Whether an object of one namespace admits those of another. */
export function admitsNamespace(
  read: Reader<Namespace>,
  { from, selector }: NamespaceChoice,
  own: string | undefined,
  other = "",
): boolean {
  if (from === "Same") return other === own;
  if (from !== "Selector" || !selector) return from === "All";
  return selects(selector, read.get(Namespace, other, labelsOf));
}

/** A Gateway's own listeners, then those of the ListenerSets that it allows, oldest first. */
export function mergeListeners(
  read: Reader<ListenerSet | Namespace>,
  gateway: Gateway,
  terms: ListenerTerms,
): { listeners: ListenerPlan[]; sets: { key: string; stamp: string }[] } {
  const choice = gateway.spec.allowedListeners?.namespaces ?? {};
  const ifAllowed = (set: Named): boolean =>
    admitsNamespace(read, choice, gateway.metadata.namespace, set.metadata.namespace);
  const sets = (choice.from ?? "None") === "None" ? [] : read.list(setsByGateway, keyOf(gateway), termsOf);
  const allowed = sets.filter(ifAllowed).sort(oldestFirst);
  const listeners = planListeners(gateway, terms);
  for (const set of allowed) listeners.push(...planListeners(set, terms, listeners));
  return { listeners, sets: allowed.map((set) => ({ key: keyOf(set), stamp: set.stamp })) };
}
