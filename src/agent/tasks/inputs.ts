// Reads what a router depends on. Conditions and counters are not selected, so they cause no sync.

import { annotationOf, KUBERNETES_POLICY, LISTED_PEERS, POD, POD_UID } from "../../api/annotations.ts";
import type { LoadBalancer } from "../../api/load-balancer.ts";
import { digestOfHashes, hashOfBackend, type LoadBalancerRouting } from "../../api/load-balancer-routing.ts";
import { networkKeyOf } from "../../api/member.ts";
import type { Imposed, Network } from "../../api/network.ts";
import type { NetworkInterface } from "../../api/network-interface.ts";
import type { NetworkPolicy } from "../../api/network-policy.ts";
import type { NodeReport } from "../../api/node-report.ts";
import {
  type KubeObject,
  oldestFirst,
  parseKey,
  refKey,
  siblingKey,
  specOf,
  type WithSpec,
} from "../../api/object.ts";
import { endpointHeldBy } from "../../api/private-endpoint.ts";
import type { Context } from "../../controller/context.ts";
import { index } from "../../kube/collection.ts";
import type { ItemOf, Reader } from "../../kube/reader.ts";
import { Tally } from "../../kube/tally.ts";
import { podOf } from "../../network/guardrails/rules.ts";
import { interfaceNameOf } from "../../network/private-endpoint/plan.ts";
import { getOrCreate, memoize, uniqueBy } from "../../util/collections.ts";
import { hashOf } from "../../util/hash.ts";
import { candidates, candidatesByBalancer, localCandidates } from "../derived/backends.ts";
import { blockRuns, runsByNetwork } from "../derived/blocks.ts";
import { destinations, destinationsByNetwork } from "../derived/destinations.ts";
import { consumerKeysOf, consumersOf, providersOf } from "../derived/endpoints.ts";
import { guardRules } from "../derived/guardrails.ts";
import { routingInterfaces, within } from "../derived/held.ts";
import { overlayNetworkAt, overlayNetworks, peeringsOf } from "../derived/networks.ts";
import { podAddresses, podAddressesOf, podsByNetwork, sandboxOf } from "../derived/pods.ts";
import { listKey, peersByList, peersByNetwork, policyPeers } from "../derived/policy-peers.ts";
import { isClusterAddress, portsByNetwork, servicePorts } from "../derived/services.ts";
import type {
  BalancerInput,
  InterfaceInput,
  NetworkObjects,
  OwnBalancerInput,
  PolicyInput,
  ReportInput,
} from "../desired/objects.ts";
import { BY_NETWORK, claimsByNamespace, NETWORK_KINDS } from "../kinds.ts";
import { sandboxes } from "../pods/sandboxes.ts";
import { blockRequests } from "../views.ts";

export const NETWORK_READS = [
  ...Object.values(NETWORK_KINDS),
  overlayNetworks,
  destinations,
  blockRuns,
  candidates,
  podAddresses,
  policyPeers,
  guardRules,
  servicePorts,
  sandboxes,
  blockRequests,
] as const;

type Readable = ItemOf<typeof NETWORK_READS>;
type Ctx = Context<Readable, never>;

/** Asks for the objects of a Network and its peers, and says whose are in. */
export function watchNetwork(ctx: Ctx, key: string): { isOwnSynced: boolean; arePeersSynced: boolean } {
  const watchShared = (network: string): boolean[] => [
    ctx.watch(BY_NETWORK.ids, network),
    ctx.watch(BY_NETWORK.reports, network),
    ctx.watch(BY_NETWORK.interfaces, network),
    ctx.watch(BY_NETWORK.balancers, network),
    ctx.watch(BY_NETWORK.routings, network),
    ctx.watch(BY_NETWORK.services, network),
  ];
  const own = [
    ...watchShared(key),
    ctx.watch(BY_NETWORK.network, key),
    ctx.watch(BY_NETWORK.tables, key),
    ctx.watch(BY_NETWORK.instances, key),
    ctx.watch(BY_NETWORK.policies, key),
    ctx.watch(claimsByNamespace, parseKey(key).namespace ?? ""),
  ];
  const overlay = overlayNetworkAt(ctx, key);
  const providers = overlay?.endpoints?.flatMap(({ provider }) => provider ?? []) ?? [];
  const peers = [
    ...[...(overlay?.admitted.map((peer) => peer.key) ?? []), ...providers].flatMap(watchShared),
    // A provider needs to know only where its consumers' routers are.
    ...(overlay ? consumerKeysOf(overlay) : []).flatMap((consumer) => [
      ctx.watch(BY_NETWORK.ids, consumer),
      ctx.watch(BY_NETWORK.reports, consumer),
    ]),
  ];
  return { isOwnSynced: own.every(Boolean), arePeersSynced: peers.every(Boolean) };
}

