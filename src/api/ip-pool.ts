import { z } from "zod";
import { address, disjointPrefixes, prefix } from "./schema/addresses.ts";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { count, objectName } from "./schema/names.ts";
import { withImmutable, withRules } from "./schema/rules.ts";
import { labelSelector } from "./schema/selector.ts";
import { statusOf } from "./schema/status.ts";

const range = z.object({
  first: address.describe("The first address."),
  last: address.describe("The last address."),
});

const spec = withRules(
  z.object({
    className: objectName
      .optional()
      .describe("The NetworkClass whose Networks it serves. Absent means those on Linux."),
    prefixes: withRules(z.array(prefix).min(1).max(64), disjointPrefixes)
      .optional()
      .describe(
        "The addresses to hand out, but for network and broadcast addresses. Without any, its class's cloud chooses.",
      ),
    exclude: z.array(prefix).max(256).optional().describe("Parts of the prefixes that are never handed out."),
    namespaceSelector: labelSelector.optional().describe("The namespaces that may use it. Absent means all."),
    maxPerNamespace: count
      .optional()
      .describe(
        "The most addresses for one namespace. Lowering it revokes none. Absent means half of each family, but at least one.",
      ),
    autoAssign: z
      .boolean()
      .default(true)
      .describe("False serves only requests that name this pool or one of its addresses."),
  }),
  {
    cel: "has(self.prefixes) || has(self.className)",
    holds: ({ prefixes, className }) => prefixes !== undefined || className !== undefined,
    message: "is required without spec.className",
    field: "prefixes",
  },
  {
    cel: "has(self.prefixes) || !has(self.exclude)",
    holds: ({ prefixes, exclude }) => prefixes !== undefined || exclude === undefined,
    message: "needs spec.prefixes",
    field: "exclude",
  },
);

export const IPPool = defineKind({
  name: "IPPool",
  plural: "ippools",
  shortName: "nlpool",
  namespaced: false,
  role: "user",
  description:
    "Public addresses that namespaces may hold. Holders keep what an edit or a deletion takes out.",
  spec: withImmutable(spec, "className"),
  status: statusOf({
    capacity: z
      .string()
      .max(40)
      .optional()
      .describe("How many addresses it can hand out in all, unless a cloud chooses them."),
    used: count.optional().describe("How many of those are held."),
    stranded: count.optional().describe("How many held addresses came from it but are no longer in it."),
    ranges: z
      .array(range)
      .max(320)
      .optional()
      .describe("What it has in effect: its prefixes, less exclusions."),
  }),
  columns: [
    { name: "Prefixes", jsonPath: ".spec.prefixes" },
    { name: "Class", jsonPath: ".spec.className", priority: 1 },
    { name: "Capacity", jsonPath: ".status.capacity" },
    { name: "Used", jsonPath: ".status.used", type: "integer" },
    { name: "Stranded", jsonPath: ".status.stranded", type: "integer", priority: 1 },
  ],
});
export type IPPool = ObjectOf<typeof IPPool>;
