import { Gateway } from "../../api/gateway-api.ts";
import { keyOf } from "../../api/object.ts";
import { view } from "../../kube/view.ts";
import { by, unique, uniqueBy } from "../../util/collections.ts";
import { coversHost, HOSTNAME } from "../hostnames.ts";
import type { Listener, Policies, Policy, Route, Routing } from "../model.ts";
import { authPolicies } from "../policy/auth.ts";
import { type Claim, holderOf } from "../policy/claims.ts";
import { rateLimitPolicies } from "../policy/rate-limit.ts";
import type { Backend } from "./backends.ts";
import { bytesOf, fit } from "./budget.ts";
import { type GatewayPlan, gatewayPlans } from "./gateways.ts";
import type { ListenerPlan } from "./listeners.ts";
import { type BoundRoute, boundRoutes, routesByGateway } from "./routes.ts";

/** A routing is stored in one Secret, which holds 1 MiB, and must fit even if it does not compress. */
export const MAX_ROUTING_BYTES = 1000 * 1024;

export interface Assembly {
  routing: Routing;
  backends: Backend[];
  /** The routes that do not fit. */
  leftOut: string[];
}

/** The keys of the Services that it imports. */
export function importsOf({ backends }: Assembly): string[] {
  return unique(backends.flatMap(({ kind, key }) => (kind === "ServiceImport" ? key : [])));
}

/** All that each of Netloom's Gateways serves. */
export const assemblies = view(Gateway, {
  name: "gateway assemblies",
  reads: [gatewayPlans, boundRoutes, authPolicies.claims, rateLimitPolicies.claims],
  derive(gateway, read): Assembly | undefined {
    const key = keyOf(gateway);
    const plan = read.get(gatewayPlans, key);
    const policiesOn = (kind: "Gateway" | "HTTPRoute", target: string): Policies => ({
      auth: holderOf(read, authPolicies, kind, target)?.policy,
      rateLimit: holderOf(read, rateLimitPolicies, kind, target)?.policy,
    });
    const routes = read
      .list(routesByGateway, key)
      .map((bound) => ({ bound, own: policiesOn("HTTPRoute", bound.key) }));
    const mandatory = {
      auth: unlessOverridable(holderOf(read, authPolicies, "Gateway", key)),
      rateLimit: unlessOverridable(holderOf(read, rateLimitPolicies, "Gateway", key)),
    };
    const generation = gateway.metadata.generation ?? 0;
    return plan && assemble({ key, generation, plan, own: policiesOn("Gateway", key), mandatory }, routes);
  },
});

function unlessOverridable<Terms>(claim: Claim<Terms> | undefined): Policy<Terms> | undefined {
  return claim?.isOverridable ? undefined : claim?.policy;
}

interface Front {
  key: string;
  generation: number;
  plan: GatewayPlan;
  own: Policies;
  /** Those of its own that no route can replace. */
  mandatory: Policies;
}

function assemble(gateway: Front, attached: readonly { bound: BoundRoute; own: Policies }[]): Assembly {
  const { generation, plan, own: inherited } = gateway;
  const listeners = plan.refusal ? [] : listenersOf(plan.listeners);
  const all = attached
    .toSorted(
      by(
        ({ bound }) => bound.createdAt,
        ({ bound }) => bound.key,
      ),
    )
    .map(({ bound, own }) => ({ bound, own, route: routeOf(bound, own, gateway) }));

  const { routes, leftOut } = fit(all, inherited, MAX_ROUTING_BYTES - bytesOf(listeners));
  const served = all.filter(({ route }) => !route.isClosed && !leftOut.has(route.key));
  const policies = [inherited, ...served.map(({ own }) => own)];
  return {
    routing: {
      generation,
      listeners,
      routes,
      auth: policies.flatMap(({ auth }) => auth ?? []),
      rateLimits: policies.flatMap(({ rateLimit }) => rateLimit ?? []),
    },
    backends: uniqueBy(
      served.flatMap(({ bound }) => bound.backends),
      ({ id }) => id,
    ),
    leftOut: [...leftOut],
  };
}

function listenersOf(plans: readonly ListenerPlan[]): Listener[] {
  return plans.flatMap(({ name, port, hostname, certificates, kinds, isServed }): Listener[] => {
    if (isServed) return [{ name, port, hostname, certificates }];
    const rivals = plans.filter((other) => other.isServed && other.port === port);
    const isCoveted =
      rivals.some((other) => coversHost(other.hostname, hostname)) &&
      rivals.every((other) => other.hostname !== hostname);
    return isCoveted && kinds.length > 0 && HOSTNAME.test(hostname)
      ? [{ name, port, hostname, isClosed: true }]
      : [];
  });
}

function routeOf(
  bound: BoundRoute,
  own: Policies,
  { key: gateway, own: inherited, mandatory }: Front,
): Route {
  const { key, parents, rules, isUnsupported } = bound;
  const hosts = uniqueBy(
    parents.flatMap((parent) => (parent.gateway === gateway ? parent.hosts : [])),
    ({ listener, hostname }) => `${listener} ${hostname}`,
  );
  const atRoute = (kind: keyof Policies): string | undefined =>
    (own[kind] ?? (mandatory[kind] ? undefined : inherited[kind]))?.key;
  const route = { key, hosts, rules, auth: atRoute("auth"), rateLimit: atRoute("rateLimit") };
  if (isUnsupported) return { ...route, isClosed: true };
  return { ...route, gatewayAuth: mandatory.auth?.key, gatewayRateLimit: mandatory.rateLimit?.key };
}