const interfacesByNode = index(
  NETWORK_KINDS.Interface,
  (nic) => nic.spec.nodeRef && within(networkKeyOf(nic), nic.spec.nodeRef.name),
);
const interfacesWithMore = index(NETWORK_KINDS.Interface, (nic) =>
  nic.status.publicIPs || nic.status.prefixes ? networkKeyOf(nic) : undefined,
);
const routingsByBalancer = index(NETWORK_KINDS.Routing, (one) =>
  within(networkKeyOf(one), one.spec.loadBalancerRef.name),
);

/** Reads one Network's objects, again and again, at a cost that follows their changes. */
export class NetworkReader {
  readonly #key: string;
  readonly #node: string;
  readonly #hosts = new Tally({
    index: destinationsByNetwork,
    groupOf: ({ networkId, node }) => `${networkId} ${node}`,
  });
  readonly #peerHashes = new Tally({
    index: peersByNetwork,
    groupOf: () => "",
    weigh: ({ address, lists }) => hashOf(`${address} ${lists.join()}`),
  });

  constructor(key: string, node: string) {
    this.#key = key;
    this.#node = node;
  }

  /** Nothing while the Network is missing, has no ID or is in a cloud. */
  read(read: Reader<Readable>): NetworkObjects | undefined {
    const key = this.#key;
    const network = read.get(NETWORK_KINDS.Network, key, specOf);
    const overlay = overlayNetworkAt(read, key);
    const hosts = new Map<number, Set<string>>();
    for (const place of this.#hosts.read(read, key).keys()) {
      const at = place.indexOf(" ");
      getOrCreate(hosts, Number(place.slice(0, at)), () => new Set()).add(place.slice(at + 1));
    }
    const peersDigest = this.#peerHashes.read(read, key).get("") ?? 0;
    if (!network || network.spec.className !== undefined || !overlay) return undefined;

    const guardrails = read.get(guardRules, key) ?? [];
    const interfaces = [
      ...read.list(interfacesByNode, within(key, this.#node), interfaceOf),
      ...read.list(interfacesWithMore, key, interfaceOf),
    ];
    return {
      networkId: overlay.id,
      network,
      interfaces: uniqueBy(interfaces, ({ metadata }) => metadata.name),
      hosts,
      destinations: read.list(destinationsByNetwork, key),
      blockRuns: read.list(runsByNetwork, key),
      podAddresses: read.list(podsByNetwork, key),
      services: read.list(portsByNetwork, key),
      peersDigest,
      balancers: balancersOf(read, key).map((balancer) => withOwnParts(read, key, balancer)),
      claims: read.list(claimsByNamespace, network.metadata.namespace ?? "", specOf),
      instances: read.list(BY_NETWORK.instances, key, generationOf),
      policies: read.list(BY_NETWORK.policies, key, policyOf),
      imposed: read.get(NETWORK_KINDS.Network, key, imposedOn) ?? {},
      guardrails,
      reports: read.list(BY_NETWORK.reports, key, reportOf),
      peers: peeringsOf(read, overlay).map(({ peer, theirs, ours }) => ({
        key: peer.key,
        networkId: peer.id,
        routing: guardrails.length > 0 ? read.list(routingInterfaces, peer.key, interfaceOf) : [],
        theirs,
        ours,
        balancers: balancersOf(read, peer.key),
      })),
      providers: providersOf(read, overlay).flatMap(([name, { other, slot, balancer: offered }]) => {
        const balancer = balancersOf(read, other.key).find(({ metadata }) => metadata.name === offered);
        const ips = read.get(NETWORK_KINDS.Interface, siblingKey(key, interfaceNameOf(name)), (nic) =>
          endpointHeldBy(nic) === name && networkKeyOf(nic) === key ? (nic.status.ips ?? []) : [],
        );
        return balancer?.spec.type === "Internal" && ips
          ? { name, ips, networkId: other.id, slot, balancer }
          : [];
      }),
      consumers: consumersOf(read, overlay).map(({ other, ...rest }) => ({
        ...rest,
        networkId: other.id,
        nodes: read.list(BY_NETWORK.reports, other.key, nodeOfReport),
      })),
      blockRequests: read.get(blockRequests, key) ?? [],
      membersOf: (list, family) => read.list(peersByList, listKey(key, list, family)),
      podOf: (nic) => read.get(NETWORK_KINDS.Interface, refKey(nic), podOf),
      podIPsOf: (nic) => podAddressesOf(read, nic).map(({ podIP }) => podIP),
      sandboxOf: (nic) => sandboxOf(read, nic),
      isTaken: (ip) => isClusterAddress(read, key, ip),
    };
  }
}

function balancersOf(read: Reader<Readable>, network: string): BalancerInput[] {
  return read
    .list(BY_NETWORK.balancers, network, balancerOf)
    .sort(oldestFirst)
    .map((one) => ({
      ...one,
      candidates: read.list(candidatesByBalancer, within(network, one.metadata.name)),
    }));
}

const hashesOf = memoize(({ spec: { backends } }: LoadBalancerRouting) => ({
  count: backends.length,
  sum: backends.reduce((sum, backend) => sum + hashOfBackend(backend), 0),
}));

function withOwnParts(read: Reader<Readable>, network: string, balancer: BalancerInput): OwnBalancerInput {
  const key = within(network, balancer.metadata.name);
  const shards = read.list(routingsByBalancer, key, hashesOf);
  const total = (part: "count" | "sum"): number => shards.reduce((sum, shard) => sum + shard[part], 0);
  return {
    ...balancer,
    backendsDigest: digestOfHashes(total("count"), total("sum")),
    local: read.list(localCandidates, key),
  };
}

function generationOf<T extends KubeObject & { spec: unknown }>(object: T): WithSpec<T, "generation"> {
  const { apiVersion, kind, spec } = object;
  const { name, namespace, uid, creationTimestamp, generation } = object.metadata;
  return { apiVersion, kind, metadata: { name, namespace, uid, creationTimestamp, generation }, spec };
}

function policyOf(policy: NetworkPolicy): PolicyInput {
  const { metadata, ...rest } = generationOf(policy);
  const original = annotationOf(policy, KUBERNETES_POLICY);
  const annotations = original
    ? { [KUBERNETES_POLICY]: original, [LISTED_PEERS]: annotationOf(policy, LISTED_PEERS) ?? "" }
    : undefined;
  return { ...rest, metadata: { ...metadata, annotations } };
}

const imposedOn = memoize(({ status: { guardrails, limits } }: Network): Imposed => ({ guardrails, limits }));

const interfaceOf = memoize((nic: NetworkInterface): InterfaceInput => {
  const { name, namespace, uid, labels } = nic.metadata;
  const { ips, prefixes, publicIPs, nat } = nic.status;
  const pod = annotationOf(nic, POD);
  const annotations =
    pod === undefined ? undefined : { [POD]: pod, [POD_UID]: annotationOf(nic, POD_UID) ?? "" };
  return {
    metadata: { name, namespace, uid, annotations, labels },
    spec: { nodeRef: nic.spec.nodeRef },
    status: { ips, prefixes, publicIPs, nat },
    idleBlocks: nic.status.attachment?.portBlocks?.flatMap(({ idle = [] }) => idle),
  };
});

function balancerOf(balancer: LoadBalancer): Omit<BalancerInput, "candidates"> {
  const { metadata, ...rest } = generationOf(balancer);
  return {
    ...rest,
    metadata: { ...metadata, labels: balancer.metadata.labels },
    status: { ips: balancer.status.ips },
  };
}

const nodeOfReport = ({ spec }: NodeReport): string => spec.nodeName;

function reportOf({ spec: { nodeName, inForce } }: NodeReport): ReportInput {
  return { node: nodeName, addresses: inForce?.addresses ?? [] };
}
