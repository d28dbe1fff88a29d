// What a Gateway has room for. A route is charged for what is stored of it, and for what a proxy must repeat.

import { parseKey } from "../../api/object.ts";
import { groupBy, memoize } from "../../util/collections.ts";
import {
  type Auth,
  destinationsOf,
  FAILING,
  idOf,
  type Limit,
  patternsIn,
  type Route,
  type Rule,
  sourcesIn,
} from "../model.ts";
import { importedBy } from "../names.ts";
import type { Claim } from "../policy/claims.ts";
import { MAX_FETCHED_KEYS } from "../policy/jwks.ts";
import { cellsOf, compile } from "../regex/dfa.ts";
import { sourceIdOf } from "../wire.ts";
import type { Holders } from "./parts.ts";
import type { BoundRoute } from "./routes.ts";

/** A proxy repeats a policy's checks for each share of each rule. */
const BYTES_OF_A_CHECK = 16;
/** Each import has one, with its key. */
const BYTES_OF_A_CERTIFICATE = 1024;
/** Proxies keep the keys of all sources in one ConfigMap. */
const BYTES_OF_A_KEY_SOURCE = 32 * 1024;
const BYTES_OF_AN_AUTOMATON = 512;
const CHECKS = { forAnIssuer: 10, forALimit: 5 };

export const bytesOf = memoize((value: object) => Buffer.byteLength(JSON.stringify(value)));

export interface Applicant {
  bound: BoundRoute;
  own: Holders;
  parts: Route[];
}

/** Of the room, what a Gateway's own policies may take. */
const POLICIES_SHARE = 3 / 4;

/** The newest policies that do not fit lose their terms, and so fail closed. */
export function fitPolicies(
  written: Holders,
  room: number,
): { inherited: Holders; closedPolicies: string[] } {
  const kept: Holders = { auth: [], rateLimit: [] };
  const closedPolicies: string[] = [];
  const admit = <Terms>(claim: Claim<Terms>, own: Claim<Terms>[]): void => {
    own.push(claim);
    if (bytesOfGateway(kept) <= room * POLICIES_SHARE) return;
    closedPolicies.push(claim.policy.stamp);
    own.splice(-1, 1, { ...claim, policy: { ...claim.policy, terms: undefined } });
  };
  for (const claim of written.rateLimit) admit(claim, kept.rateLimit);
  for (const claim of written.auth) admit(claim, kept.auth);
  return { inherited: kept, closedPolicies };
}

/** Of routes given oldest first, those to serve. One that is left out stays as a closed one if it has its own auth. */
export function fit(
  all: readonly Applicant[],
  inherited: Holders,
  room: number,
): { routes: Route[]; leftOut: Set<string> } {
  const left = room - bytesOfGateway(inherited);
  const fences = new Map(
    all.flatMap(({ bound, own, parts }) => (own.auth.length > 0 ? [[bound, parts.map(closed)]] : [])),
  );
  const expenseOf = (key: string, { key: route }: BoundRoute, bytes: number): Expense => ({
    key,
    namespace: parseKey(route).namespace ?? "",
    bytes,
  });
  // What a namespace's routes share is charged to the oldest that has it, which is the last to go.
  const paid = new Set<string>();
  const once = ({ key }: BoundRoute, shared: readonly (readonly [string, number])[]): number =>
    sum(shared, ([id, bytes]) => {
      const item = `${parseKey(key).namespace} ${id}`;
      const due = paid.has(item) ? 0 : bytes;
      paid.add(item);
      return due;
    });
  // These come first, so a namespace loses them last.
  const expenses = [
    ...[...fences].map(([bound, parts]) =>
      expenseOf(
        `closed ${idOf(bound)}`,
        bound,
        sum(parts, (part) => bytesOfRoute(part, 0)),
      ),
    ),
    ...all.map(({ bound, own, parts }) => {
      const bytes =
        sum(parts, (part) => bytesOfRoute(part, checksOf(part, [own, inherited]))) + bytesOfPolicies(own);
      // One that can never fit must not pay for the others.
      const shared = [...new Map([...sourcesOf(own), ...authoritiesOf(bound)])];
      const isHopeless = bytes + sum(shared, ([, size]) => size) > left;
      return expenseOf(
        idOf(bound),
        bound,
        isHopeless ? Number.POSITIVE_INFINITY : bytes + once(bound, shared),
      );
    }),
  ];
  const dropped = new Set(overBudget(expenses, left));
  const routes = all.flatMap(({ bound, parts }) => {
    if (!dropped.has(idOf(bound))) return parts;
    return dropped.has(`closed ${idOf(bound)}`) ? [] : (fences.get(bound) ?? []);
  });
  return { routes, leftOut: new Set(all.map(({ bound }) => idOf(bound)).filter((id) => dropped.has(id))) };
}

