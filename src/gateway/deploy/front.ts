// What brings traffic to a Gateway's proxies.

import { NETWORK } from "../../api/annotations.ts";
import type { Gateway } from "../../api/gateway-api.ts";
import type { IP } from "../../api/ip.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { type Draft, keyNear, type ObjectRef, oldestFirst } from "../../api/object.ts";
import type { Service } from "../../api/workloads.ts";
import { BALANCER_CLASS, PROXY_LABEL } from "../../api/workloads.ts";
import type { Reader } from "../../kube/reader.ts";
import { nonEmpty, unique } from "../../util/collections.ts";
import { canonicalAddress } from "../../util/ip/address.ts";
import { guestBalancersOf } from "../../workloads/guest-balancers.ts";
import type { Listener } from "../model.ts";
import { partName } from "../names.ts";

/** The Gateway holds its address itself, so that it outlasts a balancer. */
export function ownAddressesFor(gateway: Gateway, own: IP | undefined): Draft<IP>[] {
  const [{ metadata }, pinned] = [gateway, pinnedBy(gateway)];
  // One that is restored from a backup has no status at first.
  const mayBePinned = own && (!own.status.conditions || pinned.includes(own.status.ip ?? ""));
  if (pinned.length > 0 && !mayBePinned) return [];
  return [{ metadata: { name: partName(metadata.name) }, spec: { type: "Public", reclaimPolicy: "Delete" } }];
}

function pinnedBy({ spec }: Gateway): string[] {
  return unique((spec.addresses ?? []).flatMap(({ value }) => (value ? canonicalAddress(value) : [])));
}

export function portsOf(listeners: readonly Listener[]): number[] {
  return unique(listeners.map(({ port }) => port)).sort((a, b) => a - b);
}

/** Headless, since it only tells the balancer which proxies are ready, and which are draining. */
export function serviceFor(name: string, ports: readonly number[]): Draft<Service> {
  return {
    metadata: { name: partName(name) },
    spec: {
      clusterIP: "None",
      selector: { [PROXY_LABEL]: name },
      ports: ports.map((port) => ({ name: `port-${port}`, protocol: "TCP", port })),
    },
  };
}

/** In another namespace's Network, the Service asks for the balancer, as any other there would. */
export function guestServiceFor(name: string, ports: readonly number[], network: string): Draft<Service> {
  const { metadata, spec } = serviceFor(name, ports);
  return {
    metadata: { ...metadata, annotations: { [NETWORK]: network } },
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
  ports: readonly number[],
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
      ips: nonEmpty(pinned) ?? [ownRequest],
      ports: ports.map((port) => ({ protocol: "TCP", port })),
      serviceRef: own,
    },
  };
}
