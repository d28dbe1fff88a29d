// Which of this cluster's Gateways may connect to which export. A certificate alone is not enough, since its holder
// may have lost the grant.

import { Gateway } from "../../api/gateway-api.ts";
import { type Importer, MAX_IMPORTS } from "../../api/importer.ts";
import { keyOf, refKey } from "../../api/object.ts";
import type { Publication } from "../../api/remote-export.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { by, groupBy, memoize } from "../../util/collections.ts";
import { assemblies, importsOf } from "../translate/assemble.ts";
import { overBudget } from "../translate/budget.ts";
import { idOf } from "./authority.ts";

export interface ImportingGateway {
  namespace: string;
  id: string;
  /** The keys of the Services that its routes import. */
  services: string[];
}

export const importingGateways = view(Gateway, {
  name: "importing gateways",
  reads: [assemblies],
  derive(gateway, read): ImportingGateway | undefined {
    const { namespace = "", uid } = gateway.metadata;
    const services = read.get(assemblies, keyOf(gateway), importsOf) ?? [];
    return services.length > 0 ? { namespace, id: idOf(uid), services } : undefined;
  },
});

const gatewaysByImport = index(importingGateways, ({ services }) => services);

/** As an Importer lists them, for these exports. Namespaces share the limit equally. */
export function importsFrom(
  read: Reader<ImportingGateway>,
  exports: readonly Pick<Publication, "namespace" | "service" | "uid">[],
): string[] {
  const all = exports
    .flatMap(({ namespace, service: name, uid = "" }) =>
      read
        .list(gatewaysByImport, refKey({ namespace, name }), (one) => ({ ...one, services: undefined }))
        .map((gateway) => ({ key: `${idOf(uid)}.${gateway.id}`, namespace: gateway.namespace, bytes: 1 })),
    )
    .sort(by(({ key }) => key));
  const dropped = new Set(overBudget(all, MAX_IMPORTS));
  return all.flatMap(({ key }) => (dropped.has(key) ? [] : key));
}

export const gatewayIdIn = (entry: string): string => entry.slice(entry.indexOf(".") + 1);

/** By the export's ID. */
export const importsByExport = memoize(({ spec }: Importer) =>
  groupBy(spec.imports ?? [], (entry) => entry.slice(0, entry.indexOf("."))),
);
