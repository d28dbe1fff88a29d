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

export const withoutParameters = (path: string): string => path.replace(/;[^/]*/g, "");

/** The path as a backend would see it that decodes every escape, and ignores case and ; parameters. Its characters are bytes. */
export function folded(path: string): string {
  const decoded = path
    .replace(/%([\da-f]{2})/gi, (_escape, digits: string) => String.fromCharCode(Number.parseInt(digits, 16)))
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  return withoutParameters(decoded.replaceAll("\\", "/")).replace(/\/+/g, "/");
}

export function foldedKeyOf(match: Match): string {
  const path = folded(match.path);
  return keyOf({ ...match, path: match.isExact || match.isStem ? path : path.replace(/\/$/, "") });
}

/** Does the same to a request's path, and leaves it in txn.folded. */
export const FOLDING = [
  "http-request set-var(txn.folded) path,lower",
  String.raw`http-request set-var(txn.folded) 'path,url_dec,lower,regsub("\\x5C",/,g),regsub(";[^/]*",,g),regsub("//+",/,g)' if { path -m sub ; % }`,
];
