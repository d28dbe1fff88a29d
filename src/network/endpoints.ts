import { IP } from "../api/ip.ts";
import { IPAddress } from "../api/ip-address.ts";
import { LoadBalancer } from "../api/load-balancer.ts";
import { networkKeyOf } from "../api/member.ts";
import { Network } from "../api/network.ts";
import { joinedPodOf, type NetworkInterface } from "../api/network-interface.ts";
import { isTerminating, keyOf, type Labels } from "../api/object.ts";
import { view } from "../kube/view.ts";
import { by } from "../util/collections.ts";
import type { Demand } from "./ipam/demand.ts";
import { balancerDemands } from "./ipam/views.ts";
import { ipOf } from "./public-ip/claims.ts";
import { answerBalancer } from "./public-ip/users.ts";

/**
 * What a selector can pick in a Network, with the addresses that it stands for.
 * Those come from the ledger, so that a lost status takes nothing out of a balancer or a policy.
 */
export interface Endpoint {
  kind: "NetworkInterface" | "LoadBalancer";
  name: string;
  networkKey: string;
  labels: Labels | undefined;
  /** Addresses and routed prefixes, IPv4 first. */
  addresses: string[];
  node?: string;
  /** The UID of the Pod that has joined through it. */
  pod?: string;
  terminating: boolean;
}

export const balancerEndpoints = view(LoadBalancer, {
  name: "balancer endpoints",
  reads: [balancerDemands, IP, IPAddress, Network],
  derive(balancer, read): Endpoint {
    const publicIPs = answerBalancer(read, balancer).flatMap(({ claim }) =>
      claim?.spec.usedBy ? ipOf(claim) : [],
    );
    return endpointOf(balancer, [...publicIPs, ...heldAddresses(read.get(balancerDemands, keyOf(balancer)))]);
  },
});

export function endpointOf(object: NetworkInterface | LoadBalancer, addresses: string[]): Endpoint {
  const isInterface = object.kind === "NetworkInterface";
  const { name, labels } = object.metadata;
  return {
    kind: object.kind,
    name,
    networkKey: networkKeyOf(object),
    labels,
    addresses,
    node: isInterface ? object.spec.nodeRef?.name : undefined,
    pod: isInterface ? joinedPodOf(object) : undefined,
    terminating: isTerminating(object),
  };
}

export function heldAddresses(demand: Demand | undefined): string[] {
  return (demand?.held ?? [])
    .filter(
      ({ state, holder }) => state === "confirmed" || demand?.requester.inStatus.includes(holder.address),
    )
    .sort(by((claim) => claim.range.first))
    .map((claim) => claim.holder.address);
}
