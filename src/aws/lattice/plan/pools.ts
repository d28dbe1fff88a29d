// A pool is one port of a Service, as a target group is to have it.

import { annotationOf, HEALTH_PATH, NETWORK } from "../../../api/annotations.ts";
import { Network } from "../../../api/network.ts";
import type { LatticeTerms, NetworkClass } from "../../../api/network-class.ts";
import { isTerminating, keyNear, keyOf, type WithSpec } from "../../../api/object.ts";
import type { Service } from "../../../api/workloads.ts";
import { type ConditionResult, stalled, waiting } from "../../../controller/condition-result.ts";
import type { Reader } from "../../../kube/reader.ts";
import { view } from "../../../kube/view.ts";
import { getClass } from "../../../network/cloud/classes.ts";
import { healthPath } from "../../../workloads/annotations.ts";

/** Its targets are the interfaces of a Network, or else the Pods that have addresses in a VPC. */
export type Place = { network: string } | { podVPC: string };

export interface Pool {
  /** Tells it from its owner's others. */
  id: string;
  service: string;
  portName: string;
  place: Place;
  /** Absent if the annotation for it is malformed. */
  healthPath?: string;
}

export const poolKey = (owner: string, { id }: Pick<Pool, "id">): string => `${owner} ${id}`;

/** The pools that routes and exports want, whatever AWS has of them. */
export const wantedPools = view<Pool & { key: string }>("Lattice pools");

export function poolEntriesOf(
  owner: string,
  pools: readonly Pool[] = [],
): [string, Pool & { key: string }][] {
  return pools.map((pool) => [poolKey(owner, pool), { ...pool, key: poolKey(owner, pool) }]);
}

export function termsOf(read: Reader<NetworkClass>, className: string): LatticeTerms | undefined {
  return getClass(read, className)?.spec.lattice;
}

/** All of a pool that comes from its Service, or why Lattice cannot reach that. */
export function placeIn(
  read: Reader<Network | NetworkClass>,
  service: WithSpec<Service, "annotations">,
  className: string,
): Omit<Pool, "id" | "portName"> | ConditionResult {
  const title = `Service ${keyOf(service)}`;
  const path = healthPath.safeParse(annotationOf(service, HEALTH_PATH) ?? "/").data;
  if (service.spec.ipFamilies?.includes("IPv4") === false)
    return stalled("BackendUnreachable", `${title} has no IPv4`);
  const place = placeOf(read, service, className);
  return typeof place === "string"
    ? waiting("BackendUnreachable", `${title} ${place}`)
    : { service: keyOf(service), place, healthPath: path };
}

function placeOf(
  read: Reader<Network | NetworkClass>,
  service: WithSpec<Service, "annotations">,
  className: string,
): Place | string {
  const name = annotationOf(service, NETWORK);
  if (name !== undefined) {
    const network = keyNear(service, name);
    const isThere = read.get(
      Network,
      network,
      (one) => one.spec.className === className && !isTerminating(one),
    );
    return isThere
      ? { network }
      : `names no Network of NetworkClass ${className} in its annotation ${NETWORK}`;
  }
  const podVPC = termsOf(read, className)?.podVPC;
  if (podVPC !== undefined) return { podVPC };
  return `is in no VPC; name its interfaces' Network in the annotation ${NETWORK}, or for Pods, have spec.lattice.podVPC set in NetworkClass ${className}`;
}
