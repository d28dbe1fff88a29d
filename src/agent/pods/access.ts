// How much of the cluster a Pod may still reach, and be reached by.

import { API_ACCESS, allowsClusterAccess, CLUSTER_ACCESS, CLUSTER_PORTS } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { networkOfNamespace } from "../../api/membership.ts";
import { parseKey } from "../../api/object.ts";
import { type NamedPort, type Pod, Service } from "../../api/workloads.ts";
import { allow, type Permission } from "../../controller/permissions.ts";
import type { Runtime } from "../../controller/runtime.ts";
import { ALL } from "../../kube/collection.ts";
import { tryParseAddress } from "../../util/ip/address.ts";
import { podAnnotations, readAnnotations } from "../../workloads/annotations.ts";
import { clusterServicesOf, KUBE_DNS, UNREADABLE_LIST } from "../../workloads/cluster-services.ts";
import { isOwnPod } from "../../workloads/own-pods.ts";
import type { CniSettings } from "../cni/install.ts";
import { CniError, CODES } from "../cni/protocol.ts";
import { merged } from "../desired/closed.ts";
import type { NodeSettings } from "../settings.ts";
import { topology } from "../views.ts";
import { probePortsOf } from "./describe.ts";
import type { ClusterSide } from "./sandboxes.ts";

export const LOOKUP_TIMEOUT_MS = 5000;

export const ACCESS_PERMISSIONS: readonly Permission[] = [
  ...allow(Namespace, ["get"]),
  ...allow(Service, ["get"]),
];

type Access = Pick<
  ClusterSide,
  | "dns"
  | "dnsFilters"
  | "apiServer"
  | "probePorts"
  | "openPorts"
  | "isOpen"
  | "routesPodIPs"
  | "fallsBackToPodIP"
  | "ranges"
>;

export async function accessOf(
  pod: Pod,
  runtime: Runtime,
  { closedPrefixes }: NodeSettings,
  cni: CniSettings,
): Promise<Access> {
  const { values, problems } = readAnnotations(podAnnotations, pod);
  if (!values) throw new CniError(CODES.tryLater, problems[0]?.message ?? "an annotation is wrong");
  const { namespace: name = "" } = pod.metadata;
  const namespace = await runtime.client.get(Namespace, { name }, LOOKUP_TIMEOUT_MS);
  const isOpen = values[CLUSTER_ACCESS] === true;
  // Admission refuses such a Pod too, but the label may have gone since.
  if (isOpen && !allowsClusterAccess(namespace)) {
    const advice = `an administrator must label the namespace ${name} with ${CLUSTER_ACCESS}=allowed`;
    throw new CniError(CODES.tryLater, `the Pod asks for ${CLUSTER_ACCESS}, and ${advice}`);
  }

  const keys = clusterServicesOf(namespace, cni.clusterServices, isOpen || values[API_ACCESS]);
  if (!keys) throw new CniError(CODES.tryLater, UNREADABLE_LIST);
  const mayLookUp = keys.includes(KUBE_DNS);
  const [filters, dns, ...servers] = await Promise.all([
    // A Pod with cluster access can ask cluster DNS by other ways too.
    mayLookUp && cni.dnsFilter && !isOpen ? dnsFilters(runtime, cni.dnsFilter) : undefined,
    mayLookUp ? (cni.clusterDns ?? dnsServers(runtime)) : [],
    ...keys.filter((key) => key !== KUBE_DNS).map((key) => portsOf(runtime, key)),
  ]);
  const { clusterPrefixes = [] } = runtime.cache.collection(topology).items.get(ALL) ?? {};
  return {
    dns,
    dnsFilters: dns.length > 0 ? filters : undefined,
    apiServer: servers.flat(),
    isOpen,
    routesPodIPs: !isOpen,
    // A Pod that was written for Netloom may bind a port to its podIP to keep it from the Network.
    fallsBackToPodIP:
      !isOpen && !isOwnPod(pod) && namespace !== undefined && networkOfNamespace(namespace) !== undefined,
    probePorts: isOpen ? [] : probePortsOf(pod),
    openPorts: isOpen ? [] : (values[CLUSTER_PORTS] ?? []),
    ranges: isOpen ? merged([...closedPrefixes, ...clusterPrefixes]) : [],
  };
}

async function serviceAt(
  { client, log }: Runtime,
  key: string,
): Promise<{ ips: string[]; ports: NamedPort[] }> {
  const { clusterIPs = [], ports = [] } =
    (await client.get(Service, parseKey(key), LOOKUP_TIMEOUT_MS))?.spec ?? {};
  const ips = clusterIPs.filter((ip) => tryParseAddress(ip) !== undefined);
  if (ips.length === 0)
    log.warn({ service: key }, "this Service is missing or has no ClusterIP, so a new Pod cannot call it");
  return { ips, ports };
}

async function dnsServers(runtime: Runtime): Promise<string[]> {
  return (await serviceAt(runtime, KUBE_DNS)).ips;
}

async function dnsFilters(runtime: Runtime, key: string): Promise<string[]> {
  const { ips } = await serviceAt(runtime, key);
  if (ips.length > 0) return ips;
  throw new CniError(
    CODES.tryLater,
    `the Service ${key}, which filters cluster DNS, is missing; apply the chart again`,
  );
}

async function portsOf(runtime: Runtime, key: string): Promise<Access["apiServer"]> {
  const { ips, ports } = await serviceAt(runtime, key);
  return ips.flatMap((ip) =>
    ports.flatMap(({ protocol, port }): Access["apiServer"] =>
      protocol === "SCTP" ? [] : [{ ip, port, protocol: protocol === "UDP" ? "udp" : "tcp" }],
    ),
  );
}
