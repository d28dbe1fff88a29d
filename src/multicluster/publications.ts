// Who exports a Service through a balancer: this cluster, and those that are joined to it.

import { LoadBalancer } from "../api/load-balancer.ts";
import { ServiceExport } from "../api/multicluster.ts";
import { isTerminating, keyOf, oldestFirst, refKey } from "../api/object.ts";
import { type Publication, RemoteExport } from "../api/remote-export.ts";
import { childrenOf } from "../controller/children.ts";
import { index } from "../kube/collection.ts";
import type { ItemOf, Reader } from "../kube/reader.ts";
import { view } from "../kube/view.ts";
import { by } from "../util/collections.ts";

/** The role of an export's balancer. Other clusters find it by that, so it cannot change. */
export const EXPORT_ROLE = "export";

/** Nothing until it has an address. An Internal one would lead into the importer's own Network. */
export function publicationOf(
  exported: ServiceExport,
  balancers: readonly LoadBalancer[],
): Publication | undefined {
  const { namespace = "", name: service } = exported.metadata;
  const balancer = balancers
    .filter(
      (one) => one.spec.type === "Public" && one.spec.serviceRef?.name === service && !isTerminating(one),
    )
    .sort(oldestFirst)
    .at(-1);
  const ips = (balancer?.status.ips ?? []).map(({ ip }) => ip);
  if (!balancer || ips.length === 0 || isTerminating(exported)) return undefined;
  const ports = balancer.spec.ports.flatMap(({ protocol, port }) =>
    protocol === "TCP" || protocol === "UDP" ? { protocol, port } : [],
  );
  return { namespace, service, ips, ports, ready: (balancer.status.backends?.ready ?? 0) > 0 };
}

const localPublications = view(ServiceExport, {
  name: "local publications",
  reads: [LoadBalancer],
  derive: (exported, read) => publicationOf(exported, childrenOf(read, LoadBalancer, exported, EXPORT_ROLE)),
});

const remotesByService = index(RemoteExport, ({ spec }) =>
  refKey({ namespace: spec.namespace, name: spec.service }),
);

export const EXPORTER_READS = [localPublications, RemoteExport] as const;

/** This cluster's comes first, and has no cluster's name. */
export function exportersOf(
  read: Reader<ItemOf<typeof EXPORTER_READS>>,
  service: string,
): (Publication & { cluster?: string })[] {
  const remote = read
    .list(remotesByService, service)
    .sort(by(keyOf))
    .map(({ spec }) => spec);
  return [read.get(localPublications, service) ?? [], remote].flat();
}
