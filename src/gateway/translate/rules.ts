import type { AnyRoute } from "../../api/gateway-api.ts";
import type { HTTPBackendRef, HTTPRouteMatch, HTTPRouteRule } from "../../api/http-route.ts";
import type { ConditionResult } from "../../controller/condition-result.ts";
import { nonEmpty, uniqueBy } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";
import { type Destination, FAILING, type Match, type Rule, SECTION_NAME, type Share } from "../model.ts";
import { type Backend, type BackendReader, resolveBackend } from "./backends.ts";
import { type FilterContext, handlingOf, translateFilters } from "./filters.ts";
import { asHttpRule } from "./grpc.ts";
import { translateMatch, Unsupported } from "./matches.ts";
import { widenMatch } from "./widen.ts";

/** Compiling one may take milliseconds. */
const MAX_PATTERNS = 64;

export interface RoutePlan {
  rules: Rule[];
  backends: Backend[];
  /** The first reference that does not resolve. */
  unresolved?: ConditionResult;
  /** Why some rules are not served as written, and whether that goes for all. */
  dropped: string[];
  isUnsupported: boolean;
}

/** What a provider makes of all that the model can say. The checks throw `Unsupported`. */
export interface Restrictions {
  checkMatch?(match: Match): void;
  checkRule?(rule: HTTPRouteRule): void;
  /** The backend as it will be used, or why it cannot be. */
  admit?(backend: Backend): Backend | ConditionResult;
}

export function planRules(read: BackendReader, route: AnyRoute, restrictions: Restrictions = {}): RoutePlan {
  const written = nonEmpty(rulesOf(route)) ?? [{}];
  const plan: RoutePlan = { rules: [], backends: [], dropped: [], isUnsupported: false };
  const destinationOf = (reference: HTTPBackendRef): Destination | undefined => {
    const resolved = resolveBackend(read, route, reference);
    const found = "reason" in resolved ? resolved : (restrictions.admit?.(resolved) ?? resolved);
    if ("reason" in found) plan.unresolved ??= found;
    if ("reason" in found || reference.weight === 0) return undefined;
    plan.backends.push(found);
    return { backend: found.id, isH2c: found.isH2c, tls: found.tls };
  };
  const hasTooMany = written.flatMap(({ matches = [] }) => matches.flatMap(patternsOf)).length > MAX_PATTERNS;
  const matchOf = (given: HTTPRouteMatch): Match => {
    if (hasTooMany && patternsOf(given).length > 0)
      throw new Unsupported(`more than ${MAX_PATTERNS} regular expressions in a route`);
    const match = translateMatch(given);
    restrictions.checkMatch?.(match);
    return match;
  };

  for (const [at, rule] of written.entries()) {
    const backends = (rule.backendRefs ?? []).map((reference) => ({
      reference,
      to: destinationOf(reference),
    }));
    const asWritten = nonEmpty(rule.matches ?? []) ?? [{}];
    const name = SECTION_NAME.test(rule.name ?? "") ? rule.name : undefined;
    try {
      const context = { matches: asWritten.map(matchOf), destinationOf };
      restrictions.checkRule?.(rule);
      const shares =
        nonEmpty(backends.flatMap(({ reference, to }) => shareOf(reference, to, context))) ?? FAILING;
      plan.rules.push({ name, matches: context.matches, ...handlingOf(rule, context), shares });
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      plan.dropped.push(`spec.rules[${at}] has what is not supported: ${error.message}`);
      // This rule may be what guards these requests, so they must not fall to another.
      const matches = asWritten.map((given) => attempt(() => matchOf(given)) ?? widenMatch(given));
      plan.rules.push({ name, matches, shares: FAILING });
    }
  }
  return {
    ...plan,
    backends: uniqueBy(plan.backends, ({ id }) => id),
    isUnsupported: plan.dropped.length === written.length,
  };
}

function rulesOf(route: AnyRoute): HTTPRouteRule[] {
  return route.kind === "GRPCRoute" ? (route.spec.rules ?? []).map(asHttpRule) : (route.spec.rules ?? []);
}

function patternsOf({ path, headers = [], queryParams = [] }: HTTPRouteMatch): unknown[] {
  return [path, ...headers, ...queryParams].filter((part) => part?.type === "RegularExpression");
}

function shareOf(
  { weight = 1, filters }: HTTPBackendRef,
  to: Destination | undefined,
  context: FilterContext,
): Share[] {
  if (weight === 0) return [];
  return [
    { weight, ...to, handling: to && filters?.length ? translateFilters(filters, context) : undefined },
  ];
}
