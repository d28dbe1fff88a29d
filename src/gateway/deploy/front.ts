// What brings traffic to a Gateway's proxies.

import { NETWORK } from "../../api/annotations.ts";
import type { Gateway } from "../../api/gateway-api.ts";
import type { IP } from "../../api/ip.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { type Draft, keyNear, type ObjectRef, oldestFirst } from "../../api/object.ts";
import type { Service } from "../../api/workloads.ts";
import { BALANCER_CLASS, PROXY_LABEL } from "../../api/workloads.ts";
import type { Reader } from "../../kube/reader.ts";
import { by, unique, uniqueBy } from "../../util/collections.ts";
import { canonicalAddress } from "../../util/ip/address.ts";
import { guestBalancersOf } from "../../workloads/guest-balancers.ts";
import type { Listener } from "../model.ts";
import { partName } from "../names.ts";
import { transportOf } from "../translate/listeners.ts";
import { type ProxySet, partMetadata } from "./pods.ts";

/** The Gateway holds its address itself, so that it outlasts a balancer. */
export function ownAddressesFor(gateway: Gateway, own: IP | undefined): Draft<IP>[] {
  const [{ metadata }, pinned] = [gateway, pinnedBy(gateway)];
  // One that is restored from a backup has no status at first.
  const mayBePinned = own && (!own.status.conditions || pinned.includes(own.status.ip ?? ""));
  if (!wantsOwn(gateway) && !mayBePinned) return [];
  return [{ metadata: { name: partName(metadata.name) }, spec: { type: "Public", reclaimPolicy: "Delete" } }];
}

/** An address without a value asks for any. */
function wantsOwn({ spec: { addresses = [] } }: Gateway): boolean {
  return addresses.length === 0 || addresses.some(({ value }) => !value);
}

function pinnedBy({ spec }: Gateway): string[] {
  return unique((spec.addresses ?? []).flatMap(({ value }) => (value ? canonicalAddress(value) : [])));
}

export interface Port {
  protocol: "TCP" | "UDP";
  port: number;
}

export function portsOf(listeners: readonly Listener[]): Port[] {
  const ports = listeners.map((listener) => ({ protocol: transportOf(listener), port: listener.port }));
  return uniqueBy(ports, nameOf).sort(by(({ port }) => port, nameOf));
}

const nameOf = ({ protocol, port }: Port): string => `${protocol === "UDP" ? "udp" : "port"}-${port}`;

/** Headless, since it only tells the balancer which proxies are ready, and which are draining. */
export function serviceFor(proxies: ProxySet, ports: readonly Port[]): Draft<Service> {
  return {
    metadata: partMetadata(proxies),
    spec: {
      clusterIP: "None",
      selector: { [PROXY_LABEL]: proxies.name },
      ports: ports.map((port) => ({ name: nameOf(port), ...port })),
    },
  };
}

/** In another namespace's Network, the Service asks for the balancer, as any other there would. */
export function guestServiceFor(proxies: ProxySet, ports: readonly Port[], network: string): Draft<Service> {
  const { metadata, spec } = serviceFor(proxies, ports);
  return {
    metadata: { ...metadata, annotations: { ...metadata.annotations, [NETWORK]: network } },
    spec: {
      type: "LoadBalancer",
      loadBalancerClass: BALANCER_CLASS,
      allocateLoadBalancerNodePorts: false,
      selector: spec.selector,
      ports: spec.ports,
    },
  };
}

/** A balancer's Network cannot change, so another Network is another balancer. */
export const balancerName = (gateway: string, network: string): string => partName(gateway, network, "lb");

export const isGuest = ({ metadata }: Gateway, network: ObjectRef): boolean =>
  network.namespace !== metadata.namespace;

export function balancerOf(
  read: Reader<LoadBalancer>,
  gateway: Gateway,
  network: ObjectRef,
): LoadBalancer | undefined {
  const { name } = gateway.metadata;
  return isGuest(gateway, network)
    ? guestBalancersOf(read, network, keyNear(gateway, partName(name)))
        .sort(oldestFirst)
        .at(-1)
    : read.get(LoadBalancer, keyNear(gateway, balancerName(name, network.name)));
}

export function balancerFor(
  gateway: Gateway,
  network: string,
  ports: readonly Port[],
  ownIp: string | undefined,
): Draft<LoadBalancer> {
  const { metadata } = gateway;
  const own = { name: partName(metadata.name) };
  const ownRequest = { name: "own", ipRef: own };
  const pinned = pinnedBy(gateway).map((ip, at) => (ip === ownIp ? ownRequest : { name: `ip-${at}`, ip }));
  return {
    metadata: { name: balancerName(metadata.name, network) },
    spec: {
      type: "Public",
      networkRef: { name: network },
      ips: unique([...pinned, ...(wantsOwn(gateway) ? [ownRequest] : [])]),
      ports: [...ports],
      serviceRef: own,
    },
  };
}
