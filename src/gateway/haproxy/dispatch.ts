// From a request to a backend. Where host and path decide alone, maps do it at one cost for any number of routes.
// Other requests go down a list of the matches that may concern them, in order of precedence.

import { by, getOrCreate, groupBy } from "../../util/collections.ts";
import { ANY_HOST, coversHost, isWildcard, mostSpecificFirst } from "../hostnames.ts";
import type { Match } from "../model.ts";
import type { Candidate, Site } from "../precedence.ts";
import { bypassableIn } from "./bypasses.ts";
import { END, FOLDING, foldedKeyOf, keyOf, prefixesOf } from "./keys.ts";
import { type BackendOf, listFor, namespaceOf, namespacesOf } from "./list.ts";
import { type Files, hex } from "./syntax.ts";

const UNDECIDED = "-";

/** A site's number, and that of the last site within it. */
type Numbered = Site & { first: number; last: number };

export interface Dispatch {
  /** Sets txn.site, and txn.backend if the maps know it. */
  lookUp: string[];
  /** Prepares for the list. */
  prepare: string[];
  list: string[];
}

/** The maps choose the longest key, but a stem comes before its namespace's longer prefixes that begin with it. */
function decisiveIn({ candidates }: Site): (candidate: Candidate) => boolean {
  const stems = groupBy(
    candidates.filter(({ match }) => match.isStem),
    namespaceOf,
  );
  const isUnderStem = (candidate: Candidate): boolean =>
    namespacesOf(candidate).some((namespace) =>
      stems.get(namespace)?.some(({ match }) => keyOf(candidate.match).startsWith(match.path)),
    );
  return (candidate) => {
    const { method, headers, query, isExact } = candidate.match;
    const isPlain = !method && !headers && !query && candidate.rule.shares.length === 1;
    return isPlain && (isExact === true || !isUnderStem(candidate));
  };
}

export function dispatchFor(sites: readonly Site[], backendOf: BackendOf, files: Files): Dispatch {
  const numbered = numberSites(sites);
  const bypassable = bypassableIn(sites);
  const paths = numbered.flatMap((site) => {
    const isDecisive = decisiveIn(site);
    return leadersOf(site).map((leader): [string, string] => {
      const [share] = leader.rule.shares;
      return [
        hex(site.first + keyOf(leader.match)),
        share && isDecisive(leader) ? backendOf(leader, share) : UNDECIDED,
      ];
    });
  });
  const listed = numbered
    .toSorted(mostSpecificFirst)
    .map((site) => ({ ...site, candidates: listedOf(site, bypassable) }));
  return {
    lookUp: [
      ...siteLines(numbered, files),
      "http-request set-var(txn.path) path",
      `http-request set-var(txn.backend) ${siteAnd("txn.path")},map_beg(${files.addMap(paths)})`,
      ...(bypassable.size > 0 ? foldingLines(numbered, bypassable, files) : []),
    ],
    ...listFor(listed, bypassable, backendOf),
  };
}

const siteAnd = (path: string): string => `var(txn.site),concat(,${path},${END}),hex`;

/** Sends a request to the list if folding its path brings it under another bypassable match. */
function foldingLines(
  sites: readonly Numbered[],
  bypassable: ReadonlySet<Candidate>,
  files: Files,
): string[] {
  const [written, folded] = [new Map<string, number>(), new Map<string, number>()];
  for (const { first, candidates } of sites) {
    for (const { match } of candidates.filter((one) => bypassable.has(one))) {
      const id = getOrCreate(folded, hex(first + foldedKeyOf(match)), () => folded.size + 1);
      written.set(hex(first + keyOf(match)), id);
    }
  }
  const idAsWritten = `${siteAnd("txn.path")},map_beg_int(${files.addMap(written)},0)`;
  return [
    ...FOLDING,
    `http-request set-var(txn.guarded) ${siteAnd("txn.folded")},map_beg_int(${files.addMap(folded)},0)`,
    `http-request unset-var(txn.backend) unless { ${idAsWritten},sub(txn.guarded) -m int 0 }`,
  ];
}

/** Read backwards, the hosts within a wildcard follow it directly, so one range of numbers stands for them all. */
function numberSites(sites: readonly Site[]): Numbered[] {
  const sorted = sites
    .map((site) => ({ site, backwards: site.hostname.replace("*", "").split("").toReversed().join("") }))
    .sort(
      by(
        ({ site }) => site.listener,
        ({ backwards }) => backwards,
      ),
    )
    .map(({ site }) => site);
  return sorted.map((site, first) => {
    const isWithin = (other?: Site): boolean =>
      other?.listener === site.listener && coversHost(site.hostname, other.hostname);
    let last = first;
    while (isWithin(sorted[last + 1])) last++;
    return { ...site, first, last };
  });
}

function siteLines(sites: readonly Numbered[], files: Files): string[] {
  const named = sites.filter(({ hostname }) => hostname !== ANY_HOST).sort(mostSpecificFirst);
  const otherwise = sites.find(({ hostname }) => hostname === ANY_HOST)?.first ?? -1;
  if (named.length === 0) return [`http-request set-var(txn.site) int(${otherwise})`];

  const mapOf = (some: readonly Numbered[]): string =>
    files.addMap(some.map(({ hostname, first }) => [hex(hostname.replace("*", "")), first]));
  const host = "req.fhdr(host),field(1,:),lower,rtrim(.),hex";
  const exact = mapOf(named.filter(({ hostname }) => !isWildcard(hostname)));
  const wildcards = named.filter(({ hostname }) => isWildcard(hostname));
  if (wildcards.length === 0)
    return [`http-request set-var(txn.site) ${host},map_str_int(${exact},${otherwise})`];
  return [
    `http-request set-var(txn.site) ${host},map_str_int(${exact},-1)`,
    `http-request set-var(txn.site) ${host},map_end_int(${mapOf(wildcards)},${otherwise}) if { var(txn.site) -m int lt 0 }`,
  ];
}

/** The strongest candidate for each path. */
function leadersOf({ candidates }: Site): Candidate[] {
  const leaders = new Map<string, Candidate>();
  for (const candidate of candidates) getOrCreate(leaders, keyOf(candidate.match), () => candidate);
  return [...leaders.values()];
}

/** The candidates that a request may come to once the maps have failed it. */
function listedOf(site: Numbered, bypassable: ReadonlySet<Candidate>): Candidate[] {
  if (site.last > site.first) return site.candidates;
  const isDecisive = decisiveIn(site);
  const open = leadersOf(site)
    .filter((leader) => !isDecisive(leader))
    .map(({ match }) => keyOf(match));
  const reached = new Set(open.flatMap((key) => [key, ...prefixesOf(key)]));
  const overlapsGuarded = overlapping(
    site.candidates.flatMap((one) => (bypassable.has(one) ? one.match : [])),
  );
  return site.candidates.filter(
    ({ match }) => match.isStem === true || reached.has(keyOf(match)) || overlapsGuarded(foldedKeyOf(match)),
  );
}

/** Tells whether a folded key shares requests with any of these matches, once they are folded too. */
function overlapping(matches: readonly Match[]): (key: string) => boolean {
  const keys = new Set(matches.map(foldedKeyOf));
  const above = new Set([...keys].flatMap(prefixesOf));
  const stems = matches.filter(({ isStem }) => isStem).map(foldedKeyOf);
  return (key) =>
    above.has(key) ||
    [key, ...prefixesOf(key)].some((one) => keys.has(one)) ||
    stems.some((stem) => key.startsWith(stem));
}
