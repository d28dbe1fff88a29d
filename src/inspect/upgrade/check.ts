// Which objects of a cluster that runs the last release an upgrade will affect. The changelog has the same items.

import { AddressBlock } from "../../api/address-block.ts";
import { AuthPolicy } from "../../api/auth-policy.ts";
import { ClusterNode, Namespace } from "../../api/builtin.ts";
import { CalicoConfig } from "../../api/calico-config.ts";
import { ClusterNetworkPolicy } from "../../api/cluster-network-policy.ts";
import { BackendTLSPolicy, Gateway, GatewayClass, ListenerSet, ROUTE_KINDS } from "../../api/gateway-api.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { IPPool } from "../../api/ip-pool.ts";
import { KubernetesPolicy } from "../../api/kubernetes-policy.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { MULTICLUSTER_API } from "../../api/multicluster.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { Network } from "../../api/network.ts";
import { NetworkClass } from "../../api/network-class.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { Node } from "../../api/node.ts";
import { type Kind, refKey } from "../../api/object.ts";
import { Package } from "../../api/package.ts";
import { RateLimitPolicy } from "../../api/rate-limit-policy.ts";
import { Runtime } from "../../api/runtime.ts";
import { Pod } from "../../api/workloads.ts";
import { by } from "../../util/collections.ts";
import { counted } from "../../util/text.ts";
import { type Line, styled } from "../output.ts";
import type { ClusterReader } from "../reader.ts";
import type { Snapshot } from "../snapshot.ts";
import { ADDONS } from "./addons.ts";
import { AWS } from "./aws.ts";
import type { Affected, Change } from "./change.ts";
import { CLUSTERS } from "./clusters.ts";
import { EVERYONE } from "./everyone.ts";
import { GATEWAYS } from "./gateways.ts";
import { PODS } from "./pods.ts";
import { WholeService, WORKLOAD_KINDS } from "./workloads.ts";

export const CHANGES = [...EVERYONE, ...PODS, ...GATEWAYS, ...CLUSTERS, ...AWS, ...ADDONS];

/** Only kinds that the last release has. */
export const REQUIRED_READS: readonly Kind[] = [
  Network,
  NetworkInterface,
  NetworkPolicy,
  NATGateway,
  LoadBalancer,
  NetworkClass,
  Node,
  IPPool,
  IPAddress,
  AddressBlock,
  AuthPolicy,
  RateLimitPolicy,
  Namespace,
  ClusterNode,
  Pod,
  WholeService,
  KubernetesPolicy,
  ...WORKLOAD_KINDS,
];
export const OPTIONAL_READS: readonly Kind[] = [
  GatewayClass,
  Gateway,
  ListenerSet,
  BackendTLSPolicy,
  ...ROUTE_KINDS,
  ...MULTICLUSTER_API,
  ClusterNetworkPolicy,
  Runtime,
  Package,
  CalicoConfig,
];

export interface UpgradeReport {
  /** Only those that affect an object. */
  changes: (Omit<Change, "find"> & { objects: Affected[] })[];
}

export async function readCluster(reader: ClusterReader): Promise<Snapshot> {
  const objects = await reader.read(REQUIRED_READS);
  await reader.readIfInstalled(OPTIONAL_READS, objects);
  return objects;
}

export function checkUpgrade(objects: Snapshot, namespace?: string): UpgradeReport {
  const isWanted = (one: Affected): boolean =>
    namespace === undefined || (one.kind === Namespace.name ? one.name : one.namespace) === namespace;
  const changes = CHANGES.map(({ find, ...change }) => ({
    ...change,
    objects: find(objects)
      .filter(isWanted)
      .sort(by<Affected>(({ kind }) => kind, refKey)),
  }));
  return {
    changes: changes.filter((one) => one.objects.length > 0).sort(by(({ when }) => when === "after")),
  };
}

export function upgradeLines({ changes }: UpgradeReport): Line[] {
  const outcome =
    changes.length === 0
      ? styled("green", "No object is affected.")
      : styled("yellow", `Objects are affected by ${counted(changes.length, "change")}.`);
  return [
    ...changes.flatMap(({ id, when, effect, action, objects }): Line[] => [
      [styled("bold", id), ": ", effect],
      ...objects.map((one) => [`  ${one.kind} ${refKey(one)}  `, styled("dim", one.detail ?? "")]),
      [styled("yellow", when === "before" ? "  Before you upgrade: " : "  After you upgrade: "), action],
      [],
    ]),
    [outcome, " The changelog also has steps that no object shows."],
  ];
}
