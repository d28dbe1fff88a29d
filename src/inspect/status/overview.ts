// What `netloom status` knows. It is also the form of its JSON.

import { AddressBlock } from "../../api/address-block.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { IPPool } from "../../api/ip-pool.ts";
import { KINDS, OPTIONAL_KINDS } from "../../api/kinds.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { LoadBalancerRouting } from "../../api/load-balancer-routing.ts";
import { type Member, networkKeyOf } from "../../api/member.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../api/nat-gateway-autoscaler.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { Node, ZONE_LABEL } from "../../api/node.ts";
import { type Kind, type KubeObject, keyNear, keyOf, refKey } from "../../api/object.ts";
import { RetainedIP } from "../../api/retained-ip.ts";
import { type CommonStatus, conditionOf, hasStatus } from "../../api/schema/status.ts";
import { ServiceRouting } from "../../api/service-routing.ts";
import { strandedIn } from "../../network/ipam/stranded.ts";
import { peerOf } from "../../network/peering/link.ts";
import { PODS_CAN_JOIN } from "../../node/pods.ts";
import { by, groupBy } from "../../util/collections.ts";
import { selectedBy } from "../backends.ts";
import { type Origin, originOf } from "../names.ts";
import type { ClusterReader } from "../reader.ts";
import { type Cause, type NotReady, whyNotReady } from "../readiness.ts";
import { type RetainedAddress, retainedIn } from "../retained.ts";
import { servicesIn } from "../services.ts";
import type { Objects } from "../snapshot.ts";
import { poolUsage, rangeUsage } from "../usage.ts";
import { type LabelledNamespace, readMembership } from "./namespaces.ts";

export type Overview = ReturnType<typeof overviewOf> & {
  retainedIPs: RetainedAddress[];
  namespaces: LabelledNamespace[];
  /** The kinds that the caller may not read. */
  hidden: string[];
};
export type NetworkOverview = Overview["networks"][number];

const WITH_STATUS = KINDS.filter(({ status }) => status);

export async function readOverview(reader: ClusterReader, namespace: string | undefined): Promise<Overview> {
  const snapshot = await reader.read(
    [...WITH_STATUS.filter((kind) => kind.namespaced && !OPTIONAL_KINDS.includes(kind)), AddressBlock],
    namespace,
  );
  await reader.readIfOffered(OPTIONAL_KINDS, namespace, snapshot);
  if (snapshot.all(LoadBalancer).some(({ spec }) => spec.serviceRef))
    await reader.read([LoadBalancerRouting], namespace, snapshot);
  const hidden: string[] = [];
  for (const kind of [IPAddress, IPPool, Node]) {
    // Without the claims, a pool would look empty.
    const isUseless = kind === IPPool && hidden.length > 0;
    if (isUseless || !(await reader.readIfAllowed([kind], undefined, snapshot))) hidden.push(kind.name);
  }
  if (hidden.includes(IPAddress.name)) await reader.readIfOffered([RetainedIP], namespace, snapshot);
  await reader.readIfOffered([ServiceRouting], namespace, snapshot);
  const membership = await readMembership(reader, namespace, snapshot);
  const overview = overviewOf(snapshot);
  return {
    ...overview,
    notReady: [...overview.notReady, ...membership.problems],
    retainedIPs: retainedIn(snapshot, namespace),
    namespaces: membership.namespaces,
    hidden: [...hidden, ...membership.hidden],
  };
}

function summary(object: KubeObject & { status: CommonStatus }): {
  name: string;
  ready: boolean;
  madeFor?: Origin;
} {
  return { name: object.metadata.name, ready: !whyNotReady(object), madeFor: originOf(object) };
}

function overviewOf(objects: Objects) {
  return {
    pools: poolUsage(objects),
    nodes: objects.all(Node).map((node) => ({
      ...summary(node),
      zone: node.metadata.labels?.[ZONE_LABEL],
      unschedulable: node.spec.unschedulable,
      drain: node.spec.drain,
      podsCanJoin: podsOn(node),
    })),
    networks: networksOf(objects),
    unusedIPs: objects
      .all(IP)
      .flatMap(({ metadata: { namespace, name }, status }) =>
        status.ip && !status.usedBy ? { namespace, name, ip: status.ip } : [],
      ),
    notReady: WITH_STATUS.flatMap((kind) => objects.all(kind).filter(hasStatus)).flatMap(problemsOf),
  };
}

function podsOn(node: Node): { status: boolean; reason: string; message: string } | undefined {
  const found = conditionOf(node, PODS_CAN_JOIN);
  return found && { status: found.status === "True", reason: found.reason, message: found.message };
}

