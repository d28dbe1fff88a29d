import { z } from "zod";
import { longName } from "./schema/names.ts";
import { withRules } from "./schema/rules.ts";
import { labelKey, labelMap, labelSelector } from "./schema/selector.ts";

const INTEGER = "^-?[0-9]{1,18}$";

const labelRequirement = withRules(
  z.object({
    key: labelKey.describe("The Node label to look at."),
    operator: z
      .enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
      .describe("How the label relates to the values."),
    values: z.array(z.string().max(63)).max(256).optional().describe("For Gt and Lt, one whole number."),
  }),
  {
    cel: "(self.operator in ['Exists', 'DoesNotExist']) != (has(self.values) && self.values.size() > 0)",
    holds: ({ operator, values = [] }) => ["Exists", "DoesNotExist"].includes(operator) !== values.length > 0,
    message: "must be left out for Exists and DoesNotExist, and given otherwise",
    field: "values",
  },
  {
    cel: `!(self.operator in ['Gt', 'Lt']) || !has(self.values)
      || (self.values.size() == 1 && self.values[0].matches('${INTEGER}'))`,
    holds: ({ operator, values = [] }) =>
      !["Gt", "Lt"].includes(operator) || (values.length === 1 && new RegExp(INTEGER).test(values.join())),
    message: "must be one whole number for Gt and Lt",
    field: "values",
  },
);

const fieldRequirement = z.object({
  key: z.enum(["metadata.name"]).describe("The Node field to look at."),
  operator: z.enum(["In", "NotIn"]).describe("How the field relates to the values."),
  values: z.array(longName).min(1).max(256).describe("Node names."),
});

const nodeSelectorTerm = z.object({
  matchExpressions: z.array(labelRequirement).max(16).optional().describe("Requirements on labels."),
  matchFields: z.array(fieldRequirement).max(4).optional().describe("Requirements on fields."),
});
export type NodeSelectorTerm = z.output<typeof nodeSelectorTerm>;

const topologyKey = labelKey.describe("Nodes with the same value of this label are one domain.");
const instanceSelector = labelSelector.optional().describe("Instances of this namespace. Absent means none.");

const antiAffinityTerm = z.object({ labelSelector: instanceSelector, topologyKey });
export type AntiAffinityTerm = z.output<typeof antiAffinityTerm>;

const affinity = z.object({
  nodeAffinity: z
    .object({
      requiredDuringSchedulingIgnoredDuringExecution: z
        .object({
          nodeSelectorTerms: z
            .array(nodeSelectorTerm)
            .min(1)
            .max(16)
            .describe("A Node must meet all of any one term. An empty term admits none."),
        })
        .optional()
        .describe("What a Node must be like."),
    })
    .optional()
    .describe("The Nodes that it may go on."),
  instanceAntiAffinity: z
    .object({
      requiredDuringSchedulingIgnoredDuringExecution: z
        .array(antiAffinityTerm)
        .max(16)
        .optional()
        .describe("It shares no domain with these Instances, whichever comes first."),
    })
    .optional()
    .describe("The Instances that it stays away from."),
});
export type Affinity = z.output<typeof affinity>;

const spreadConstraint = z.object({
  maxSkew: z.int32().min(1).describe("How many more a domain may have than the one with fewest."),
  topologyKey,
  whenUnsatisfiable: z
    .enum(["DoNotSchedule", "ScheduleAnyway"])
    .default("DoNotSchedule")
    .describe("ScheduleAnyway makes it a preference. Earlier preferences weigh more."),
  labelSelector: instanceSelector,
});

export const placementFields = {
  affinity: affinity.optional().describe("Where it may be placed."),
  topologySpreadConstraints: z
    .array(spreadConstraint)
    .max(16)
    .optional()
    .describe("How it spreads over domains."),
};

export function templateMetadata(mostLabels: number) {
  return z
    .object({ labels: labelMap(mostLabels).optional().describe("The labels of each Instance.") })
    .optional()
    .describe("The metadata of each Instance.");
}
