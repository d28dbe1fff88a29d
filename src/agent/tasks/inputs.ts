// Reads what a router depends on. Conditions and counters are not selected, so they cause no sync.

import { annotationOf, POD, POD_UID } from "../../api/annotations.ts";
import type { LoadBalancer } from "../../api/load-balancer.ts";
import { Network } from "../../api/network.ts";
import type { NetworkInterface } from "../../api/network-interface.ts";
import type { NetworkPolicy } from "../../api/network-policy.ts";
import type { NetworkPolicyRule } from "../../api/network-policy-rule.ts";
import type { NodeReport } from "../../api/node-report.ts";
import {
  type Kind,
  type KubeObject,
  named,
  oldestFirst,
  parseKey,
  refKey,
  specOf,
  type WithSpec,
} from "../../api/object.ts";
import type { Context } from "../../controller/context.ts";
import { holderKey } from "../../controller/ledger/claims.ts";
import { ALL, everything, index } from "../../kube/collection.ts";
import type { ItemOf } from "../../kube/reader.ts";
import { inNetwork } from "../../network/members.ts";
import { assemble } from "../../network/policy/assemble.ts";
import { onlyAllows } from "../desired/enforcement.ts";
import type {
  BalancerInput,
  InterfaceInput,
  NetworkObjects,
  ReportInput,
  SharedObjects,
} from "../desired/objects.ts";
import { NETWORK_KINDS as KINDS } from "../kinds.ts";

export const NETWORK_READS = Object.values(KINDS);

type Ctx = Context<ItemOf<typeof NETWORK_READS>, never>;

export interface Inputs {
  /** Absent while the Network is missing, has no ID or is in a cloud. */
  objects?: NetworkObjects;
  arePeersSynced: boolean;
  /** The kind that its policies were read by. */
  Policy: Kind<NetworkPolicy>;
}

/** Watches a Network and its peers. Nothing until the first lists of its own objects are in. */
export function readNetwork(ctx: Ctx, key: string, node: string): Inputs | undefined {
  const ref = parseKey(key);
  const shared = watchShared(ctx, key);
  const Own = ctx.watch(KINDS.Network, named(ref));
  const Claim = ctx.watch(KINDS.Claim, { fieldSelector: `spec.claimRef.namespace=${ref.namespace}` });
  const Table = ctx.watch(KINDS.Table, inNetwork(ref));
  const Instance = ctx.watch(KINDS.Instance, inNetwork(ref));
  const Policy = ctx.watch(KINDS.Policy, inNetwork(ref));
  const Shard = ctx.watch(KINDS.Shard, inNetwork(ref));
  if (!(shared && Own && Claim && Table && Instance && Policy && Shard)) return undefined;

  const network = ctx.get(Own, key, (one) => ({ ...specOf(one), id: one.status.id }));
  const policies = ctx.list(everything(Policy), ALL, generationOf);
  const shards = policies.map((policy) => shardsOf(ctx, Shard, policy));
  // Another node's labels reach a policy through its shards, unless the agent must match its peers itself.
  const needsLabels = policies.some((policy, at) => !onlyAllows(assemble(policy, shards[at] ?? [])));
  const select = (nic: NetworkInterface): InterfaceInput =>
    interfaceOf(nic, needsLabels || nic.spec.nodeRef?.name === node);
  const own = network && network.spec.className === undefined && readShared(ctx, shared, select, network.id);
  if (!own) return { arePeersSynced: true, Policy };

  const peers = (own.id.spec.peers ?? []).map((peer) => watchShared(ctx, refKey(peer)));
  const objects = {
    ...own,
    network,
    claims: ctx.list(everything(Claim), ALL, specOf),
    tables: ctx.list(everything(Table), ALL, specOf),
    instances: ctx.list(everything(Instance), ALL, generationOf),
    policies,
    shards: shards.flat(),
    peers: peers.flatMap((peer) => (peer && readShared(ctx, peer, (nic) => interfaceOf(nic, false))) ?? []),
  };
  return { objects, arePeersSynced: peers.every(Boolean), Policy };
}

type SharedKinds = Pick<typeof KINDS, "ID" | "Report" | "Interface" | "Balancer" | "Routing" | "Service">;

