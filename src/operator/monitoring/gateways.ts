// The gauges that describe Gateways.

import { Gateway } from "../../api/gateway-api.ts";
import { keyOf } from "../../api/object.ts";
import { fleets } from "../../gateway/deploy/fleet.ts";
import { acceptedIn, countRoutes } from "../../gateway/model.ts";
import { isProgrammed, policiesInForce } from "../../gateway/policy/attachment.ts";
import { POLICY_KINDS } from "../../gateway/policy/kinds.ts";
import { assemblies } from "../../gateway/translate/assemble.ts";
import { ALL, everything } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { type Table, table } from "./table.ts";

type Read = Reader<unknown>;

function gatewayRows(read: Read) {
  return read.list(everything(Gateway), ALL).flatMap((gateway) => {
    const assembly = read.get(assemblies, keyOf(gateway));
    return assembly ? { gateway, assembly, fleet: read.get(fleets, keyOf(gateway)) } : [];
  });
}

export const GATEWAY_TABLES: readonly Table<Read>[] = [
  table("http-gateways", {
    rows: gatewayRows,
    urgency: ({ gateway }) => Number(!isProgrammed(gateway)),
    labels: {
      namespace: ({ gateway }) => gateway.metadata.namespace,
      gateway: ({ gateway }) => gateway.metadata.name,
    },
    columns: {
      netloom_gateway_programmed: [
        "1 while its condition Programmed holds.",
        ({ gateway }) => Number(isProgrammed(gateway)),
      ],
      netloom_gateway_routes: [
        "Routes that it has accepted.",
        ({ assembly }) => countRoutes(acceptedIn(assembly.routing)),
      ],
      netloom_gateway_proxies: ["Its ready proxies.", ({ fleet }) => fleet?.proxies.length],
    },
  }),
  table("attached-policies", {
    rows: (read: Read) =>
      POLICY_KINDS.map((one) => ({ kind: one.kind.name, count: policiesInForce(read, one).length })),
    labels: { kind: (row) => row.kind },
    columns: {
      netloom_gateway_policies: ["Policies that apply on programmed Gateways.", (row) => row.count],
    },
  }),
];
