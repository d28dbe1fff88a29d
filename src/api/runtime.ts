import { z } from "zod";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { count, reference } from "./schema/names.ts";
import { statusOf } from "./schema/status.ts";

export const MAX_FUNCTIONS = 50;
export const MAX_PACKAGES = 20;
/** Their reports and the locks of the Packages share one ConfigMap. */
const MAX_REPLICAS = 10;
export const RUNTIME_PORT = 80;

const quantity = (pattern: RegExp, example: string) =>
  z.string().max(16).regex(pattern, `must match a quantity such as ${example}`).optional();

const amounts = z.object({
  cpu: quantity(/^([0-9]+m|[0-9]+([.][0-9]{1,3})?)$/, '500m or "2"').describe(
    "As in a container, written as a string.",
  ),
  memory: quantity(/^[0-9]+([.][0-9]{1,3})?(Ki|Mi|Gi|k|M|G)$/, "512Mi").describe("As in a container."),
});

const resources = z.object({
  requests: amounts.optional().describe("What each replica is sure of."),
  limits: amounts.optional().describe("The most that it gets, for all its Functions together."),
});

const SERVICE_NAME = "^[a-z]([-a-z0-9]*[a-z0-9])?$";

export const Runtime = defineKind({
  name: "Runtime",
  plural: "runtimes",
  shortName: "nlrt",
  namespaced: true,
  role: "user",
  description: `Pods that run Functions with workerd, behind a Service of its name on port ${RUNTIME_PORT}.`,
  spec: z
    .object({
      replicas: z.int32().min(0).max(MAX_REPLICAS).default(1).describe("How many Pods."),
      networkRef: reference(
        "The Network that its Pods join. A Gateway reaches only those that do.",
      ).optional(),
      resources: resources
        .optional()
        .describe("For each Pod. By default it requests 100m and 256Mi, and has no limits."),
      registry: z
        .string()
        .max(512)
        .regex(
          /^https?:\/\/[-a-zA-Z0-9.:[\]]+(\/[-a-zA-Z0-9._~%/]*)?$/,
          "must match an http or https URL without credentials",
        )
        .optional()
        .describe("The npm registry of its Packages. Absent means npm's own."),
      timeoutSeconds: z
        .int32()
        .min(1)
        .max(50)
        .default(10)
        .describe("How long a Function may take to start, or to begin an answer."),
    })
    .prefault({}),
  rules: [
    {
      cel: `self.metadata.name.matches('${SERVICE_NAME}')`,
      holds: ({ metadata }) => new RegExp(SERVICE_NAME).test(metadata.name),
      message: "metadata.name must suit a Service: it starts with a letter, and has no dots",
    },
  ],
  status: statusOf({
    functions: count.optional().describe("How many Functions name it."),
    readyReplicas: count.optional().describe("How many Pods take requests."),
  }),
  columns: [
    { name: "Network", jsonPath: ".spec.networkRef.name" },
    { name: "Replicas", jsonPath: ".status.readyReplicas", type: "integer" },
    { name: "Functions", jsonPath: ".status.functions", type: "integer" },
  ],
});
export type Runtime = ObjectOf<typeof Runtime>;
