// The addresses that no ledger has: podIPs and ClusterIPs.

import { LoadBalancer } from "../api/load-balancer.ts";
import { joinedPodOf, NetworkInterface } from "../api/network-interface.ts";
import { parseKey } from "../api/object.ts";
import { ServiceRouting } from "../api/service-routing.ts";
import { originOf } from "./names.ts";
import type { ClusterReader } from "./reader.ts";
import { servicesIn } from "./services.ts";
import { networkOwnersOf } from "./shared-networks.ts";
import type { Objects, Snapshot } from "./snapshot.ts";
import type { Holder } from "./whois-answer.ts";

/** Resolves to the namespaces that have this one's interfaces, and that the caller may not read. */
export async function readWorkloads(
  reader: ClusterReader,
  namespace: string | undefined,
  into: Snapshot,
): Promise<string[]> {
  await Promise.all(
    [NetworkInterface, ServiceRouting].map((kind) => reader.readIfAllowed([kind], namespace, into)),
  );
  const unread: string[] = [];
  for (const owner of namespace === undefined ? [] : await networkOwnersOf(reader, namespace))
    if (!(await reader.readIfAllowed([NetworkInterface, LoadBalancer], owner, into))) unread.push(owner);
  return unread;
}

export function workloadHolders(objects: Objects, ip: string, within: string | undefined): Holder[] {
  const pods = objects.all(NetworkInterface).flatMap((nic): Holder | [] => {
    const { namespace = "", name, uid } = nic.metadata;
    const isGuest = within !== undefined && namespace !== within;
    if (isGuest && originOf(nic)?.namespace !== within) return [];
    const holder = { kind: nic.kind, namespace, name, uid, network: nic.spec.networkRef.name };
    if (joinedPodOf(nic) && nic.status.attachment?.podIPs?.includes(ip)) return { holds: "podIP", ...holder };
    // The ledger of a shared Network is in its owner's namespace, which is not searched.
    return isGuest && nic.status.ips?.includes(ip) ? { holds: "private address", ...holder } : [];
  });
  const balancers = objects.all(LoadBalancer).flatMap((balancer): Holder | [] => {
    const { kind, metadata, spec, status } = balancer;
    const { namespace = "", name, uid } = metadata;
    const isGuest = within !== undefined && namespace !== within && originOf(balancer)?.namespace === within;
    return isGuest && spec.type === "Internal" && status.ips?.some((one) => one.ip === ip)
      ? { holds: "private address", kind, namespace, name, uid, network: spec.networkRef.name }
      : [];
  });
  const services = servicesIn(objects)
    .filter(({ ips }) => ips.includes(ip))
    .map(({ namespace = "", name, network }): Holder => {
      const ref = parseKey(network);
      return {
        holds: "ClusterIP",
        kind: "Service",
        namespace,
        name,
        network: ref.namespace === namespace ? ref.name : network,
      };
    });
  return [...pods, ...balancers, ...services];
}
