// Who may call through a Gateway's service network.

import { annotationOf, LATTICE_CALLERS } from "../../../api/annotations.ts";
import type { Gateway } from "../../../api/gateway-api.ts";
import { type ConditionResult, stalled } from "../../../controller/condition-result.ts";
import { unique } from "../../../util/collections.ts";

const PRINCIPAL = /^arn:[a-z-]+:iam::\d{12}:(role|user)\/[\w+=.@/-]{1,200}$/;
/** An auth policy holds 10 KB. */
const MAX_CALLERS = 32;

/** Absent if it names none, and requests need no signature. */
export function callersOf(gateway: Gateway): string[] | undefined {
  const named = annotationOf(gateway, LATTICE_CALLERS)?.split(",");
  return named && unique(named.map((one) => one.trim())).sort();
}

export function whyBadCallers(gateway: Gateway): ConditionResult | undefined {
  const callers = callersOf(gateway) ?? [];
  if (callers.length <= MAX_CALLERS && callers.every((one) => PRINCIPAL.test(one))) return undefined;
  return stalled(
    "Invalid",
    `annotation ${LATTICE_CALLERS} must list 1 to ${MAX_CALLERS} ARNs of IAM roles or users, with commas between them; until then, who may call stays as it was`,
  );
}

/** Callers are a condition, since AWS refuses a principal that does not exist yet. */
export function authPolicyFor(vpcId: string, callers: readonly string[] | undefined): string {
  const StringEquals = { "vpc-lattice-svcs:SourceVpc": vpcId, "aws:PrincipalArn": callers };
  return JSON.stringify({
    Version: "2012-10-17",
    Statement: [
      {
        Effect: "Allow",
        Principal: "*",
        Action: "vpc-lattice-svcs:Invoke",
        Resource: "*",
        Condition: { StringEquals },
      },
    ],
  });
}
