import { z } from "zod";
import type { Labels } from "../object.ts";
import { withRules } from "./rules.ts";

export const MAX_LABELS = 64;
export const MAX_SELECTOR_VALUES = 256;
const MAX_KEY_LENGTH = 317;
const WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

const KEY = `^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?${WORD}$`;

export const labelKey = z.string().max(MAX_KEY_LENGTH).regex(new RegExp(KEY));

export const labelValue = z
  .string()
  .max(63)
  .regex(
    new RegExp(`^(${WORD})?$`),
    "must match the form of a label value: letters and digits, with -, _ or . between them",
  );

export function labelMap(most: number): z.ZodRecord<z.ZodString, z.ZodString> {
  return withRules(
    z
      .record(z.string(), labelValue)
      .refine((entries) => Object.keys(entries).length <= most, `must have at most ${most} labels`)
      .meta({ maxProperties: most }),
    {
      cel: `self.all(key, key.size() <= ${MAX_KEY_LENGTH} && key.matches('${KEY}'))`,
      holds: (entries) => Object.keys(entries).every((key) => labelKey.safeParse(key).success),
      message: "keys must be label keys, such as app or example.com/tier",
    },
  );
}

const requirement = withRules(
  z.object({
    key: labelKey.describe("The label to look at."),
    operator: z
      .enum(["In", "NotIn", "Exists", "DoesNotExist"])
      .describe("How the label relates to the values."),
    values: z
      .array(labelValue)
      .max(MAX_SELECTOR_VALUES)
      .optional()
      .describe("Required for In and NotIn; empty otherwise."),
  }),
  {
    cel: "(self.operator in ['In', 'NotIn']) == (has(self.values) && self.values.size() > 0)",
    holds: ({ operator, values = [] }) => ["In", "NotIn"].includes(operator) === values.length > 0,
    message: "must be given for In and NotIn, and left out for Exists and DoesNotExist",
    field: "values",
  },
);

export const selectorFields = {
  matchLabels: labelMap(MAX_LABELS).optional().describe("Labels that must all be present with these values."),
  matchExpressions: z.array(requirement).max(32).optional().describe("Requirements that must all hold."),
};

export const labelSelector = z.object(selectorFields);
export type LabelSelector = z.output<typeof labelSelector>;

type Requirement = NonNullable<LabelSelector["matchExpressions"]>[number];

/** Kubernetes' meaning of a label selector. An absent or empty one selects everything. */
export function selects(selector: LabelSelector | undefined, present: Labels = {}): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
  return (
    Object.entries(matchLabels).every(([key, value]) => labelOf(present, key) === value) &&
    matchExpressions.every((each) => satisfies(each, labelOf(present, each.key)))
  );
}

export function satisfies(
  { operator, values = [] }: Omit<Requirement, "key">,
  value: string | undefined,
): boolean {
  if (operator === "Exists") return value !== undefined;
  if (operator === "DoesNotExist") return value === undefined;
  const listed = value !== undefined && values.includes(value);
  return operator === "In" ? listed : !listed;
}

/** `constructor` is a legal label key, so inherited properties must not count. */
export function labelOf(present: Labels | undefined, key: string): string | undefined {
  return present && Object.hasOwn(present, key) ? present[key] : undefined;
}
