import { GATEWAY_API, ROUTE_KINDS } from "../api/gateway-api.ts";
import type { Source } from "../api/object.ts";
import { type Controller, type Group, inGroup } from "../controller/controller.ts";
import { proxiesController } from "./deploy/controller.ts";
import type { ProxySettings } from "./deploy/pods.ts";
import { grantController } from "./grant-controller.ts";
import { CONTROLLER_NAME } from "./names.ts";
import { authPolicies } from "./policy/auth.ts";
import { backReferenceControllers } from "./policy/back-references.ts";
import { policyStatusController } from "./policy/controller.ts";
import { POLICY_KINDS } from "./policy/kinds.ts";
import { rateLimitPolicies } from "./policy/rate-limit.ts";
import { backendTlsController } from "./status/backend-tls.ts";
import { classController } from "./status/class.ts";
import { SUPPORTED_FEATURES } from "./status/features.ts";
import { gatewayController } from "./status/gateway.ts";
import { listenerSetController } from "./status/listener-set.ts";
import { routeController } from "./status/route.ts";
import type { GatewayPlan } from "./translate/gateways.ts";

export const GATEWAY_CONTROLLERS: Group = { name: "gateway-api", crds: GATEWAY_API };

/** `latticePlans` has the Gateways that VPC Lattice serves, and no proxies. */
export function gatewayControllers(settings: ProxySettings, latticePlans: Source<GatewayPlan>): Controller[] {
  return inGroup(GATEWAY_CONTROLLERS, [
    classController("gateway-class", CONTROLLER_NAME, SUPPORTED_FEATURES),
    gatewayController,
    proxiesController(settings),
    listenerSetController,
    ...ROUTE_KINDS.map(routeController),
    backendTlsController,
    grantController,
    policyStatusController("rate-limit-policy", rateLimitPolicies, latticePlans),
    policyStatusController("auth-policy", authPolicies, latticePlans),
    ...backReferenceControllers(POLICY_KINDS),
  ]);
}
