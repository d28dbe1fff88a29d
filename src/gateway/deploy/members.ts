// A Service's endpoints, at the addresses that its interfaces' status gives. An EndpointSlice only chooses among those.

import { annotationOf, POD_UID } from "../../api/annotations.ts";
import { networkKeyOf } from "../../api/member.ts";
import { podNamespaceOf } from "../../api/membership.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { keyNear, keyOf, type ObjectRef, refKey } from "../../api/object.ts";
import type { EndpointSlice, Service } from "../../api/workloads.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import type { Select, Selection } from "../../kube/subscriptions.ts";
import { interfacesByPod, servingState, slicesByService } from "../../network/load-balancer/service.ts";
import { interfacesByAddress } from "../../network/members.ts";
import { by, nonEmpty, unique } from "../../util/collections.ts";
import { familyOfText, formatAddress, tryParseAddress } from "../../util/ip/address.ts";
import { endpointAt } from "../wire.ts";

export interface Member {
  /** Absent if it is in none. */
  network?: string;
  ips: string[];
  isDraining?: boolean;
  /** It is reached through NAT. */
  isPublic?: boolean;
}

export type ServiceMember = Member & Pick<EndpointSlice, "ports">;
type Endpoint = NonNullable<EndpointSlice["endpoints"]>[number];

const placeOf = (nic: NetworkInterface) => ({
  key: keyOf(nic),
  network: networkKeyOf(nic),
  ips: nic.status.ips,
});

/** The interfaces of Pods in another namespace's Network. Anyone can label an interface, so the key has the Network too. */
const guestsByPod = index(NetworkInterface, (nic) => {
  const [namespace, uid] = [podNamespaceOf(nic), annotationOf(nic, POD_UID)];
  return uid && namespace !== nic.metadata.namespace ? `${networkKeyOf(nic)} ${namespace}/${uid}` : undefined;
});

/** `pod` is the Pod's namespace and UID as a key, and `labelled` is the Network of that namespace. */
export function interfacesOfPod<S extends Selection>(
  read: Reader<NetworkInterface>,
  pod: string,
  labelled: ObjectRef | undefined,
  select: Select<NetworkInterface, S>,
): S[] {
  return [
    ...read.list(interfacesByPod, pod, select),
    ...(labelled ? read.list(guestsByPod, `${refKey(labelled)} ${pod}`, select) : []),
  ];
}

/** Those that can take requests. `labelled` is the Network of the Service's namespace. */
export function membersOfService(
  read: Reader<EndpointSlice | NetworkInterface>,
  service: Service,
  labelled?: ObjectRef,
): ServiceMember[] {
  const slices = read.list(slicesByService, keyOf(service)).sort(by(keyOf));
  return slices.flatMap(({ ports, endpoints }) =>
    (endpoints ?? []).flatMap((endpoint) => {
      const state = servingState(endpoint);
      return state
        ? membersBehind(read, service, endpoint, labelled).map((member) => ({ ...member, ...state, ports }))
        : [];
    }),
  );
}

/** A Pod's interface, or without a Pod, those of the namespace that have the address. */
function membersBehind(
  read: Reader<NetworkInterface>,
  service: Service,
  endpoint: Endpoint,
  labelled: ObjectRef | undefined,
): Member[] {
  const pod = keyNear(service, endpoint.targetRef?.uid ?? "");
  const address = tryParseAddress(endpoint.addresses?.[0] ?? "");
  const interfaces =
    address === undefined
      ? interfacesOfPod(read, pod, labelled, placeOf)
      : read.list(interfacesByAddress, keyNear(service, formatAddress(address)), placeOf);
  const members = interfaces.sort(by(({ key }) => key)).map(({ network, ips = [] }) => ({
    network,
    ips: address === undefined ? ips : [formatAddress(address)],
  }));
  return nonEmpty(members) ?? [{ ips: [] }];
}

/** Those that serve the Service's port of that name, each with its own port for it. */
export function onPort(
  members: readonly ServiceMember[],
  portName = "",
  wanted = "TCP",
): (Member & { port: number })[] {
  return members.flatMap(({ ports, ...member }) => {
    const target = ports?.find(({ name = "", protocol }) => name === portName && protocol === wanted)?.port;
    return target ? { ...member, port: target } : [];
  });
}

/** One for each member that can be dialled. Draining members count only where there are no others. */
export function endpointsOf(
  members: readonly (Member & { port: number })[],
  canDial: (member: Member, ip: string) => boolean,
): string[] {
  const reached = members.flatMap((member) => {
    const [ip] = member.ips.filter((one) => canDial(member, one)).sort(by(familyOfText));
    return ip === undefined ? [] : { ...member, endpoint: endpointAt(ip, member.port) };
  });
  const chosen = nonEmpty(reached.filter(({ isDraining }) => !isDraining)) ?? reached;
  return unique(chosen.map(({ endpoint }) => endpoint)).sort();
}
