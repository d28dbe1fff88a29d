// What a Gateway has room for. A route is charged for what is stored of it, and for what a proxy must repeat.

import { parseKey } from "../../api/object.ts";
import { groupBy, memoize } from "../../util/collections.ts";
import { FAILING, type Policies, type Route, type Rule } from "../model.ts";
import { importedBy } from "../names.ts";

/** A proxy repeats a policy's checks for each share of each rule. */
const BYTES_OF_A_CHECK = 16;
/** Each import has one, with its key. */
const BYTES_OF_A_CERTIFICATE = 1024;
const CHECKS = { forAnIssuer: 10, forALimit: 5 };

export const bytesOf = memoize((value: object) => Buffer.byteLength(JSON.stringify(value)));

/** Of routes given oldest first, those to serve. One that is left out stays as a closed one if it has its own auth. */
export function fit(
  all: readonly { route: Route; own: Policies }[],
  inherited: Policies,
  room: number,
): { routes: Route[]; leftOut: Set<string> } {
  const fences = new Map(all.flatMap(({ route, own }) => (own.auth ? [[route.key, closed(route)]] : [])));
  const expenseOf = (key: string, route: Route, bytes: number): Expense => ({
    key,
    namespace: parseKey(route.key).namespace ?? "",
    bytes,
  });
  // These come first, so a namespace loses them last.
  const expenses = [
    ...[...fences].map(([key, fence]) => expenseOf(`closed ${key}`, fence, bytesOfRoute(fence, 0))),
    ...all.map(({ route, own }) => {
      const applied = {
        auth: own.auth && !route.gatewayAuth ? undefined : inherited.auth,
        rateLimit: own.rateLimit && !route.gatewayRateLimit ? undefined : inherited.rateLimit,
      };
      return expenseOf(
        route.key,
        route,
        bytesOfRoute(route, checksOf(own) + checksOf(applied)) + bytesOfPolicies(own),
      );
    }),
  ];
  const dropped = new Set(overBudget(expenses, room - bytesOfPolicies(inherited)));
  const routes = all.flatMap(({ route }) => {
    if (!dropped.has(route.key)) return route;
    return dropped.has(`closed ${route.key}`) ? [] : (fences.get(route.key) ?? []);
  });
  return { routes, leftOut: new Set(all.map(({ route }) => route.key).filter((key) => dropped.has(key))) };
}

function closed({ key, hosts, rules, auth }: Route): Route {
  const failing = rules.map(({ matches }) => ({ matches, shares: FAILING }));
  return { key, hosts, rules: failing, auth, isClosed: true };
}

function bytesOfPolicies({ auth, rateLimit }: Policies): number {
  return (auth ? bytesOf(auth) : 0) + (rateLimit ? bytesOf(rateLimit) : 0);
}

function checksOf({ auth, rateLimit }: Policies): number {
  return (
    (auth?.terms?.issuers ?? []).reduce((sum, { keys }) => sum + CHECKS.forAnIssuer + keys.length, 0) +
    (rateLimit?.terms?.length ?? 0) * CHECKS.forALimit
  );
}

function bytesOfRoute({ rules, ...route }: Route, checks: number): number {
  const listeners = new Set(route.hosts.map(({ listener }) => listener)).size;
  const bytesOfRule = (rule: Rule): number => {
    const copies = rule.redirect ? listeners : rule.shares.length;
    const lookUps = bytesOf(rule.matches) * rule.shares.length * route.hosts.length;
    const imports = rule.shares.filter(({ backend }) => importedBy(backend)).length;
    return (bytesOf(rule) + checks * BYTES_OF_A_CHECK) * copies + lookUps + imports * BYTES_OF_A_CERTIFICATE;
  };
  return rules.reduce((sum, rule) => sum + bytesOfRule(rule), bytesOf(route));
}

export interface Expense {
  key: string;
  namespace: string;
  bytes: number;
}

/**
 * The keys to leave out so that the rest fit, given oldest first. The namespace that uses most loses its newest,
 * so nothing that a tenant writes can push another below an equal share.
 */
export function overBudget(expenses: readonly Expense[], budget: number): string[] {
  const sum = (some: readonly Expense[]): number => some.reduce((total, { bytes }) => total + bytes, 0);
  const dropped = expenses.filter(({ bytes }) => bytes > budget).map(({ key }) => key);
  const kept = expenses.filter(({ bytes }) => bytes <= budget);
  const tenants = [...groupBy(kept, ({ namespace }) => namespace).values()].map((own) => ({
    own,
    used: sum(own),
  }));
  for (let excess = sum(kept) - budget; excess > 0 && tenants.length > 0; ) {
    const largest = tenants.reduce((a, b) => (b.used >= a.used ? b : a));
    const newest = largest.own.pop();
    if (!newest) break;
    dropped.push(newest.key);
    largest.used -= newest.bytes;
    excess -= newest.bytes;
  }
  return dropped;
}
