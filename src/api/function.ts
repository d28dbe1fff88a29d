import { z } from "zod";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { reference } from "./schema/names.ts";
import { withImmutable } from "./schema/rules.ts";
import { statusOf } from "./schema/status.ts";

/** `kubectl apply` keeps a copy in an annotation, and those share 256 KiB. */
const MAX_SOURCE_LENGTH = 128 * 1024;

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "*"] as const;

export const code = z.object({
  source: z
    .string()
    .min(1)
    .max(MAX_SOURCE_LENGTH)
    .describe("A module whose default export takes a Request, and gives a Response or a value."),
  language: z
    .enum(["TypeScript", "JavaScript"])
    .default("TypeScript")
    .describe("That of the source. Types are stripped, not checked."),
});
export type Code = z.output<typeof code>;

const spec = code.extend({
  runtimeRef: reference("The Runtime that serves it."),
  description: z.string().max(1024).optional().describe("What it is for. kubectl get -o wide shows it."),
  methods: z
    .array(z.enum(METHODS))
    .max(METHODS.length)
    .default(["GET", "POST", "PUT", "DELETE"])
    .describe("Others get 405. GET includes HEAD, * is all, and an empty list leaves only WebSockets."),
  websocket: z.boolean().default(false).describe("Whether it is given requests to upgrade to a WebSocket."),
});

/** JavaScript has taken the plain name. */
export const ServedFunction = defineKind({
  name: "Function",
  plural: "functions",
  shortName: "nlfn",
  namespaced: true,
  role: "user",
  description: "A handler that a Runtime serves at /NAME and below.",
  spec: withImmutable(spec, "runtimeRef"),
  status: statusOf({
    revision: z
      .string()
      .max(32)
      .optional()
      .describe("A digest of the code that every replica serves. That may be an earlier source."),
  }),
  selectableFields: [".spec.runtimeRef.name"],
  pageSize: 50,
  columns: [
    { name: "Runtime", jsonPath: ".spec.runtimeRef.name" },
    { name: "Revision", jsonPath: ".status.revision" },
    { name: "Description", jsonPath: ".spec.description", priority: 1 },
  ],
});
export type ServedFunction = ObjectOf<typeof ServedFunction>;
