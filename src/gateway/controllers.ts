import type { Controller } from "../controller/controller.ts";
import { proxiesController } from "./deploy/controller.ts";
import type { ProxySettings } from "./deploy/pods.ts";
import { authPolicies } from "./policy/auth.ts";
import { backReferenceControllers } from "./policy/back-references.ts";
import { policyStatusController } from "./policy/controller.ts";
import { POLICY_KINDS } from "./policy/kinds.ts";
import { rateLimitPolicies } from "./policy/rate-limit.ts";
import { classController } from "./status/class.ts";
import { gatewayController } from "./status/gateway.ts";
import { routeController } from "./status/route.ts";

export function gatewayControllers(settings: ProxySettings): Controller[] {
  return [
    classController,
    gatewayController,
    proxiesController(settings),
    routeController,
    policyStatusController("rate-limit-policy", rateLimitPolicies),
    policyStatusController("auth-policy", authPolicies),
    ...backReferenceControllers(POLICY_KINDS),
  ].map((controller) => ({ ...controller, group: "gateway-api" }));
}
