// Which match of which route a request goes to, by Gateway API's rules.

import { by, groupBy, uniqueBy } from "../util/collections.ts";
import { coversHost, mostSpecificFirst } from "./hostnames.ts";
import type { Host, Listener, Match, Route, Rule } from "./model.ts";
import { hasWidenedPath } from "./model.ts";

export interface Candidate {
  route: Route;
  rule: Rule;
  match: Match;
}

/** A hostname of one listener. A request that none of its candidates match goes on to the wider ones of that listener. */
export interface Site {
  listener: string;
  hostname: string;
  /** The first that matches wins. */
  candidates: Candidate[];
}

export const strongestFirst = by<Pick<Candidate, "match">>(
  ({ match }) => !match.isExact,
  // What is not supported has no rank, so no prefix may be trusted to come first.
  ({ match }) => !hasWidenedPath(match),
  // A regular expression counts as the text that it begins with, and a prefix as its path and a slash.
  ({ match }) => -match.path.length - Number(!match.isStem),
  ({ match }) => !match.isStem,
  ({ match }) => match.method === undefined,
  ({ match }) => -(match.headers?.length ?? 0),
  ({ match }) => -(match.query?.length ?? 0),
);

/** The sites of one port's listeners, given routes oldest first. A host belongs to its most specific listener alone. */
export function sitesOf(listeners: readonly Listener[], routes: readonly Route[]): Site[] {
  const ranked = listeners.toSorted(mostSpecificFirst);
  const serves = ({ listener, hostname }: Host): boolean => {
    const owner = ranked.find((one) => coversHost(one.hostname, hostname));
    return owner?.name === listener && !owner.isClosed;
  };
  const claims = routes.flatMap((route) => route.hosts.map((host) => ({ ...host, route }))).filter(serves);
  const byHostname = groupBy(claims, ({ hostname }) => hostname);
  const hosts = [...listeners.map(({ name, hostname }) => ({ listener: name, hostname })), ...claims];
  return uniqueBy(hosts, ({ hostname }) => hostname).map(({ listener, hostname }) => {
    const candidates = (byHostname.get(hostname) ?? []).flatMap(({ route }) =>
      route.rules.flatMap((rule) => rule.matches.map((match) => ({ route, rule, match }))),
    );
    return { listener, hostname, candidates: candidates.sort(strongestFirst) };
  });
}

/** The sites that a request for this host may come to, most specific first. */
export function sitesFor(sites: readonly Site[], host: string): Site[] {
  const covering = sites.filter(({ hostname }) => coversHost(hostname, host)).sort(mostSpecificFirst);
  return covering.filter(({ listener }) => listener === covering[0]?.listener);
}
