// Where a backend is, as seen from a Gateway's Network. Every address comes from the status of an interface or
// balancer of the backend's own namespace or of its Pods, here or in a joined cluster. An EndpointSlice only chooses among those.

import { Namespace } from "../../api/builtin.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { networkKeyOf } from "../../api/member.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { keyOf, refKey } from "../../api/object.ts";
import { EndpointSlice, Service } from "../../api/workloads.ts";
import type { ItemOf, Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { gatewaysByNetwork } from "../../network/members.ts";
import { peeringLinks } from "../../network/peering/links.ts";
import { nonEmpty, unique } from "../../util/collections.ts";
import { familyOfText, parseAddress } from "../../util/ip/address.ts";
import { has } from "../../util/ip/intervals.ts";
import { covered } from "../../util/ip/prefix.ts";
import { labelledNetworkOf } from "../../workloads/members.ts";
import { EXPORTER_READS, exportersOf } from "../multicluster/publications.ts";
import { type Backend, protocolOf } from "../translate/backends.ts";
import { BOUND_ROUTES, indexRoutes } from "../translate/routes.ts";
import { endpointsOf, type Member, membersOfService, onPort } from "./members.ts";

export const routesByBackend = indexRoutes(({ backends }) =>
  unique(backends.map(({ kind, key }) => `${kind} ${key}`)),
);
const familyOf = ({ spec }: NATGateway): string => spec.ipFamily;

/** Only of the Services that some route names. */
const serviceMembers = view(Service, {
  name: "members of routed Services",
  reads: [...BOUND_ROUTES, EndpointSlice, NetworkInterface, Namespace],
  derive: (service, read) =>
    routesByBackend.some((routes) => read.count(routes, `${service.kind} ${keyOf(service)}`) > 0)
      ? membersOfService(read, service, labelledNetworkOf(read, service.metadata.namespace))
      : undefined,
});

export const ENDPOINT_READS = [
  serviceMembers,
  LoadBalancer,
  Network,
  NATGateway,
  peeringLinks,
  ...EXPORTER_READS,
] as const;
type Read = Reader<ItemOf<typeof ENDPOINT_READS>>;

export interface BackendEndpoints {
  endpoints: string[];
  /** It has endpoints, and none of them is within reach. */
  isOutOfReach: boolean;
}

/** Finds backends from one Network. */
export function locator(read: Read, network: string): (backend: Backend) => BackendEndpoints {
  const prefixes = read.get(Network, network, ({ spec }) => spec.prefixes ?? []) ?? [];
  const families = new Set(prefixes.map(familyOfText));
  const links = (read.get(peeringLinks, network) ?? []).filter(({ state }) => state === "ready");
  const exposed = new Map(links.map((link) => [refKey(link.peer), covered(link.prefixes)]));
  const leadsOut = (ip: string): boolean =>
    ![covered(prefixes), ...exposed.values()].some((inside) => has(inside, parseAddress(ip))) &&
    read.list(gatewaysByNetwork, network, familyOf).includes(familyOfText(ip));
  const canDial = ({ network: home = "", isPublic }: Member, ip: string): boolean =>
    (families.size === 0 || families.has(familyOfText(ip))) &&
    (isPublic ? leadsOut(ip) : home === network || has(exposed.get(home) ?? [], parseAddress(ip)));

  return (backend) => {
    const members = membersOf(read, backend);
    const endpoints = endpointsOf(members, canDial);
    return {
      endpoints,
      isOutOfReach: endpoints.length === 0 && members.some(({ isDraining }) => !isDraining),
    };
  };
}

function membersOf(read: Read, backend: Backend): (Member & { port: number })[] {
  const { kind, key, port, portName } = backend;
  if (kind === "ServiceImport") {
    return exportersOf(read, key)
      .filter(({ ready, ports }) => ready && ports.some((one) => one.protocol === "TCP" && one.port === port))
      .map(({ ips }) => ({ ips, port, isPublic: true }));
  }
  if (kind === "LoadBalancer") {
    const balancer = read.get(LoadBalancer, key, (one) => ({
      network: networkKeyOf(one),
      ips: one.status.ips,
    }));
    const ips = nonEmpty((balancer?.ips ?? []).map(({ ip }) => ip));
    return balancer && ips ? [{ network: balancer.network, ips, port }] : [];
  }
  return onPort(read.get(serviceMembers, key) ?? [], portName, protocolOf(backend));
}
