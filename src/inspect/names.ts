// The operator makes objects for Pods, Services and Kubernetes' policies. People know them by those names.

import { annotationOf, KUBERNETES_POLICY, POD } from "../api/annotations.ts";
import { guestServiceOf, LoadBalancer } from "../api/load-balancer.ts";
import { podNamespaceOf } from "../api/membership.ts";
import { isOfKind, type KubeObject, keyOf, type ObjectRef, parseKey, refKey } from "../api/object.ts";
import { conditionOf } from "../api/schema/status.ts";
import { controllerOf } from "../controller/children.ts";

export interface Origin extends ObjectRef {
  kind: "Pod" | "Service" | "Kubernetes NetworkPolicy";
}

/** What the object was made for, unless a person wrote it. */
export function originOf(object: KubeObject): Origin | undefined {
  const [pod, policy] = [annotationOf(object, POD), annotationOf(object, KUBERNETES_POLICY)];
  const owner = controllerOf(object);
  if (object.kind === "NetworkInterface" && pod !== undefined)
    return { kind: "Pod", namespace: podNamespaceOf(object), name: pod };
  if (object.kind === "LoadBalancer" && owner?.kind === "Service")
    return { kind: "Service", namespace: object.metadata.namespace, name: owner.name };
  // Any tenant can name a stranger's Service, and only the status says whether it may.
  const guest =
    isOfKind(LoadBalancer, object) &&
    conditionOf(object, "Programmed")?.reason !== "NotShared" &&
    guestServiceOf(object);
  if (guest) return { kind: "Service", ...guest };
  if (object.kind === "NetworkPolicy" && policy !== undefined)
    return { kind: "Kubernetes NetworkPolicy", ...parseKey(policy) };
  return undefined;
}

export function originKeyOf(object: KubeObject): string | undefined {
  const origin = originOf(object);
  return origin && refKey(origin);
}

/** Its name among the members of a Network, which needs a namespace only if that is not the Network's. */
export function nameWithin(network: ObjectRef, member: ObjectRef & { madeFor?: Origin }): string {
  const { namespace = network.namespace, name } = member.madeFor ?? member;
  return namespace === network.namespace ? name : refKey({ namespace, name });
}

/** With its kind, as in "Pod shop/web-1". */
export function fullNameOf(object: KubeObject): string {
  const origin = originOf(object);
  return origin ? `${origin.kind} ${refKey(origin)}` : `${object.kind} ${keyOf(object)}`;
}

/** For a sentence in which an interface needs no kind. */
export function shortNameOf(nic: KubeObject): string {
  return originOf(nic) ? fullNameOf(nic) : keyOf(nic);
}
