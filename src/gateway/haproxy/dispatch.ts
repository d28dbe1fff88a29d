// From a request to a backend. Where host and path decide alone, maps do it at one cost for any number of routes.
// Other requests go down a list of the matches that may concern them, in order of precedence.

import { getOrCreate, groupBy } from "../../util/collections.ts";
import { mostSpecificFirst } from "../hostnames.ts";
import { hasWidenedPath, type Match } from "../model.ts";
import type { Candidate, Site } from "../precedence.ts";
import { bypassableIn, exceptionsIn } from "./bypasses.ts";
import { END, FOLDING, foldedKeyOf, keyOf, prefixesOf } from "./keys.ts";
import { type BackendOf, listFor, namespaceOf, namespacesOf } from "./list.ts";
import type { Patterns } from "./patterns.ts";
import type { Numbered } from "./sites.ts";
import { type Files, hex } from "./syntax.ts";

const UNDECIDED = "-";

export interface Dispatch {
  /** Given txn.site, sets txn.backend if the maps know it. */
  lookUp: string[];
  /** Prepares for the list. */
  prepare: string[];
  list: string[];
}

/** The maps choose the longest key, but a widened path comes before its namespace's longer prefixes that begin with it. */
function decisiveIn({ candidates }: Site): (candidate: Candidate) => boolean {
  const stems = groupBy(
    candidates.filter(({ match }) => hasWidenedPath(match)),
    namespaceOf,
  );
  const isUnderStem = (candidate: Candidate): boolean =>
    namespacesOf(candidate).some((namespace) =>
      stems.get(namespace)?.some(({ match }) => keyOf(candidate.match).startsWith(match.path)),
    );
  return (candidate) => {
    const { method, headers, query, pattern, isExact } = candidate.match;
    const isPlain =
      !method && !headers && !query && pattern === undefined && candidate.rule.shares.length === 1;
    return isPlain && (isExact === true || !isUnderStem(candidate));
  };
}

export function dispatchFor(
  numbered: readonly Numbered[],
  backendOf: BackendOf,
  files: Files,
  patterns: Patterns,
): Dispatch {
  const bypassable = bypassableIn(numbered);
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
      "http-request set-var(txn.path) path",
      `http-request set-var(txn.backend) ${siteAnd("txn.path")},map_beg(${files.addMap(paths)})`,
      ...(bypassable.size > 0 ? foldingLines(numbered, bypassable, files) : []),
    ],
    ...listFor(listed, { bypassable, exceptions: exceptionsIn(numbered) }, backendOf, patterns),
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
      const id = getOrCreate(folded, hex(first + foldedKeyOf(match), "latin1"), () => folded.size + 1);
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