function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((before, item) => before + amountOf(item), 0);
}

function closed({ kind, key, firstRule, hosts, rules, auth }: Route): Route {
  const failing = rules.map(({ matches }) => ({ matches, shares: FAILING }));
  return { kind, key, firstRule, hosts, rules: failing, auth, isClosed: true };
}

const sourcesOf = ({ auth }: Holders): (readonly [string, number])[] =>
  auth
    .flatMap(({ policy }) => sourcesIn(policy))
    .map((source) => [sourceIdOf(source), BYTES_OF_A_KEY_SOURCE]);
const authoritiesOf = ({ backends }: BoundRoute): (readonly [string, number])[] =>
  backends.flatMap(({ tls, authorities = "" }) =>
    tls?.authorities ? [[tls.authorities, bytesOf([authorities])]] : [],
  );

const bytesOfPolicies = ({ auth, rateLimit }: Holders): number =>
  sum<Claim>([...auth, ...rateLimit], ({ policy }) => bytesOf(policy));
const bytesOfGateway = (holders: Holders): number =>
  bytesOfPolicies(holders) + new Map(sourcesOf(holders)).size * BYTES_OF_A_KEY_SOURCE;

function checksOf(part: Route, holders: readonly Holders[]): number {
  const named = <Terms>(claims: readonly Claim<Terms>[], ...keys: unknown[]): Terms[] =>
    claims.flatMap(({ policy }) => (keys.includes(policy.key) && policy.terms ? [policy.terms] : []));
  const ofAuth = ({ issuers }: Auth): number =>
    sum(issuers, ({ keys, source }) => CHECKS.forAnIssuer + (source ? MAX_FETCHED_KEYS : keys.length));
  const ofLimits = (limits: Limit[]): number => limits.length * CHECKS.forALimit;
  return sum(
    holders,
    ({ auth, rateLimit }) =>
      sum(named(auth, part.auth, part.gatewayAuth), ofAuth) +
      sum(named(rateLimit, part.rateLimit, part.gatewayRateLimit), ofLimits),
  );
}

/** A path's is compiled twice. */
const bytesOfPatterns = memoize((matches: Rule["matches"]): number =>
  sum(matches.flatMap(patternsIn), (pattern) => 2 * (BYTES_OF_AN_AUTOMATON + cellsOf(compile(pattern)))),
);

function bytesOfRoute({ rules, ...route }: Route, checks: number): number {
  const listeners = new Set(route.hosts.map(({ listener }) => listener)).size;
  const bytesOfRule = (rule: Rule): number => {
    const redirects = [rule, ...rule.shares.map(({ handling }) => handling)].filter((one) => one?.redirect);
    const copies = rule.redirect ? listeners : rule.shares.length + redirects.length * listeners;
    const lookUps = bytesOf(rule.matches) * rule.shares.length * route.hosts.length;
    const imports = destinationsOf(rule).filter(({ backend }) => importedBy(backend)).length;
    const extras = imports * BYTES_OF_A_CERTIFICATE + bytesOfPatterns(rule.matches);
    return (bytesOf(rule) + checks * BYTES_OF_A_CHECK) * copies + lookUps + extras;
  };
  return sum(rules, bytesOfRule) + bytesOf(route);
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
  const total = (some: readonly Expense[]): number => sum(some, ({ bytes }) => bytes);
  const dropped = expenses.filter(({ bytes }) => bytes > budget).map(({ key }) => key);
  const kept = expenses.filter(({ bytes }) => bytes <= budget);
  const tenants = [...groupBy(kept, ({ namespace }) => namespace).values()].map((own) => ({
    own,
    used: total(own),
  }));
  for (let excess = total(kept) - budget; excess > 0 && tenants.length > 0; ) {
    const largest = tenants.reduce((a, b) => (b.used >= a.used ? b : a));
    const newest = largest.own.pop();
    if (!newest) break;
    dropped.push(newest.key);
    largest.used -= newest.bytes;
    excess -= newest.bytes;
  }
  return dropped;
}
