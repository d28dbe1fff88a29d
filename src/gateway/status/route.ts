import type { AnyRoute } from "../../api/gateway-api.ts";
import { type Kind, keyOf, parseKey, refKey } from "../../api/object.ts";
import type { Condition } from "../../api/schema/status.ts";
import { type ConditionResult, met, stalled, waiting } from "../../controller/condition-result.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import type { ItemOf, Reader } from "../../kube/reader.ts";
import { ENDPOINT_READS, locator } from "../deploy/endpoints.ts";
import { type Cut, cutsOnRoute, endpointCuts } from "../deploy/quota.ts";
import { idOf } from "../model.ts";
import { CONTROLLER_NAME } from "../names.ts";
import { type Assembly, assemblies, MAX_ROUTING_BYTES } from "../translate/assemble.ts";
import { type GatewayPlan, gatewayPlans } from "../translate/gateways.ts";
import { BOUND_ROUTES, type BoundRoute, boundRoutesOf, type Parent } from "../translate/routes.ts";
import { writeRouteStatus } from "./write.ts";

const READS = [...BOUND_ROUTES, gatewayPlans, assemblies, endpointCuts, ...ENDPOINT_READS] as const;
type Read = Reader<ItemOf<typeof READS>>;

const leftOut = (assembly: Assembly): string[] => assembly.leftOut;
const networkOf = ({ network }: GatewayPlan): string => (network ? refKey(network) : "");

export function routeController(kind: Kind<AnyRoute>): Controller {
  return controller(kind, {
    name: kind.name.replace("Route", "-route").toLowerCase(),
    enabledWhen: kind,
    reads: READS,
    permissions: allow(kind, ["update"], "status"),
    reconcile(route, ctx) {
      const binding = {
        controllerName: CONTROLLER_NAME,
        bound: ctx.get(boundRoutesOf(route.kind), keyOf(route)),
      };
      return writeRouteStatus(ctx, kind, route, binding, (bound, parent, inStatus) => {
        const refusal = whyNoRoom(ctx, bound, parent);
        if (refusal) return { refusal };
        return {
          unresolved: whyOutOfReach(ctx, bound, parent),
          EndpointsDropped: droppedEndpoints(ctx, bound, parent, inStatus),
        };
      });
    },
  });
}

function whyNoRoom(read: Read, bound: BoundRoute, { gateway }: Parent): ConditionResult | undefined {
  if (!read.get(assemblies, gateway, leftOut)?.includes(idOf(bound))) return undefined;
  const full = `Gateway ${parseKey(gateway).name} has room for ${MAX_ROUTING_BYTES / 1024} KiB of routes and policies`;
  return stalled("UnsupportedValue", `${full}, and this namespace is past its share; use another Gateway`);
}

/** What is shown stands while the Gateway's endpoints are yet to be counted, as after a restart. */
function droppedEndpoints(
  read: Read,
  { backends }: BoundRoute,
  { gateway }: Parent,
  inStatus: readonly Condition[],
): ConditionResult | undefined {
  const ownOf = (cuts: Cut[]): Cut[] =>
    cuts.filter(({ backend }) => backends.some(({ id }) => id === backend));
  const cuts = read.get(endpointCuts, gateway, ownOf);
  if (cuts) return cutsOnRoute(cuts);
  const old = inStatus.find(({ type }) => type === "EndpointsDropped");
  return old && met(old.reason, old.message);
}

function whyOutOfReach(
  read: Read,
  { backends }: BoundRoute,
  { gateway }: Parent,
): ConditionResult | undefined {
  const locate = locator(read, read.get(gatewayPlans, gateway, networkOf) ?? "");
  const lost = backends.find((backend) => locate(backend).isOutOfReach);
  if (lost?.kind === "ServiceImport")
    return waiting(
      "BackendUnreachable",
      `${lost.kind} ${lost.key} is at public addresses; give the Gateway's Network a NATGateway of their family`,
    );
  const advice = "put it in that Network, or in one that is peered with it";
  return (
    lost &&
    waiting("BackendUnreachable", `${lost.kind} ${lost.key} is not in the Gateway's Network; ${advice}`)
  );
}
