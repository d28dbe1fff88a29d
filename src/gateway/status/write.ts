// The status of Gateways and routes, whoever serves them.

import { type AnyRoute, Gateway, type ListenerStatus, type ParentStatus } from "../../api/gateway-api.ts";
import type { Kind } from "../../api/object.ts";
import type { Condition } from "../../api/schema/status.ts";
import { type ConditionResult, met } from "../../controller/condition-result.ts";
import { type Moment, momentOf, plainConditions } from "../../controller/conditions.ts";
import type { Context } from "../../controller/context.ts";
import { mergedConditions, writeStatus } from "../../controller/shared-status.ts";
import { nonEmpty } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import { countRoutes, type Route } from "../model.ts";
import type { GatewayPlan } from "../translate/gateways.ts";
import type { BoundRoute, Parent } from "../translate/routes.ts";
import { acceptance, listenerResults } from "./gateway-conditions.ts";

const MAX_PARENTS = 32;

interface Standing {
  plan: GatewayPlan;
  Programmed: ConditionResult;
  /** Those that it has accepted. */
  routes: readonly Pick<Route, "kind" | "key" | "hosts">[];
  addresses: { type: string; value: string }[];
  /** The provider's own conditions. One that is not named stays as it is. */
  more?: Record<string, ConditionResult | undefined>;
}

export function writeGatewayStatus(
  ctx: Context<Gateway, never>,
  gateway: Gateway,
  standing: Standing,
): Promise<void> {
  const { plan, Programmed, addresses, more } = standing;
  const [{ status }, moment] = [gateway, momentOf(gateway, ctx.now)];
  const listeners = listenerStatuses(status?.listeners, undefined, standing, moment);
  const attached = new Set(plan.listeners.flatMap(({ set, isServed }) => (set && isServed ? set : [])));
  return writeStatus(ctx, Gateway, gateway, {
    addresses: nonEmpty(addresses),
    conditions: mergedConditions(
      status?.conditions,
      { Accepted: acceptance(plan), Programmed, ...more },
      moment,
    ),
    listeners,
    // Older CRDs would drop the field, and every pass would then write it again.
    attachedListenerSets: gateway.spec.allowedListeners && attached.size,
  });
}

/** Of a ListenerSet's listeners, or else of the Gateway's own. */
export function listenerStatuses(
  previous: readonly ListenerStatus[] | undefined,
  set: string | undefined,
  { plan, Programmed, routes }: Pick<Standing, "plan" | "Programmed" | "routes">,
  moment: Moment,
): ListenerStatus[] {
  return plan.listeners
    .filter((listener) => listener.set === set)
    .map((listener) => {
      const { name, section, kinds } = listener;
      const old = previous?.find((one) => one.name === section)?.conditions;
      return {
        name: section,
        supportedKinds: kinds,
        attachedRoutes: countRoutes(
          routes.filter(({ hosts }) => hosts.some((host) => host.listener === name)),
        ),
        conditions: mergedConditions(old, listenerResults(listener, Programmed), moment),
      };
    });
}

/** What a provider finds besides what the binding did. */
export interface Findings {
  refusal?: ConditionResult;
  unresolved?: ConditionResult;
  Programmed?: ConditionResult;
  EndpointsDropped?: ConditionResult;
}

export async function writeRouteStatus<T extends AnyRoute>(
  ctx: Context<T, never>,
  kind: Kind<T>,
  route: T,
  { controllerName, bound }: { controllerName: string; bound: BoundRoute | undefined },
  judge: (bound: BoundRoute, parent: Parent, inStatus: readonly Condition[]) => Findings,
): Promise<void> {
  const previous = route.status?.parents ?? [];
  const isOurs = (entry: ParentStatus): boolean => entry.controllerName === controllerName;
  const ours = (bound?.parents ?? []).map((parent): ParentStatus => {
    const inStatus =
      previous.find((entry) => isOurs(entry) && sameData(entry.parentRef, parent.reference))?.conditions ??
      [];
    const results =
      bound &&
      resultsOn(bound, parent.refusal ? { refusal: parent.refusal } : judge(bound, parent, inStatus));
    return {
      parentRef: parent.reference,
      controllerName,
      conditions: plainConditions(inStatus, results, momentOf(route, ctx.now)),
    };
  });
  const foreign = previous.filter((entry) => !isOurs(entry));
  const fitting = ours.slice(0, MAX_PARENTS - foreign.length);
  // The order of others' entries among ours is their business too.
  if (!sameData(previous.filter(isOurs), fitting))
    await ctx.updateStatus(kind, route, { ...route.status, parents: [...foreign, ...fitting] });
}

function resultsOn(
  route: BoundRoute,
  { refusal, unresolved, Programmed, EndpointsDropped }: Findings,
): Record<string, ConditionResult | undefined> {
  const isPartly = !refusal && route.dropped.length > 0;
  return {
    Accepted: refusal ?? met("Accepted"),
    ResolvedRefs: route.unresolved ?? unresolved ?? met("ResolvedRefs"),
    PartiallyInvalid: isPartly
      ? met("UnsupportedValue", `Dropped Rule: ${route.dropped.join("; ")}`)
      : undefined,
    Programmed,
    EndpointsDropped,
  };
}
