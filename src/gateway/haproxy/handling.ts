import type { Handling, HeaderChanges, PathChange, Redirect } from "../model.ts";
import { literal, token } from "./syntax.ts";

/** Where a request came in. */
export interface Origin {
  scheme: "http" | "https";
  port: number;
}

const USUAL_PORTS = { http: 80, https: 443 };

/** A backend's own filters come after its rule's. Where only one can apply, the backend's does. */
export function combined(rule: Handling, own?: Handling): Handling {
  if (!own) return rule;
  return {
    ...rule,
    cors: own.cors ?? rule.cors,
    host: own.host ?? rule.host,
    path: own.path ?? rule.path,
    redirect: own.redirect ?? rule.redirect,
    mirrors: [...(rule.mirrors ?? []), ...(own.mirrors ?? [])],
  };
}

/** How a backend section changes a request that its policies have let through, and the response. */
export function handlingLines(rule: Handling, own: Handling | undefined, origin: Origin): string[] {
  const { host, path, redirect } = combined(rule, own);
  const changes = (phase: string, side: "request" | "response"): string[] =>
    [rule, own].flatMap((one) => headerLines(phase, one?.[side]));
  // Unlike http-response, this applies to redirects too.
  const common = [...changes("http-after-response", "response"), ...(path ? [pathLine(path)] : [])];
  if (redirect) return [...common, ...redirectLines(redirect, host, origin)];
  return [
    ...common,
    ...changes("http-request", "request"),
    ...(host === undefined ? [] : [`http-request set-header host ${literal(host)}`]),
  ];
}

function headerLines(phase: string, changes: HeaderChanges | undefined): string[] {
  if (!changes) return [];
  return [
    ...changes.remove.map((name) => `${phase} del-header ${token(name)}`),
    ...changes.set.map(([name, value]) => `${phase} set-header ${token(name)} ${literal(value)}`),
    ...changes.add.map(([name, value]) => `${phase} add-header ${token(name)} ${literal(value)}`),
  ];
}

function pathLine({ prefix, to }: PathChange): string {
  if (prefix === undefined) return `http-request set-path ${literal(to)}`;
  // With nothing before it, the rest of the path may be empty, and still needs its slash.
  const [head, skipped] = to === "" ? ["/", prefix.length + 1] : [literal(to), prefix.length];
  return `http-request set-path ${head}%[path,bytes(${skipped})]`;
}

function redirectLines(redirect: Redirect, host: string | undefined, origin: Origin): string[] {
  const scheme = redirect.scheme ?? origin.scheme;
  const port = redirect.port ?? (redirect.scheme ? USUAL_PORTS[scheme] : origin.port);
  const authority = host === undefined ? "%[var(txn.dialled)]" : literal(host);
  const location = `${scheme}://${authority}${port === USUAL_PORTS[scheme] ? "" : `:${port}`}%[pathq]`;
  return [
    `http-request set-var(txn.dialled) 'req.fhdr(host),regsub(":[0-9]*$",)'`,
    `http-request redirect location ${location} code ${redirect.status}`,
  ];
}
