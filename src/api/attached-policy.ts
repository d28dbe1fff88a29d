// What all policies that attach to Gateways and routes have in common.

import { z } from "zod";
import { GATEWAY_GROUP } from "./gateway-api.ts";
import type { KubeObject } from "./object.ts";
import type { Column } from "./schema/define.ts";
import { count, entryName, longName } from "./schema/names.ts";
import type { Rule } from "./schema/rules.ts";
import { condition, statusOf } from "./schema/status.ts";

export const MAX_ANCESTORS = 16;

export const HEADER_NAME = /^[-A-Za-z0-9!#$%&'*+.^_`|~]+$/;

export const headerName = z.string().max(256).regex(HEADER_NAME, "must match the form of a header's name");

export const targetRef = z
  .object({
    group: z.enum([GATEWAY_GROUP]).default(GATEWAY_GROUP).describe("The target's API group."),
    kind: z
      .enum(["Gateway", "HTTPRoute", "GRPCRoute"])
      .describe("A request must pass its Gateway's policy and its route's."),
    name: longName.describe("Its name, in this namespace."),
    sectionName: longName
      .optional()
      .describe("One listener or rule of it, by name. There it replaces the policy of the whole target."),
  })
  .describe("What it applies to. Of several policies of a kind on one target, the oldest does.");

export const overridable = z
  .boolean()
  .optional()
  .describe(
    "On a Gateway: makes this a default, which a route's own policy replaces. Absent means that both apply.",
  );

export const ONLY_GATEWAYS_ARE_OVERRIDABLE: Rule<AttachedPolicy["spec"]> = {
  cel: "!has(self.overridable) || !self.overridable || self.targetRef.kind == 'Gateway'",
  holds: (self) => !self.overridable || self.targetRef.kind === "Gateway",
  message: "may be true only if the target is a Gateway",
  field: "overridable",
};

const ancestor = z.object({
  ancestorRef: z
    .object({
      group: z.string().max(253).optional().describe("Its API group."),
      kind: z.string().max(63).optional().describe("Its kind."),
      namespace: entryName.optional().describe("Its namespace."),
      name: longName.describe("Its name."),
      sectionName: longName.optional().describe("Its listener or rule."),
    })
    .describe("A Gateway that the policy reaches, or its target if it reaches none."),
  controllerName: z.string().max(253).describe("The controller that wrote this entry."),
  conditions: z.array(condition).max(8).describe("Accepted and Programmed, for this ancestor."),
});
export type Ancestor = z.output<typeof ancestor>;

export const attachedStatus = statusOf({
  routes: count.optional().describe("How many accepted routes it applies to."),
  ancestors: z.array(ancestor).max(MAX_ANCESTORS).optional().describe("How it stands on each Gateway."),
});

export const attachedColumns: Column[] = [
  { name: "Target-Kind", jsonPath: ".spec.targetRef.kind" },
  { name: "Target", jsonPath: ".spec.targetRef.name" },
  { name: "Routes", jsonPath: ".status.routes", type: "integer" },
];

export interface AttachedPolicy extends KubeObject {
  spec: { targetRef: z.output<typeof targetRef>; overridable?: boolean };
  status: z.output<typeof attachedStatus>;
}
