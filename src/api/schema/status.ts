import { z } from "zod";
import { timestamp } from "./names.ts";

export const MAX_MESSAGE_LENGTH = 2048;

const generation = z.number().int().meta({ format: "int64" });

export const condition = z.object({
  type: z.string().max(316).describe("What the condition is about."),
  status: z.enum(["True", "False", "Unknown"]).describe("Whether it holds."),
  reason: z.string().max(128).describe("Why, in one CamelCase word."),
  message: z.string().max(MAX_MESSAGE_LENGTH).default("").describe("Why, and what to do about it."),
  observedGeneration: generation.optional().describe("The generation that this was judged on."),
  lastTransitionTime: timestamp.describe("When status last changed."),
});
export type Condition = z.output<typeof condition>;

export interface CommonStatus {
  observedGeneration: number;
  conditions?: Condition[];
}

const conditions = z
  .array(condition)
  .max(16)
  .optional()
  .describe("Ready when every other condition holds; Stalled when only a person can help.");

// Without the default, tools would take an object that nobody has looked at for a healthy one.
const observedGeneration = generation.default(-1).describe("The generation that this status describes.");

/** A kind's status: its own fields, and the two that kstatus reads. */
export function statusOf<Fields extends z.ZodRawShape>(fields: Fields) {
  const keyed = conditions.meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"] });
  return z.object({ ...fields, observedGeneration, conditions: keyed });
}

/**
 * The status of a kind that has objects by the thousand. The API server tracks who owns it as a whole and not
 * field by field, which would double each object's size and be the largest cost of every write.
 */
export function leanStatusOf<Fields extends z.ZodRawShape>(fields: Fields) {
  return z.object({ ...fields, observedGeneration, conditions }).meta({ "x-kubernetes-map-type": "atomic" });
}

export function conditionOf(object: { status: CommonStatus }, type: string): Condition | undefined {
  return object.status.conditions?.find((candidate) => candidate.type === type);
}

export function hasStatus<T extends object>(object: T): object is T & { status: CommonStatus } {
  return "status" in object;
}
