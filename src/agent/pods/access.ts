// How much of the cluster a Pod may still reach, and be reached by.

import { API_ACCESS, allowsClusterAccess, CLUSTER_ACCESS, CLUSTER_PORTS } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { API_SERVICE, type Pod, Service } from "../../api/workloads.ts";
import { allow, type Permission } from "../../controller/permissions.ts";
import type { Runtime } from "../../controller/runtime.ts";
import { ALL } from "../../kube/collection.ts";
import { tryParseAddress } from "../../util/ip/address.ts";
import { podAnnotations, readAnnotations } from "../../workloads/annotations.ts";
import { CniError, CODES } from "../cni/protocol.ts";
import { merged } from "../desired/closed.ts";
import type { NodeSettings } from "../settings.ts";
import { topology } from "../views.ts";
import { probePortsOf } from "./describe.ts";
import type { ClusterSide } from "./sandboxes.ts";

export const LOOKUP_TIMEOUT_MS = 5000;
const KUBE_DNS = { namespace: "kube-system", name: "kube-dns" };

export const ACCESS_PERMISSIONS: readonly Permission[] = [
  ...allow(Namespace, ["get"]),
  ...[KUBE_DNS, API_SERVICE].flatMap(({ name }) => allow(Service, ["get"]).map((one) => ({ ...one, name }))),
];

type Access = Pick<ClusterSide, "dns" | "apiServer" | "probePorts" | "openPorts" | "isOpen" | "ranges">;

export async function accessOf(
  pod: Pod,
  runtime: Runtime,
  { closedPrefixes }: NodeSettings,
  clusterDns?: string[],
): Promise<Access> {
  const { values, problems } = readAnnotations(podAnnotations, pod);
  if (!values) throw new CniError(CODES.tryLater, problems[0]?.message ?? "an annotation is wrong");
  const isOpen = values[CLUSTER_ACCESS] === true;
  const [dns, apiServer] = await Promise.all([
    clusterDns ?? dnsServers(runtime),
    isOpen || values[API_ACCESS] ? apiServerOf(runtime) : [],
    isOpen && requireConsent(pod, runtime),
  ]);
  const { clusterPrefixes = [] } = runtime.cache.collection(topology).items.get(ALL) ?? {};
  return {
    dns,
    apiServer,
    isOpen,
    probePorts: isOpen ? [] : probePortsOf(pod),
    openPorts: isOpen ? [] : (values[CLUSTER_PORTS] ?? []),
    ranges: isOpen ? merged([...closedPrefixes, ...clusterPrefixes]) : [],
  };
}

/** Admission refuses such a Pod too, but the label may have gone since. */
async function requireConsent({ metadata: { namespace = "" } }: Pod, { client }: Runtime): Promise<void> {
  if (allowsClusterAccess(await client.get(Namespace, { name: namespace }, LOOKUP_TIMEOUT_MS))) return;
  const advice = `an administrator must label the namespace ${namespace} with ${CLUSTER_ACCESS}=allowed`;
  throw new CniError(CODES.tryLater, `the Pod asks for ${CLUSTER_ACCESS}, and ${advice}`);
}

function clusterIPsOf(service: Service | undefined): string[] {
  return service?.spec.clusterIPs?.filter((ip) => tryParseAddress(ip) !== undefined) ?? [];
}

async function dnsServers({ client, log }: Runtime): Promise<string[]> {
  const service = await client.get(Service, KUBE_DNS, LOOKUP_TIMEOUT_MS);
  if (!service) log.warn("there is no Service kube-dns, so Pods get no DNS; set --cluster-dns");
  return clusterIPsOf(service);
}

async function apiServerOf({ client }: Runtime): Promise<Access["apiServer"]> {
  const service = await client.get(Service, API_SERVICE, LOOKUP_TIMEOUT_MS);
  return clusterIPsOf(service).flatMap((ip) => (service?.spec.ports ?? []).map(({ port }) => ({ ip, port })));
}
