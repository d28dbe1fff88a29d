import { isForPod } from "../api/annotations.ts";
import { LoadBalancer } from "../api/load-balancer.ts";
import { type Member, networkKeyOf } from "../api/member.ts";
import { NATGateway } from "../api/nat-gateway.ts";
import { Network } from "../api/network.ts";
import { NetworkID } from "../api/network-id.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { type Kind, keyNear, type ObjectRef, parseKey, type Scope } from "../api/object.ts";
import { type ConditionResult, waiting } from "../controller/condition-result.ts";
import { holderKey } from "../controller/ledger/claims.ts";
import { index } from "../kube/collection.ts";
import { type ScopedIndex, scopedIndex } from "../kube/scoped-index.ts";

/** Narrows an uncached list or a watch to one Network. */
export function inNetwork({ namespace, name }: ObjectRef): Scope {
  return { namespace, fieldSelector: `spec.networkRef.name=${name}` };
}

/** For a kind whose CRD makes spec.networkRef.name selectable. */
export function indexByNetwork<T extends Member>(kind: Kind<T>): ScopedIndex<T> {
  return scopedIndex(kind, networkKeyOf, (key) => inNetwork(parseKey(key)));
}

export const interfacesByNetwork = indexByNetwork(NetworkInterface);
export const podInterfacesByNetwork = index(NetworkInterface, (nic) =>
  isForPod(nic) ? networkKeyOf(nic) : undefined,
);
export const balancersByNetwork = indexByNetwork(LoadBalancer);
export const gatewaysByNetwork = indexByNetwork(NATGateway);

export const idsByHolder = index(NetworkID, (claim) => holderKey(claim, Network));

export function networkNotFound(name: string): ConditionResult {
  return waiting("NetworkNotFound", `Network ${name} does not exist in this namespace; create it`);
}

/** By namespace and private address. Several Networks of a namespace may have the same one. */
export const interfacesByAddress = index(NetworkInterface, (nic) =>
  nic.status.ips?.map((ip) => keyNear(nic, ip)),
);