function watchShared(ctx: Ctx, key: string): SharedKinds | undefined {
  const ref = parseKey(key);
  const holder = `spec.claimRef.namespace=${ref.namespace},spec.claimRef.name=${ref.name}`;
  const ID = ctx.watch(KINDS.ID, { fieldSelector: holder });
  const Report = ctx.watch(KINDS.Report, { fieldSelector: `spec.network=${key}` });
  const Interface = ctx.watch(KINDS.Interface, inNetwork(ref));
  const Balancer = ctx.watch(KINDS.Balancer, inNetwork(ref));
  const Routing = ctx.watch(KINDS.Routing, inNetwork(ref));
  const Service = ctx.watch(KINDS.Service, { fieldSelector: `spec.network=${key}` });
  return (
    ID &&
    Report &&
    Interface &&
    Balancer &&
    Routing &&
    Service && { ID, Report, Interface, Balancer, Routing, Service }
  );
}

function readShared(
  ctx: Ctx,
  kinds: SharedKinds,
  selectInterface: (nic: NetworkInterface) => InterfaceInput,
  idInStatus?: string,
): SharedObjects | undefined {
  const claims = ctx
    .list(everything(kinds.ID), ALL, specOf)
    .filter((claim) => holderKey(claim, Network))
    .sort(oldestFirst);
  const id = claims.find(({ metadata }) => metadata.name === idInStatus) ?? claims[0];
  return (
    id && {
      id,
      interfaces: ctx.list(everything(kinds.Interface), ALL, selectInterface),
      balancers: ctx.list(everything(kinds.Balancer), ALL, balancerOf).sort(oldestFirst),
      routings: ctx.list(everything(kinds.Routing), ALL, specOf),
      services: ctx.list(everything(kinds.Service), ALL, specOf),
      reports: ctx.list(everything(kinds.Report), ALL, reportOf),
    }
  );
}

const generationKey = ({ spec }: NetworkPolicyRule): string => `${spec.policyRef.uid} ${spec.generation}`;
const firstShardKey = (shard: NetworkPolicyRule): string | undefined =>
  shard.spec.shard === 0 ? generationKey(shard) : undefined;

/** Shard 0 is written last, so the others cause no sync before it is there. */
function shardsOf(
  ctx: Ctx,
  Shard: Kind<NetworkPolicyRule>,
  { metadata }: WithSpec<NetworkPolicy, "generation">,
): WithSpec<NetworkPolicyRule>[] {
  const key = `${metadata.uid} ${metadata.generation}`;
  return ctx.count(index(Shard, firstShardKey), key) > 0
    ? ctx.list(index(Shard, generationKey), key, specOf)
    : [];
}

function generationOf<T extends KubeObject & { spec: unknown }>(object: T): WithSpec<T, "generation"> {
  const { metadata, ...rest } = specOf(object);
  return { ...rest, metadata: { ...metadata, generation: object.metadata.generation } };
}

function interfaceOf(nic: NetworkInterface, withLabels: boolean): InterfaceInput {
  const { name, namespace, uid, labels } = nic.metadata;
  const { ips, prefixes, publicIPs, nat } = nic.status;
  const { node = "", podUID, podIPs } = nic.status.attachment ?? {};
  const attachment = podUID === undefined ? undefined : { node, podUID, podIPs };
  const pod = annotationOf(nic, POD);
  const annotations =
    pod === undefined ? undefined : { [POD]: pod, [POD_UID]: annotationOf(nic, POD_UID) ?? "" };
  return {
    kind: nic.kind,
    metadata: { name, namespace, uid, annotations, labels: withLabels ? labels : undefined },
    spec: { nodeRef: nic.spec.nodeRef },
    status: { ips, prefixes, publicIPs, nat, attachment },
  };
}

function balancerOf(balancer: LoadBalancer): BalancerInput {
  const { metadata, ...rest } = generationOf(balancer);
  return {
    ...rest,
    metadata: { ...metadata, labels: balancer.metadata.labels },
    status: { ips: balancer.status.ips },
  };
}

function reportOf({ spec: { nodeName, inForce } }: NodeReport): ReportInput {
  const balancers = inForce?.balancers.flatMap(({ uid, healthy }) =>
    healthy.length > 0 ? { uid, healthy } : [],
  );
  return { spec: { nodeName, inForce: { addresses: inForce?.addresses ?? [], balancers: balancers ?? [] } } };
}
