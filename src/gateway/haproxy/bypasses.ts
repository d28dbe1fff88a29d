// Which matches have policies that a request would escape, if it fell to a weaker match.

import { groupBy, memoize, uniqueBy } from "../../util/collections.ts";
import { coversHost, isWildcard } from "../hostnames.ts";
import type { Route } from "../model.ts";
import { type Candidate, type Site, sitesFor } from "../precedence.ts";
import { foldedKeyOf, prefixesOf } from "./keys.ts";

/** A Gateway's policies that no route can replace are the same for all, so they do not count. */
export function bypassableIn(sites: readonly Site[]): Set<Candidate> {
  const wildcards = sites.filter(({ hostname }) => isWildcard(hostname));
  return new Set(
    sites.flatMap((site) => {
      const guarded = site.candidates.filter(({ route }) => route.auth ?? route.rateLimit);
      if (guarded.length === 0) return [];
      const byKey = groupBy(site.candidates, ({ match }) => foldedKeyOf(match));
      const wider = wildcards
        .filter((one) => one !== site && one.listener === site.listener)
        .flatMap((one) => (coversHost(one.hostname, site.hostname) ? routesOf(one.candidates) : []));
      const patterns = site.candidates.filter(({ match }) => match.pattern !== undefined);
      return guarded.filter(({ route, match }) => {
        const key = foldedKeyOf(match);
        // What a regular expression does not take falls to a prefix of the same length too.
        const below = prefixesOf(key).filter((one) => one !== key || match.pattern !== undefined);
        const shorter = below.flatMap((one) => routesOf(byKey.get(one) ?? []));
        const stems = patterns.flatMap((one) => (key.startsWith(foldedKeyOf(one.match)) ? one.route : []));
        return [shorter, stems, wider].some((others) => others.some((other) => lacksPolicyOf(route, other)));
      });
    }),
  );
}

/** What may make a path's segments differ between a proxy and a backend. */
export const SEPARATORS = [";", "%3B", "%2F", "%5C"];

/** The expressions that lift a weaker match's policies. They must not do so for a path that only looks like theirs. */
export function exceptionsIn(sites: readonly Site[]): Set<Candidate> {
  return new Set(
    sites.flatMap(({ candidates, hostname }) => {
      const patterns = candidates.filter(({ match }) => match.pattern !== undefined);
      if (patterns.length === 0) return [];
      const guarded = sitesFor(sites, hostname)
        .flatMap((site) => site.candidates)
        .filter(({ route }) => route.auth ?? route.rateLimit)
        .map(({ route, match }) => ({ route, key: foldedKeyOf(match) }));
      return patterns.filter(({ route, match }) => {
        const stem = foldedKeyOf(match);
        return guarded.some(
          (one) => (stem.startsWith(one.key) || one.key.startsWith(stem)) && lacksPolicyOf(one.route, route),
        );
      });
    }),
  );
}

/** One for each combination of policies. */
const routesOf = memoize((candidates: readonly Candidate[]): Route[] =>
  uniqueBy(
    candidates.map(({ route }) => route),
    ({ auth, rateLimit }) => `${auth} ${rateLimit}`,
  ),
);

function lacksPolicyOf(route: Route, other: Route): boolean {
  return (["auth", "rateLimit"] as const).some((kind) => route[kind] && route[kind] !== other[kind]);
}
