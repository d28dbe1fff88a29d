// The frontend that reads one port's requests.

import { type Listener, type Route, readsRequests, type Share } from "../model.ts";
import { type Candidate, sitesOf } from "../precedence.ts";
import type { Backends } from "./backends.ts";
import type { Link } from "./binds.ts";
import { CHOSEN } from "./choice.ts";
import { dispatchFor } from "./dispatch.ts";
import type { Origin } from "./handling.ts";
import { NOT_FOUND } from "./list.ts";
import type { Patterns } from "./patterns.ts";
import { type Numbered, numberSites, siteActions } from "./sites.ts";
import type { Files } from "./syntax.ts";
import { COUNTING, HTTP_LOG } from "./telemetry.ts";

const MAX_HEADER_BYTES = 60 * 1024;
const MAX_URL_BYTES = 16 * 1024;

/** Backends differ on what these mean, so no policy could be sure of the path. */
export const AMBIGUOUS_PATH = /%00|[\x5C\x23]|(\/|%2F|%5C)\.\.?(\/|%2F|%5C|;|%3B|$)|;[^/;]*(%2F|%5C)/;

const NORMALIZERS = [
  "percent-decode-unreserved strict",
  "path-merge-slashes",
  "path-strip-dot",
  "path-strip-dotdot full",
];

const CONDITIONS = [
  "acl is_decided var(txn.backend) -m beg b",
  "acl has_path path -m beg /",
  String.raw`acl is_untidy path -m sub % /. // \x5C \x23`,
  "acl is_upgrade req.fhdr(upgrade) -m found",
  "acl is_websocket req.hdr(upgrade) -i -m str websocket",
  `acl is_ambiguous path -m reg '${AMBIGUOUS_PATH.source}'`,
];

const LIMITS = [
  `http-request return status 414 if { url,length gt ${MAX_URL_BYTES} }`,
  `http-request return status 431 if { req.hdrs,length gt ${MAX_HEADER_BYTES + "\r\n".length} }`,
];

// A tunnel of another protocol would carry requests past the routes and their policies.
const TIDYING = [
  "http-request return status 400 unless has_path",
  "http-request set-header upgrade websocket if is_websocket",
  "http-request del-header upgrade unless is_websocket",
  ...NORMALIZERS.map((normalizer) => `http-request normalize-uri ${normalizer} if is_untidy`),
  "http-request set-var(txn.sent) pathq if is_untidy",
  "http-request normalize-uri percent-to-uppercase strict if is_untidy",
  "http-request return status 400 if is_ambiguous",
  "http-request unset-var(txn.backend)",
];

export interface Setting {
  routes: readonly Route[];
  link: Link;
  backends: Backends;
  files: Files;
  patterns: Patterns;
}

/** All but its binds. `socketOf` is for a port on which each listener has a socket of its own, and gives its ID. */
export function httpLines(
  origin: Origin,
  listeners: readonly Listener[],
  { routes, backends, files, patterns }: Setting,
  socketOf?: (listener: string) => number,
): string[] {
  const sites = numberSites(sitesOf(listeners, routes.filter(readsRequests)));
  const backendOf = ({ route, rule }: Candidate, share: Share): string =>
    backends.forRequests(route, rule, share, origin);
  const { lookUp, prepare, list } = dispatchFor(sites, backendOf, files, patterns);
  const hasCalls = sites.some(({ candidates }) => candidates.some(({ route }) => route.kind === "GRPCRoute"));
  return [
    ...HTTP_LOG,
    ...CONDITIONS,
    "http-request set-var(txn.host) req.fhdr(host)",
    ...LIMITS,
    ...siteActions(sites, "var(txn.host),field(1,:)", files).map((action) => `http-request ${action}`),
    ...(socketOf ? misdirectionLines(sites, socketOf, files) : []),
    ...(hasCalls
      ? ["http-request set-timeout client 1h if { req.fhdr(content-type) -m beg application/grpc }"]
      : []),
    "http-request set-header x-forwarded-for %[src]",
    `http-request set-header x-forwarded-proto ${origin.scheme}`,
    ...lookUp,
    // Most requests are done here.
    "http-request allow if is_decided has_path !is_untidy !is_upgrade",
    ...TIDYING,
    ...lookUp,
    ...prepare,
    // Escapes are matched in upper case, and passed on as they came.
    "http-request set-pathq %[var(txn.sent)] if { var(txn.sent) -m found }",
    ...COUNTING,
    `use_backend %[${CHOSEN.section}] if is_decided`,
    ...list,
    `default_backend ${NOT_FOUND}`,
  ];
}

/** A client may reuse a connection for any host that its certificate covers. The answer makes it open another. */
function misdirectionLines(
  sites: readonly Numbered[],
  socketOf: (listener: string) => number,
  files: Files,
): string[] {
  const sockets = files.addMap(sites.map(({ first, listener }) => [first, socketOf(listener)]));
  return [
    `http-request set-var(txn.socket) var(txn.site),map_int_int(${sockets})`,
    "http-request return status 421 if { var(txn.socket) -m found } !{ so_id,sub(txn.socket) -m int 0 }",
  ];
}
