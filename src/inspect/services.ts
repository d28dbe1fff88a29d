import { keyNear } from "../api/object.ts";
import { type ServiceEndpoint, ServiceRouting } from "../api/service-routing.ts";
import { by, groupBy } from "../util/collections.ts";
import type { Objects } from "./snapshot.ts";

/** A Service whose ClusterIPs a Network serves. */
export interface RoutedService extends NonNullable<ServiceRouting["spec"]["service"]> {
  namespace?: string;
  name: string;
  network: string;
  endpoints: ServiceEndpoint[];
}

/** The newest is first, since a deleted Service's shards may outlast the next Service that gets its address. */
export function servicesIn(objects: Objects): RoutedService[] {
  const shards = objects
    .all(ServiceRouting)
    .sort(by(({ metadata }) => metadata.creationTimestamp))
    .toReversed();
  const groups = groupBy(
    shards,
    (shard) => `${shard.spec.network} ${keyNear(shard, shard.spec.serviceRef.name)}`,
  );
  return [...groups.values()].flatMap((group) => {
    const first = group.find(({ spec }) => spec.service);
    if (!first?.spec.service) return [];
    const { service, serviceRef, network } = first.spec;
    const endpoints = group.flatMap(({ spec }) => spec.endpoints);
    return { ...service, namespace: first.metadata.namespace, name: serviceRef.name, network, endpoints };
  });
}
