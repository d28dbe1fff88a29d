// What an agent watches. Each kind is narrowed on the API server, to this node or to one Network.

import { ClusterNode } from "../api/builtin.ts";
import { Instance } from "../api/instance.ts";
import { IPAddress } from "../api/ip-address.ts";
import { LoadBalancer } from "../api/load-balancer.ts";
import { LoadBalancerRouting } from "../api/load-balancer-routing.ts";
import { NATTable } from "../api/nat-table.ts";
import { Network } from "../api/network.ts";
import { NetworkID } from "../api/network-id.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { NetworkPolicy } from "../api/network-policy.ts";
import { NetworkPolicyRule } from "../api/network-policy-rule.ts";
import { NodeReport } from "../api/node-report.ts";
import { type Kind, type KubeObject, named } from "../api/object.ts";
import { ServiceRouting } from "../api/service-routing.ts";

/** The objects of this node. */
export interface OwnKinds {
  ClusterNode: Kind<ClusterNode>;
  Interface: Kind<NetworkInterface>;
  Instance: Kind<Instance>;
  Report: Kind<NodeReport>;
}

export function ownKinds(node: string): OwnKinds {
  const scope = { fieldSelector: `spec.nodeRef.name=${node}` };
  return {
    ClusterNode: { ...ClusterNode, scope: named({ name: node }) },
    Interface: { ...NetworkInterface, scope },
    Instance: { ...Instance, scope },
    Report: { ...NodeReport, scope: { fieldSelector: `spec.nodeName=${node}` } },
  };
}

const onDemand = <T extends KubeObject>(kind: Kind<T>): Kind<T> => ({ ...kind, onDemand: true });

/** The objects of a Network, which are watched while it is on this node or is the peer of one that is. */
export const NETWORK_KINDS = {
  Network: onDemand(Network),
  ID: onDemand(NetworkID),
  Interface: onDemand(NetworkInterface),
  Balancer: onDemand(LoadBalancer),
  Routing: onDemand(LoadBalancerRouting),
  Service: onDemand(ServiceRouting),
  Report: onDemand(NodeReport),
  Claim: onDemand(IPAddress),
  Table: onDemand(NATTable),
  Instance: onDemand(Instance),
  Policy: onDemand(NetworkPolicy),
  Shard: onDemand(NetworkPolicyRule),
};
