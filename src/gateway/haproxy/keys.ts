// A match's path as text that begins the key of every request that it takes.

import type { Match } from "../model.ts";

/** Ends the key of a request's path, and so that of an exact match. No path has a question mark. */
export const END = "/?";

export function keyOf({ path, isExact, isStem }: Match): string {
  return isStem ? path : path + (isExact ? END : "/");
}

/** The keys of the prefixes that take all that this key does. */
export function prefixesOf(key: string): string[] {
  return [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index + 1));
}

/** The path as a backend would see it that ignores case and ; parameters, and decodes escaped slashes. */
export function folded(path: string): string {
  return path
    .toLowerCase()
    .replace(/%2f|%5c/g, "/")
    .replace(/;[^/]*/g, "")
    .replace(/\/+/g, "/");
}

export function foldedKeyOf(match: Match): string {
  const path = folded(match.path);
  return keyOf({ ...match, path: match.isExact || match.isStem ? path : path.replace(/\/$/, "") });
}

/** Does the same to a request's path, and leaves it in txn.folded. */
export const FOLDING = [
  "http-request set-var(txn.folded) path,lower",
  `http-request set-var(txn.folded) 'path,lower,regsub("%2f|%5c",/,g),regsub(";[^/]*",,g),regsub("//+",/,g)' if { path -m sub ; % }`,
];
