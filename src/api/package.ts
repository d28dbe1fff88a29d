import { z } from "zod";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { reference } from "./schema/names.ts";
import { withImmutable, withRules } from "./schema/rules.ts";
import { statusOf } from "./schema/status.ts";

export const MAX_VERSION_LENGTH = 128;

// npm would take anything with a colon, a slash or a leading dot for a URL or a path.
const version = withRules(
  z
    .string()
    .max(MAX_VERSION_LENGTH)
    .regex(/^[a-zA-Z0-9^~<>=*][-a-zA-Z0-9^~<>=*.+| ]*$/, "must match a version, a range or a tag"),
  {
    cel: "!self.matches('(?i)[.](tgz|tar|tar.gz) *$')",
    holds: (text) => !/[.](tgz|tar|tar.gz) *$/i.test(text),
    message: "must not name a file",
  },
);

const spec = z.object({
  runtimeRef: reference("The Runtime whose Functions may import it."),
  name: z
    .string()
    .max(214)
    .regex(/^(@[a-z0-9][-a-z0-9._]*\/)?[a-zA-Z0-9][-a-zA-Z0-9._]*$/, "must match the name of an npm package")
    .describe("Its name in the registry."),
  version: version
    .default("latest")
    .describe("A version, a range or a tag. It is resolved once, and again when this is edited."),
});

export const Package = defineKind({
  name: "Package",
  plural: "packages",
  shortName: "nlpkg",
  namespaced: true,
  role: "user",
  description:
    "An npm dependency of a Runtime. It is installed in that one's Pods, with install scripts off.",
  spec: withImmutable(spec, "runtimeRef", "name"),
  status: statusOf({
    actualVersion: z
      .string()
      .max(MAX_VERSION_LENGTH)
      .optional()
      .describe("The version that every replica has."),
  }),
  selectableFields: [".spec.runtimeRef.name"],
  columns: [
    { name: "Runtime", jsonPath: ".spec.runtimeRef.name" },
    { name: "Package", jsonPath: ".spec.name" },
    { name: "Version", jsonPath: ".status.actualVersion" },
  ],
});
export type Package = ObjectOf<typeof Package>;
