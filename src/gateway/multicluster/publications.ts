// Who exports a Service through a balancer: this cluster, and those that are joined to it.

import { LoadBalancer, serviceOf } from "../../api/load-balancer.ts";
import { ServiceExport } from "../../api/multicluster.ts";
import { isTerminating, keyOf, oldestFirst, refKey } from "../../api/object.ts";
import { type Publication, RemoteExport } from "../../api/remote-export.ts";
import { childrenOf, derivedName } from "../../controller/children.ts";
import { index } from "../../kube/collection.ts";
import type { ItemOf, Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { by } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import { partName } from "../names.ts";

/** The role of an export's balancer. Other clusters find it by that, so it cannot change. */
export const EXPORT_ROLE = "export";

/** On an export's balancer: whether the Service has a Pod to send to. The balancer's own backends are proxies. */
export const SERVING_LABEL = "netloom.dev/serving";

export const exportProxiesName = (service: string): string => derivedName(["export", service]);
/** The headless Service by which an export's balancer finds the proxies. */
export const proxyServiceOf = (service: string): string => partName(exportProxiesName(service));

/** Nothing until it has an address. An Internal one would lead into the importer's own Network. */
export function publicationOf(
  exported: ServiceExport,
  balancers: readonly LoadBalancer[],
): Publication | undefined {
  const { namespace = "", name: service, uid } = exported.metadata;
  const balancer = balancers
    .filter(
      (one) =>
        one.spec.type === "Public" &&
        sameData(serviceOf(one), { namespace, name: proxyServiceOf(service) }) &&
        !isTerminating(one),
    )
    .sort(oldestFirst)
    .at(-1);
  const ips = (balancer?.status.ips ?? []).map(({ ip }) => ip);
  if (!balancer || ips.length === 0 || isTerminating(exported)) return undefined;
  const ports = balancer.spec.ports.flatMap(({ protocol, port }) =>
    protocol === "TCP" || protocol === "UDP" ? { protocol, port } : [],
  );
  const ready =
    balancer.metadata.labels?.[SERVING_LABEL] === "true" && (balancer.status.backends?.ready ?? 0) > 0;
  return { namespace, service, uid, ips, ports, ready };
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

/** This cluster's comes first, and has neither a cluster's name nor an authority. */
export function exportersOf(
  read: Reader<ItemOf<typeof EXPORTER_READS>>,
  service: string,
): (Publication & { cluster?: string; authority?: string })[] {
  const remote = read
    .list(remotesByService, service)
    .sort(by(keyOf))
    .flatMap(({ spec }) => (spec.authority ? spec : []));
  return [read.get(localPublications, service) ?? [], remote].flat();
}