function networksOf(objects: Objects) {
  const byNetwork = <T extends Member>(kind: Kind<T>): ((network: Network) => T[]) => {
    const groups = groupBy(objects.all(kind), networkKeyOf);
    return (network) => groups.get(keyOf(network)) ?? [];
  };
  const interfacesIn = byNetwork(NetworkInterface);
  const blocksIn = byNetwork(AddressBlock);
  const gatewaysIn = byNetwork(NATGateway);
  const balancersIn = byNetwork(LoadBalancer);
  const routingsIn = byNetwork(LoadBalancerRouting);
  const policiesIn = byNetwork(NetworkPolicy);
  const services = groupBy(servicesIn(objects), ({ network }) => network);
  const ranges = groupBy(rangeUsage(objects), ({ namespace, network }) =>
    refKey({ namespace, name: network }),
  );
  const scalers = groupBy(objects.all(NATGatewayAutoscaler), (one) =>
    keyNear(one, one.spec.natGatewayRef.name),
  );

  return objects.all(Network).map((network) => ({
    namespace: network.metadata.namespace,
    ...summary(network),
    id: network.status.id,
    prefixes: network.spec.prefixes ?? [],
    ranges: (ranges.get(keyOf(network)) ?? []).map(({ subnet, family, used, capacity }) => ({
      subnet,
      family,
      used,
      capacity,
    })),
    overlapsCluster: overlapOf(network),
    stranded: strandedIn(network, blocksIn(network)).map(({ address }) => address),
    peerings: (network.spec.peerings ?? []).map((peering) => ({
      name: peering.name,
      network: refKey(peerOf(network, peering)),
      state: network.status.peerings?.find(({ name }) => name === peering.name)?.state ?? "Pending",
    })),
    gateways: gatewaysIn(network).map((gateway) => gatewayOf(gateway, scalers.get(keyOf(gateway)) ?? [])),
    balancers: balancersIn(network).map((balancer) =>
      balancerOf(balancer, interfacesIn(network), routingsIn(network)),
    ),
    services: (services.get(keyOf(network)) ?? [])
      .toSorted(by(refKey))
      .map(({ namespace, name, ips, ports, endpoints }) => ({
        namespace,
        name,
        clusterIPs: ips,
        ports,
        endpoints: endpoints.length,
      })),
    policies: policiesIn(network).map((policy) => ({
      ...summary(policy),
      targets: policy.status.targets ?? 0,
    })),
    interfaces: interfacesIn(network).map(interfaceOf),
  }));
}

function overlapOf(network: Network): string | undefined {
  const found = conditionOf(network, "OverlapsCluster");
  return found?.status === "True" ? found.message : undefined;
}

function gatewayOf(gateway: NATGateway, scalers: readonly NATGatewayAutoscaler[]) {
  const { ips = [], requested = 0, served = 0, capacity = 0 } = gateway.status;
  const scaler = scalers.find(({ status }) => status.desiredPublicIPs !== undefined);
  const autoscaler = scaler && {
    ...summary(scaler),
    min: scaler.spec.minPublicIPs,
    max: scaler.spec.maxPublicIPs,
  };
  return {
    ...summary(gateway),
    ips: ips.map(({ ip, state }) => ({ ip, state })),
    requested,
    served,
    capacity,
    autoscaler,
  };
}

function balancerOf(
  balancer: LoadBalancer,
  interfaces: readonly NetworkInterface[],
  routings: readonly LoadBalancerRouting[],
) {
  const { spec, status } = balancer;
  return {
    ...summary(balancer),
    type: spec.type,
    ips: status.ips?.map(({ ip }) => ip) ?? [],
    ports: spec.ports,
    backends: status.backends ?? { total: 0, ready: 0 },
    selected: selectedBy(balancer, interfaces, routings).map(({ name }) => name),
  };
}

function interfaceOf(nic: NetworkInterface) {
  const { ips = [], prefixes = [], publicIPs = [], nat = [] } = nic.status;
  return {
    ...summary(nic),
    node: nic.spec.nodeRef?.name,
    ips,
    podIPs: nic.status.attachment?.podIPs,
    prefixes,
    publicIPs: publicIPs.map(({ ip }) => ip),
    nat,
  };
}

function problemsOf(
  object: KubeObject & { status: CommonStatus & Pick<Network["status"], "peerings"> },
): NotReady[] {
  const { namespace, name } = object.metadata;
  // A peering does not count towards its Network's Ready, but people look for it here.
  const peerings = (object.status.peerings ?? [])
    .filter(({ state }) => state !== "Ready")
    .map(
      (one): Cause => ({
        reason: `Peering${one.state}`,
        message: `${one.name}: ${one.message}`,
        stalled: one.state === "Error",
      }),
    );
  return [whyNotReady(object) ?? [], peerings]
    .flat()
    .map((cause) => ({ kind: object.kind, namespace, name, madeFor: originOf(object), ...cause }));
}
