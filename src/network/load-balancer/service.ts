// How a balancer with `serviceRef` finds its backends.

import { annotationOf, POD_UID } from "../../api/annotations.ts";
import type { Namespace } from "../../api/builtin.ts";
import { guestServiceOf, LoadBalancer, MAX_SOURCE_RANGES, serviceOf } from "../../api/load-balancer.ts";
import type { Backend } from "../../api/load-balancer-routing.ts";
import { networkKeyOf } from "../../api/member.ts";
import type { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { keyNear, keyOf, type Named, refKey, specAndAnnotationsOf, type WithSpec } from "../../api/object.ts";
import {
  EndpointSlice,
  type NamedPort,
  SERVICE_NAME_LABEL,
  Service,
  SOURCE_RANGES,
} from "../../api/workloads.ts";
import { controllerOf } from "../../controller/children.ts";
import { type ConditionResult, stalled, waiting } from "../../controller/condition-result.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { by, nonEmpty, unique } from "../../util/collections.ts";
import { subtract } from "../../util/ip/intervals.ts";
import { canonicalPrefix, covered, tryParsePrefix } from "../../util/ip/prefix.ts";
import { printable, truncate } from "../../util/text.ts";
import { isSharedWith } from "../sharing.ts";

/** A balancer's port, with the name under which EndpointSlices list it. */
type FollowedPort = Pick<LoadBalancer["spec"]["ports"][number], "protocol" | "port"> & { name: string };

export interface Following {
  key: string;
  ports: FollowedPort[];
  problem?: ConditionResult;
}

function serviceKeyOf(slice: EndpointSlice): string {
  return keyNear(slice, slice.metadata.labels?.[SERVICE_NAME_LABEL] ?? "");
}

export const slicesByService = index(EndpointSlice, serviceKeyOf);

export const interfacesByPod = index(NetworkInterface, (nic) => {
  const uid = annotationOf(nic, POD_UID);
  return uid && keyNear(nic, uid);
});

/** Nothing for an endpoint that can take no connections. */
export function servingState({
  conditions = {},
}: NonNullable<EndpointSlice["endpoints"]>[number]): { isDraining: boolean } | undefined {
  const { ready = true, serving = true, terminating: isDraining = false } = conditions;
  return (isDraining ? serving : ready) ? { isDraining } : undefined;
}

const balancersByService = index(LoadBalancer, (balancer) => {
  const service = serviceOf(balancer);
  return service && refKey(service);
});

export interface ServingPod {
  serviceKey: string;
  uid: string;
  isDraining: boolean;
  ports: Partial<NamedPort>[];
}

/** The Pods that can take connections, of the Services that some balancer follows. */
export const servingPods = view(EndpointSlice, {
  name: "serving Pods",
  reads: [LoadBalancer],
  idOf: ({ uid }: ServingPod) => uid,
  derive(slice, read): ServingPod[] {
    const serviceKey = serviceKeyOf(slice);
    if (read.count(balancersByService, serviceKey) === 0) return [];
    return (slice.endpoints ?? []).flatMap((endpoint) => {
      const [uid, state] = [endpoint.targetRef?.uid, servingState(endpoint)];
      return uid && state ? { serviceKey, uid, ...state, ports: slice.ports ?? [] } : [];
    });
  },
});

export const servingByPod = index(servingPods, ({ serviceKey, uid }) => `${serviceKey} ${uid}`);

/** The clients that a Service admits, read as kube-proxy reads them. Nothing means all. */
export function sourceRangesOf(
  service: WithSpec<Service, "annotations">,
): string[] | ConditionResult | undefined {
  const { loadBalancerSourceRanges: listed = [] } = service.spec;
  const annotated = annotationOf(service, SOURCE_RANGES)?.trim();
  const texts = (listed.length > 0 ? listed : annotated ? annotated.split(",") : []).map((text) =>
    text.trim(),
  );
  const title = `closed, since Service ${service.metadata.name} has`;
  const wrong = texts.find((text) => !tryParsePrefix(text));
  if (wrong !== undefined)
    return stalled(
      "Unsupported",
      `${title} the source range "${printable(truncate(wrong, 60))}", which is no prefix`,
    );
  if (texts.length > MAX_SOURCE_RANGES)
    return stalled("Unsupported", `${title} more than ${MAX_SOURCE_RANGES} source ranges`);
  return nonEmpty(unique(texts.map(canonicalPrefix)));
}

function staysWithin(admitted: readonly string[] | undefined, ranges: readonly string[]): boolean {
  return admitted !== undefined && subtract(covered(admitted), covered(ranges)).length === 0;
}

/** Which of a balancer's ports its Service has. Nothing for a balancer with a selector. */
export function follow(
  read: Reader<Service | Network | Namespace>,
  balancer: LoadBalancer,
): Following | undefined {
  const ref = serviceOf(balancer);
  if (!ref) return undefined;
  const [key, { namespace = "", name }] = [refKey(ref), ref];
  const closed = (problem: ConditionResult): Following => ({ key, ports: [], problem });

  const isLocal = namespace === balancer.metadata.namespace;
  if (!isLocal && !isSharedWith(read, networkKeyOf(balancer), namespace))
    return closed(waiting("NotShared", `its Network is not shared with namespace ${namespace}`));
  const service = read.get(Service, key, specAndAnnotationsOf);
  const where = isLocal ? "this namespace" : `namespace ${namespace}`;
  if (!service)
    return closed(waiting("ServiceNotFound", `Service ${name} does not exist in ${where}; create it`));
  const ranges = sourceRangesOf(service);
  if (ranges && "reason" in ranges) return closed(ranges);
  // The Service's own balancer gets its ranges a moment later, and meanwhile keeps those that are in force.
  const isItsOwn = isLocal
    ? controllerOf(balancer)?.uid === service.metadata.uid
    : guestServiceOf(balancer) !== undefined;
  if (ranges && !isItsOwn && !staysWithin(balancer.spec.sourceRanges, ranges)) {
    const advice = "put them into spec.sourceRanges";
    return closed(stalled("Unsupported", `closed, since Service ${name} has source ranges; ${advice}`));
  }

  const following: Following = { key, ports: [] };
  for (const { protocol, port } of balancer.spec.ports) {
    const found = service.spec.ports?.find((one) => one.protocol === protocol && one.port === port);
    if (found) following.ports.push({ protocol, port, name: found.name ?? "" });
    else
      following.problem ??= waiting(
        "PortNotFound",
        `Service ${name} has no ${protocol} port ${port}; add it`,
      );
  }
  return following;
}

/** What one Pod serves. It may be in several slices: one for each family, and two while it moves. */
export function servedBy(
  entries: readonly ServingPod[],
  { ports }: Following,
): Pick<Backend, "ports" | "draining"> | undefined {
  const listed = entries.flatMap((entry) => entry.ports).sort(by(({ port = 0 }) => port));
  const served = ports.flatMap(({ name, protocol, port }) => {
    const targetPort = listed.find((one) => (one.name ?? "") === name && one.protocol === protocol)?.port;
    return targetPort ? { protocol, port, targetPort } : [];
  });
  if (served.length === 0) return undefined;
  return { ports: served, draining: entries.some(({ isDraining }) => isDraining) || undefined };
}

const networkNameOf = ({ spec }: NetworkInterface): string => spec.networkRef.name;

export function networksOfPods(read: Reader<EndpointSlice | NetworkInterface>, service: Named): string[] {
  const names = read
    .list(slicesByService, keyOf(service))
    .flatMap(({ endpoints }) => endpoints ?? [])
    .flatMap(({ targetRef }) =>
      read.list(interfacesByPod, keyNear(service, targetRef?.uid ?? ""), networkNameOf),
    );
  return unique(names).sort();
}
