import { by } from "../util/collections.ts";

/** Stands for a listener or route that names no host. */
export const ANY_HOST = "*";

export const HOSTNAME = /^(\*|(\*\.)?[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*)$/;

export const isWildcard = (hostname: string): boolean => hostname.startsWith("*");

/** Whether every request for `narrow` is also one for `wide`. A wildcard stands for one label or more. */
export function coversHost(wide: string, narrow: string): boolean {
  return isWildcard(wide) ? narrow.endsWith(wide.slice(1)) : wide === narrow;
}

/** The hosts that are in both, if there are any. */
export function commonHost(a: string, b: string): string | undefined {
  if (coversHost(a, b)) return b;
  return coversHost(b, a) ? a : undefined;
}

export const mostSpecificFirst = by<{ hostname: string }>(
  ({ hostname }) => isWildcard(hostname),
  ({ hostname }) => -hostname.length,
);
