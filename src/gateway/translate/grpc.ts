// A gRPC call is an HTTP/2 request for /SERVICE/METHOD, so a GRPCRoute's rules are an HTTPRoute's in other words.

import type { GRPCRouteMatch, GRPCRouteRule, HTTPRouteMatch, HTTPRouteRule } from "../../api/http-route.ts";

export function asHttpRule({ matches, ...rule }: GRPCRouteRule): HTTPRouteRule {
  return { ...rule, matches: matches?.map(({ method, headers }) => ({ path: pathOf(method), headers })) };
}

function pathOf({ type = "Exact", service, method }: GRPCRouteMatch["method"] = {}): HTTPRouteMatch["path"] {
  if (type === "RegularExpression") return { type, value: `/${segmentOf(service)}/${segmentOf(method)}` };
  if (type !== "Exact") return { type };
  if (!method) return { type: "PathPrefix", value: `/${service ?? ""}` };
  if (service) return { type, value: `/${service}/${method}` };
  return { type: "RegularExpression", value: `/${segmentOf()}/${method.replace(/\W/g, "\\$&")}` };
}

function segmentOf(pattern?: string): string {
  if (!pattern) return "[^/]+";
  // An anchor would stand for an end of the whole path. In a class or after a backslash, the sign is none.
  const bare = pattern.replace(/(\\.|\[(?:\\.|[^\]\\])*\])|[$^]/g, "$1");
  return bare.includes("|") ? `(?:${bare})` : bare;
}
