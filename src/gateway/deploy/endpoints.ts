// Where a backend is, as seen from a Gateway's Network. Every address comes from the status of an interface or
// balancer of the backend's own namespace, here or in a joined cluster. An EndpointSlice only chooses among those.

import { LoadBalancer } from "../../api/load-balancer.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { keyNear, keyOf, refKey } from "../../api/object.ts";
import { EndpointSlice, Service } from "../../api/workloads.ts";
import { familyOfText, formatAddress, parseAddress, tryParseAddress } from "../../ip/address.ts";
import { has } from "../../ip/intervals.ts";
import { covered } from "../../ip/prefix.ts";
import { index } from "../../kube/collection.ts";
import type { ItemOf, Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { interfacesByPod, servingState, slicesByService } from "../../load-balancer/service.ts";
import { EXPORTER_READS, exportersOf } from "../../multicluster/publications.ts";
import { gatewaysByNetwork, interfacesByAddress, networkKeyOf } from "../../network/members.ts";
import { peeringLinks } from "../../peering/links.ts";
import { by, nonEmpty, unique } from "../../util/collections.ts";
import type { Backend } from "../translate/backends.ts";
import { boundRoutes } from "../translate/routes.ts";
import { endpointAt } from "../wire.ts";

interface Member {
  /** Absent if it is in none. */
  network?: string;
  ips: string[];
  isDraining?: boolean;
  /** It is reached through NAT. */
  isPublic?: boolean;
}

const routesByBackend = index(boundRoutes, ({ backends }) =>
  unique(backends.map(({ kind, key }) => `${kind} ${key}`)),
);
const placeOf = ({ spec, status }: NetworkInterface): unknown => [spec.networkRef, status.ips];
const familyOf = ({ spec }: NATGateway): string => spec.ipFamily;

type Endpoint = NonNullable<EndpointSlice["endpoints"]>[number];

/** The endpoints that can take requests, of the Services that some route names. */
const serviceMembers = view(Service, {
  name: "members of routed Services",
  reads: [boundRoutes, EndpointSlice, NetworkInterface],
  derive(service, read): (Member & Pick<EndpointSlice, "ports">)[] | undefined {
    if (read.count(routesByBackend, `${service.kind} ${keyOf(service)}`) === 0) return undefined;
    const slices = read.list(slicesByService, keyOf(service)).sort(by(keyOf));
    return slices.flatMap(({ ports, endpoints }) =>
      (endpoints ?? []).flatMap((endpoint) => {
        const state = servingState(endpoint);
        return state
          ? membersBehind(read, service, endpoint).map((member) => ({ ...member, ...state, ports }))
          : [];
      }),
    );
  },
});

/** A Pod's interface, or without a Pod, those of the namespace that have the address. */
function membersBehind(read: Reader<NetworkInterface>, service: Service, endpoint: Endpoint): Member[] {
  const address = tryParseAddress(endpoint.addresses?.[0] ?? "");
  const interfaces =
    address === undefined
      ? read.list(interfacesByPod, keyNear(service, endpoint.targetRef?.uid ?? ""), placeOf)
      : read.list(interfacesByAddress, keyNear(service, formatAddress(address)), placeOf);
  const members = interfaces.sort(by(keyOf)).map((nic) => ({
    network: networkKeyOf(nic),
    ips: address === undefined ? (nic.status.ips ?? []) : [formatAddress(address)],
  }));
  return nonEmpty(members) ?? [{ ips: [] }];
}

export const ENDPOINT_READS = [
  serviceMembers,
  LoadBalancer,
  Network,
  NATGateway,
  peeringLinks,
  ...EXPORTER_READS,
] as const;
type Read = Reader<ItemOf<typeof ENDPOINT_READS>>;

export interface Whereabouts {
  endpoints: string[];
  /** It has endpoints, and none of them is within reach. */
  isOutOfReach: boolean;
}

/** Finds backends from one Network. Draining endpoints count only where there are no others. */
export function locator(read: Read, network: string): (backend: Backend) => Whereabouts {
  const prefixes = read.get(Network, network, ({ spec }) => [spec.prefixes])?.spec.prefixes ?? [];
  const families = new Set(prefixes.map(familyOfText));
  const links = (read.get(peeringLinks, network) ?? []).filter(({ state }) => state === "ready");
  const exposed = new Map(links.map((link) => [refKey(link.peer), covered(link.prefixes)]));
  const leadsOut = (ip: string): boolean =>
    ![covered(prefixes), ...exposed.values()].some((inside) => has(inside, parseAddress(ip))) &&
    read.list(gatewaysByNetwork, network, familyOf).some((one) => familyOf(one) === familyOfText(ip));
  const canDial = ({ network: home = "", isPublic }: Member, ip: string): boolean =>
    (families.size === 0 || families.has(familyOfText(ip))) &&
    (isPublic ? leadsOut(ip) : home === network || has(exposed.get(home) ?? [], parseAddress(ip)));

  return (backend) => {
    const members = membersOf(read, backend);
    const reached = members.flatMap((member) => {
      const [ip] = member.ips.filter((one) => canDial(member, one)).sort(by(familyOfText));
      return ip === undefined ? [] : { ...member, endpoint: endpointAt(ip, member.port) };
    });
    const chosen = nonEmpty(reached.filter(({ isDraining }) => !isDraining)) ?? reached;
    return {
      endpoints: unique(chosen.map(({ endpoint }) => endpoint)).sort(),
      isOutOfReach: reached.length === 0 && members.some(({ isDraining }) => !isDraining),
    };
  };
}

function membersOf(read: Read, { kind, key, port, portName }: Backend): (Member & { port: number })[] {
  if (kind === "ServiceImport") {
    return exportersOf(read, key)
      .filter(({ ready, ports }) => ready && ports.some((one) => one.protocol === "TCP" && one.port === port))
      .map(({ ips }) => ({ ips, port, isPublic: true }));
  }
  if (kind === "LoadBalancer") {
    const balancer = read.get(LoadBalancer, key, ({ spec, status }) => [spec.networkRef, status.ips]);
    const ips = nonEmpty((balancer?.status.ips ?? []).map(({ ip }) => ip));
    return balancer && ips ? [{ network: networkKeyOf(balancer), ips, port }] : [];
  }
  return (read.get(serviceMembers, key) ?? []).flatMap(({ ports, ...member }) => {
    const target = ports?.find(({ name = "", protocol }) => name === portName && protocol === "TCP")?.port;
    return target ? { ...member, port: target } : [];
  });
}
