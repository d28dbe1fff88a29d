import type { Instance } from "../../api/instance.ts";
import type { IPAddress } from "../../api/ip-address.ts";
import type { LoadBalancer } from "../../api/load-balancer.ts";
import type { LoadBalancerRouting } from "../../api/load-balancer-routing.ts";
import type { NATTable } from "../../api/nat-table.ts";
import type { Network } from "../../api/network.ts";
import type { NetworkID } from "../../api/network-id.ts";
import type { NetworkInterface } from "../../api/network-interface.ts";
import type { NetworkPolicy } from "../../api/network-policy.ts";
import type { NetworkPolicyRule } from "../../api/network-policy-rule.ts";
import type { Node } from "../../api/node.ts";
import type { WithMeta, WithSpec } from "../../api/object.ts";
import type { ServiceRouting } from "../../api/service-routing.ts";
import { type NodeState, stateOfNode } from "../../node/state.ts";
import { canonicalAddress } from "../../util/ip/address.ts";
import type { Sandbox } from "../pods/sandboxes.ts";
import type { NodeSettings } from "../settings.ts";
import type { Closed } from "../state.ts";

export interface InterfaceInput extends WithMeta<"name" | "namespace" | "uid" | "labels" | "annotations"> {
  kind: NetworkInterface["kind"];
  spec: Pick<NetworkInterface["spec"], "nodeRef">;
  status: Pick<NetworkInterface["status"], "ips" | "prefixes" | "publicIPs" | "nat"> & {
    attachment?: { node: string; podUID?: string; podIPs?: string[] };
  };
}

export interface BalancerInput extends WithSpec<LoadBalancer, "generation" | "labels"> {
  status: Pick<LoadBalancer["status"], "ips">;
}

export interface ReportInput {
  spec: {
    nodeName: string;
    inForce?: { addresses: string[]; balancers: { uid: string; healthy: string[] }[] };
  };
}

/** The objects of a Network that its peers need too. */
export interface SharedObjects {
  /** Its ledger entry, which has its ID and its admitted peers. */
  id: WithSpec<NetworkID>;
  interfaces: readonly InterfaceInput[];
  balancers: readonly BalancerInput[];
  routings: readonly WithSpec<LoadBalancerRouting>[];
  services: readonly WithSpec<ServiceRouting>[];
  reports: readonly ReportInput[];
}

export interface NetworkObjects extends SharedObjects {
  network: WithSpec<Network>;
  /** The public addresses that the ledger gives to its namespace. */
  claims: readonly WithSpec<IPAddress>[];
  tables: readonly WithSpec<NATTable>[];
  instances: readonly WithSpec<Instance, "generation">[];
  policies: readonly WithSpec<NetworkPolicy, "generation">[];
  shards: readonly WithSpec<NetworkPolicyRule>[];
  peers: readonly SharedObjects[];
}

/** A Node that is part of the overlay. */
export interface Site extends NodeState {
  index: number;
  address: string;
}

export interface Dependencies {
  self: Site;
  sites: ReadonlyMap<string, Site>;
  closed: Closed;
  clusterPrefixes: string[];
  settings: Pick<NodeSettings, "netnsPrefix" | "exportTable">;
  /** What this node's own health checks say. Other nodes' results come from their reports. */
  isHealthy: (balancer: string, backend: string) => boolean;
  /** The Pod that has joined as this interface. */
  sandboxOf?: (nic: string) => Sandbox | undefined;
}

export function sitesOf(nodes: Iterable<Node>): Map<string, Site> {
  const sites = new Map<string, Site>();
  for (const node of nodes) {
    const { address } = node.spec;
    const { index } = node.status;
    if (address && index)
      sites.set(node.metadata.name, { ...stateOfNode(node), index, address: canonicalAddress(address) });
  }
  return sites;
}

export function idOf({ id }: SharedObjects): number {
  return Number(id.metadata.name);
}

/** An interface's addresses and routed prefixes. */
export function rangesHeldBy({ status }: Pick<InterfaceInput, "status">): string[] {
  return [...(status.ips ?? []), ...(status.prefixes ?? [])];
}
