// Which endpoints a Gateway has room for, and what status says of the others.

import { type ConditionResult, met } from "../../controller/condition-result.ts";
import { view } from "../../kube/view.ts";
import { getOrCreate, groupBy, memoize } from "../../util/collections.ts";
import { listSome } from "../../util/text.ts";
import { destinationsOf, type Route, type Rule } from "../model.ts";
import { MAX_ENDPOINTS, MAX_SERVERS, withinLimit } from "./shards.ts";

export interface Located {
  backend: string;
  endpoints: readonly string[];
}

/** A backend that does not get all of its endpoints. */
export interface Cut {
  backend: string;
  kept: number;
  total: number;
}

/** By the Gateway's key. */
export const endpointCuts = view<Cut[]>("endpoints past a Gateway's limit");

/** Leaves no more than a proxy takes, so that nothing is cut where status cannot see it. */
export function fitEndpoints(
  all: readonly Located[],
  routes: readonly Route[],
): { kept: Located[]; cuts: Cut[] } {
  const uses = usesOf(routes);
  const copies = withinLimit(all, MAX_ENDPOINTS).flatMap((one) =>
    Array.from({ length: uses.get(one.backend)?.size ?? 1 }, () => one),
  );
  const fitting = groupBy(withinLimit(copies, MAX_SERVERS), ({ backend }) => backend);
  const outcomes = all.map(({ backend, endpoints }) => ({
    backend,
    endpoints: fitting.get(backend)?.[0]?.endpoints ?? [],
    total: endpoints.length,
  }));
  return {
    kept: outcomes,
    cuts: outcomes.flatMap(({ backend, endpoints, total }) =>
      endpoints.length < total ? { backend, kept: endpoints.length, total } : [],
    ),
  };
}

/** A mirror's copies pass no policies. */
const usesOfRule = memoize((rule: Rule) => {
  const { name: _name, matches: _matches, shares: _shares, ...handling } = rule;
  return destinationsOf(rule).flatMap(({ backend, ...how }) => {
    const isMirror = "numerator" in how;
    const use = JSON.stringify(isMirror ? [how.isH2c, how.tls] : [handling, { ...how, weight: 0 }]);
    return backend ? { backend, use, isMirror } : [];
  });
});

/** A proxy holds a backend's endpoints once for each combination of policies and filters that leads to it. */
function usesOf(routes: readonly Route[]): Map<string, Set<string>> {
  const uses = new Map<string, Set<string>>();
  for (const { kind, isClosed, auth, rateLimit, gatewayAuth, gatewayRateLimit, rules } of routes) {
    const policies = [kind, isClosed, auth, rateLimit, gatewayAuth, gatewayRateLimit].join();
    for (const rule of rules)
      for (const { backend, use, isMirror } of usesOfRule(rule))
        getOrCreate(uses, backend, () => new Set()).add(isMirror ? use : policies + use);
  }
  return uses;
}

const ADVICE =
  "the Gateway is at its limit, so move some routes to another, or use an Internal LoadBalancer as backend";

// The condition EndpointsDropped holds when something is wrong, and is absent otherwise.

export function cutsOnRoute(cuts: readonly Cut[]): ConditionResult | undefined {
  const each = cuts.map(({ backend, kept, total }) => `${kept} of ${total} endpoints of ${backend}`);
  return cuts.length > 0
    ? met("TooManyEndpoints", `only ${listSome(each)} get requests; ${ADVICE}`)
    : undefined;
}

/** It names no backend, since those may be other tenants'. */
export function cutsOnGateway(cuts: readonly Cut[]): ConditionResult | undefined {
  const dropped = cuts.reduce((sum, { kept, total }) => sum + total - kept, 0);
  const message = `${dropped} of its endpoints get no requests, as the status of their routes shows; ${ADVICE}`;
  return dropped > 0 ? met("TooManyEndpoints", message) : undefined;
}
