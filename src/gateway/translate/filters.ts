import type { HeaderModifier, HTTPRouteFilter, HTTPRouteRule, PathModifier } from "../../api/http-route.ts";
import { parseDuration } from "../../util/duration.ts";
import { HOSTNAME, isWildcard } from "../hostnames.ts";
import type { Handling, HeaderChanges, Match, PathChange } from "../model.ts";
import { checkedName, checkedPair, checkedPath, Unsupported } from "./matches.ts";

/** Connections are shared between routes, so none may change where a message ends. */
const FRAMING = new Set(["connection", "content-length", "keep-alive", "te", "transfer-encoding", "upgrade"]);
const REDIRECT_CODES = new Set([301, 302, 303, 307, 308]);

/** What a rule does besides choosing a backend. Throws if any part of it is not supported. */
export function handlingOf(rule: HTTPRouteRule, matches: readonly Match[]): Handling {
  const { filters = [], backendRefs = [] } = rule;
  if (rule.retry || rule.sessionPersistence) throw new Unsupported("retry and sessionPersistence");
  if (backendRefs.some((backend) => backend.filters?.length))
    throw new Unsupported("filters on a backendRef");
  const types = new Set(filters.map(({ type }) => type));
  if (types.size < filters.length || (types.has("RequestRedirect") && types.has("URLRewrite")))
    throw new Unsupported("a repeated filter, or a redirect with a rewrite");
  const handling: Handling = { timeoutMs: timeoutOf(rule) };
  for (const filter of filters) Object.assign(handling, translateFilter(filter, matches));
  return handling;
}

function translateFilter(filter: HTTPRouteFilter, matches: readonly Match[]): Handling {
  switch (filter.type) {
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
  if (!match || match.isExact || others.length > 0)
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
