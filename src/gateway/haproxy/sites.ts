// From a host's name to its site.

import { by } from "../../util/collections.ts";
import { ANY_HOST, coversHost, isWildcard, mostSpecificFirst } from "../hostnames.ts";
import type { Site } from "../precedence.ts";
import { type Files, hex } from "./syntax.ts";

/** A site's number, and that of the last site within it. */
export type Numbered = Site & { first: number; last: number };

/** Read backwards, the hosts within a wildcard follow it directly, so one range of numbers stands for them all. */
export function numberSites(sites: readonly Site[]): Numbered[] {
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

/** The number of the site that takes all other hosts, or -1. */
export const catchAllIn = (sites: readonly Numbered[]): number =>
  sites.find(({ hostname }) => hostname === ANY_HOST)?.first ?? -1;

/** The actions that set txn.site by the name that a sample gives. */
export function siteActions(sites: readonly Numbered[], name: string, files: Files): string[] {
  const named = sites.filter(({ hostname }) => hostname !== ANY_HOST).sort(mostSpecificFirst);
  const otherwise = catchAllIn(sites);
  if (named.length === 0) return [`set-var(txn.site) int(${otherwise})`];

  const mapOf = (some: readonly Numbered[]): string =>
    files.addMap(some.map(({ hostname, first }) => [hex(hostname.replace("*", "")), first]));
  const host = `${name},lower,rtrim(.),hex`;
  const exact = mapOf(named.filter(({ hostname }) => !isWildcard(hostname)));
  const wildcards = named.filter(({ hostname }) => isWildcard(hostname));
  if (wildcards.length === 0) return [`set-var(txn.site) ${host},map_str_int(${exact},${otherwise})`];
  return [
    `set-var(txn.site) ${host},map_str_int(${exact},-1)`,
    `set-var(txn.site) ${host},map_end_int(${mapOf(wildcards)},${otherwise}) if { var(txn.site) -m int lt 0 }`,
  ];
}
