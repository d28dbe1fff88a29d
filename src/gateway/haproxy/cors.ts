import type { Cors } from "../model.ts";
import { type Files, literal } from "./syntax.ts";

const PREFIX = "access-control-";

/** They come before a route's policies, since a browser sends its preflight without credentials. */
export function corsLines(
  { origins, methods, headers, exposed, hasCredentials, maxAge }: Cors,
  files: Files,
): string[] {
  const allowed = files.add(origins.map((origin) => `${patternOf(origin)}\n`).join(""), "list");
  const set = (name: string, value: string, ...conditions: string[]): string[] =>
    value
      ? [
          `http-after-response set-header ${PREFIX}${name} ${value} if ${["is_allowed", ...conditions].join(" ")}`,
        ]
      : [];
  const listOrEcho = (name: string, given: readonly string[], asked: string): string[] =>
    given.includes("*")
      ? set(name, `%[var(${asked})]`, "is_preflight", `{ var(${asked}) -m found }`)
      : set(name, literal(given.join(", ")), "is_preflight");
  return [
    "acl is_allowed var(txn.origin) -m found",
    "acl is_preflight var(txn.asked_method) -m found",
    `http-request set-var(txn.origin) req.fhdr(origin,1) if { req.fhdr(origin,1) -m reg -f ${allowed} }`,
    `http-request set-var(txn.asked_method) req.fhdr(${PREFIX}request-method) if METH_OPTIONS { req.fhdr(origin) -m found }`,
    `http-request set-var(txn.asked_headers) req.fhdr(${PREFIX}request-headers)`,
    "http-request return status 204 if is_preflight",
    // The filter has the say, and not the backend.
    `http-after-response del-header ${PREFIX} -m beg`,
    "http-after-response add-header vary Origin",
    ...set("allow-origin", "%[var(txn.origin)]"),
    ...set("allow-credentials", hasCredentials ? "true" : ""),
    ...listOrEcho("allow-methods", methods, "txn.asked_method"),
    ...listOrEcho("allow-headers", headers, "txn.asked_headers"),
    ...set("max-age", String(maxAge), "is_preflight"),
    // With credentials, a browser takes * for a header's name.
    ...(exposed.includes("*") && hasCredentials
      ? set("expose-headers", "%[res.hdr_names]")
      : set("expose-headers", literal(exposed.join(", ")))),
  ];
}

/** It has one repeat at most, so it takes linear time. */
function patternOf(origin: string): string {
  if (origin === "*") return "^.";
  const escaped = origin.replace(/[^\w*]/g, (character) => `\\x${character.charCodeAt(0).toString(16)}`);
  return `^${escaped.replace("*", "[^/:]+")}$`;
}
