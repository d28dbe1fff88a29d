import type {
  HeaderModifier,
  HTTPBackendRef,
  HTTPRouteFilter,
  HTTPRouteRule,
  PathModifier,
} from "../../api/http-route.ts";
import { nonEmpty } from "../../util/collections.ts";
import { parseDuration } from "../../util/duration.ts";
import { HOSTNAME, isWildcard } from "../hostnames.ts";
import type { Cors, Destination, Handling, HeaderChanges, Match, Mirror, PathChange } from "../model.ts";
import { checkedName, checkedPair, checkedPath, Unsupported } from "./matches.ts";

/** Connections are shared between routes, so none may change where a message ends. */
const FRAMING = new Set(["connection", "content-length", "keep-alive", "te", "transfer-encoding", "upgrade"]);
const REDIRECT_CODES = new Set([301, 302, 303, 307, 308]);
const ORIGIN = /^(\*|https?:\/\/(\*|(\*\.)?[a-z\d.-]+)(:\d{1,5})?)$/i;
const USUAL_PORT = /(?<=^http:.*):80$|(?<=^https:.*):443$/;
const MAX_CORS_LENGTH = 4096;

export interface FilterContext {
  matches: readonly Match[];
  /** Nothing if the reference does not resolve. */
  destinationOf: (reference: HTTPBackendRef) => Destination | undefined;
}

/** What a rule does besides choosing a backend. Throws if any part of it is not supported. */
export function handlingOf(rule: HTTPRouteRule, context: FilterContext): Handling {
  const { filters = [], backendRefs = [] } = rule;
  if (rule.retry || rule.sessionPersistence) throw new Unsupported("retry and sessionPersistence");
  for (const backend of [{ filters: [] }, ...backendRefs]) {
    const types = new Set([...filters, ...(backend.filters ?? [])].map(({ type }) => type));
    if (types.has("RequestRedirect") && types.has("URLRewrite"))
      throw new Unsupported("a redirect with a rewrite");
  }
  return { timeoutMs: timeoutOf(rule), ...translateFilters(filters, context) };
}

export function translateFilters(filters: readonly HTTPRouteFilter[], context: FilterContext): Handling {
  const others = filters.filter(({ type }) => type !== "RequestMirror");
  if (new Set(others.map(({ type }) => type)).size < others.length)
    throw new Unsupported("a repeated filter");
  const mirrors = filters.flatMap(({ requestMirror }) =>
    requestMirror ? mirrorOf(requestMirror, context) : [],
  );
  const handling: Handling = { mirrors: nonEmpty(mirrors) };
  for (const filter of others) Object.assign(handling, translateFilter(filter, context.matches));
  return handling;
}

function mirrorOf(
  { backendRef, percent = 100, fraction }: NonNullable<HTTPRouteFilter["requestMirror"]>,
  { destinationOf }: FilterContext,
): Mirror[] {
  const { numerator, denominator = 100 } = fraction ?? { numerator: percent };
  const destination = destinationOf(backendRef);
  return destination && destination.tls !== null && numerator > 0
    ? [{ ...destination, numerator, denominator }]
    : [];
}

function corsOf(given: HTTPRouteFilter["cors"] = {}): Cors {
  const { allowOrigins = [], allowCredentials = false, maxAge = 5 } = given;
  if (!allowOrigins.every((origin) => ORIGIN.test(origin)))
    throw new Unsupported("a CORS origin that is not SCHEME://HOST, with an optional port");
  const tokens = (names: readonly string[] = []): string[] => {
    if (names.join(", ").length > MAX_CORS_LENGTH)
      throw new Unsupported(`a CORS list of more than ${MAX_CORS_LENGTH} characters`);
    return names.map(checkedName);
  };
  return {
    // As browsers send them.
    origins: allowOrigins.map((origin) => origin.toLowerCase().replace(USUAL_PORT, "")),
    methods: tokens(given.allowMethods),
    headers: tokens(given.allowHeaders),
    exposed: tokens(given.exposeHeaders),
    hasCredentials: allowCredentials,
    maxAge,
  };
}

function translateFilter(filter: HTTPRouteFilter, matches: readonly Match[]): Handling {
  switch (filter.type) {
    case "CORS":
      return { cors: corsOf(filter.cors) };
    case "RequestHeaderModifier":
      return { request: changesOf(filter.requestHeaderModifier) };
    case "ResponseHeaderModifier":
      return { response: changesOf(filter.responseHeaderModifier) };
    case "URLRewrite":
      return relocation(filter.urlRewrite, matches);
    case "RequestRedirect": {
      const { scheme, port, statusCode: status = 302 } = filter.requestRedirect ?? {};
      if (scheme !== undefined && scheme !== "http" && scheme !== "https")
        throw new Unsupported(`the scheme ${scheme}`);
      if (!REDIRECT_CODES.has(status)) throw new Unsupported(`redirects with status ${status}`);
      return { ...relocation(filter.requestRedirect, matches), redirect: { status, scheme, port } };
    }
    default:
      throw new Unsupported(`filters of type ${filter.type}`);
  }
}

function changesOf({ set = [], add = [], remove = [] }: HeaderModifier = {}): HeaderChanges {
  const names = [...remove, ...[...set, ...add].map(({ name }) => name)];
  const framing = names.find((name) => FRAMING.has(name.toLowerCase()));
  if (framing) throw new Unsupported(`changes to the header ${framing}`);
  return { set: set.map(checkedPair), add: add.map(checkedPair), remove: remove.map(checkedName) };
}

function relocation(
  { hostname, path }: HTTPRouteFilter["urlRewrite"] = {},
  matches: readonly Match[],
): Handling {
  if (hostname !== undefined && (!HOSTNAME.test(hostname) || isWildcard(hostname)))
    throw new Unsupported("a new hostname that is not a DNS name");
  return { host: hostname, path: path && pathChangeOf(path, matches) };
}

function pathChangeOf(modifier: PathModifier, [match, ...others]: readonly Match[]): PathChange {
  const { type, replaceFullPath, replacePrefixMatch } = modifier;
  if (type === "ReplaceFullPath") return { to: checkedPath(replaceFullPath || "/") };
  if (type !== "ReplacePrefixMatch") throw new Unsupported(`path changes of type ${type}`);
  if (!match || match.isExact || match.isStem || others.length > 0)
    throw new Unsupported("ReplacePrefixMatch without exactly one PathPrefix match");
  return { prefix: match.path, to: checkedPath(replacePrefixMatch || "/").replace(/\/$/, "") };
}

/** There are no retries of a request that was sent, so the two timeouts are one. */
function timeoutOf({ timeouts: { request, backendRequest } = {} }: HTTPRouteRule): number | undefined {
  const given = [request, backendRequest].flatMap((text) => {
    const ms = text === undefined ? [] : parseDuration(text);
    if (ms === undefined) throw new Unsupported(`the timeout ${text}`);
    return ms;
  });
  if (given.length === 0) return undefined;
  const bounds = given.filter((ms) => ms > 0);
  return bounds.length > 0 ? Math.ceil(Math.min(...bounds)) : 0;
}
