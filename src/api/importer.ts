import { z } from "zod";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { entryName, timestamp } from "./schema/names.ts";
import { withImmutable } from "./schema/rules.ts";
import { statusOf } from "./schema/status.ts";

export const MAX_IMPORTERS = 200;
export const MAX_IMPORTS = 10_000;

export const authorityPem = z.string().max(2048);

const spec = z.object({
  clusterName: entryName.describe("What that cluster calls itself."),
  authority: authorityPem.describe("The certificate authority of its Gateways, as PEM."),
  imports: z
    .array(
      z
        .string()
        .max(41)
        .regex(/^[0-9a-f]{20}\.[0-9a-f]{20}$/, "must match two digests with a dot between them"),
    )
    .max(MAX_IMPORTS)
    .optional()
    .describe(
      "Which Gateway may connect to which export: digests of the UIDs of a ServiceExport and a Gateway.",
    ),
  renewTime: timestamp.describe("Its operator changes this every hour."),
});

export const Importer = defineKind({
  name: "Importer",
  plural: "importers",
  shortName: "nlimporter",
  namespaced: false,
  role: "derived",
  description:
    "A cluster that has joined this one, and whose Gateways may connect to its exports. That cluster's operator writes it.",
  spec: withImmutable(spec, "clusterName", "authority"),
  status: statusOf({
    authority: authorityPem
      .optional()
      .describe("The certificate authority of this cluster's exports, as PEM."),
    expiryTime: timestamp.optional().describe("When it is deleted, unless it is renewed."),
  }),
  columns: [
    { name: "Cluster", jsonPath: ".spec.clusterName" },
    { name: "Expires", jsonPath: ".status.expiryTime" },
  ],
});
export type Importer = ObjectOf<typeof Importer>;
