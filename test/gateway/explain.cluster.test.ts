import * as fc from "fast-check";
import { expect } from "vitest";
import { AuthPolicy } from "../../src/api/auth-policy.ts";
import { HTTPRoute } from "../../src/api/gateway-api.ts";
import { Service } from "../../src/api/workloads.ts";
import { sitesOf } from "../../src/gateway/precedence.ts";
import { decide } from "../../src/inspect/explain-url/decide.ts";
import { parseRequest } from "../../src/inspect/explain-url/request.ts";
import {
  bearer,
  encoded,
  exact,
  http,
  onResponse,
  pairs,
  prefix,
  regex,
  rule,
} from "../support/gateway/objects.ts";
import { test } from "../support/gateway/rig.ts";
import { seeded } from "../support/property.ts";

const PATHS = ["/", "/a", "/a/b", "/A", "/ab"];
const like = (value) => [{ type: "RegularExpression", name: "x", value }];

const match = fc
  .tuple(
    fc.constantFrom(
      ...PATHS.flatMap((path) => [prefix(path), exact(path)]),
      ...["/a.*", "/a/[a-c]+", "/a/[^/]+", ".*b", "/a(?!x).*"].map((value) => regex(value)),
    ),
    fc.constantFrom(
      {},
      {},
      {},
      { method: "POST" },
      { headers: like("[0-4]") },
      { queryParams: pairs({ x: "a b" }) },
    ),
  )
  .map(([path, more]) => ({ ...path, ...more }));
const route = fc.record({
  namespace: fc.constantFrom("test", "other"),
  hostnames: fc.subarray(["a.example", "*.example"], { maxLength: 1 }),
  isGuarded: fc.boolean(),
  matches: fc.array(match, { minLength: 1, maxLength: 3 }),
});
const request = fc.record({
  host: fc.constantFrom("a.example", "B.example.", "other"),
  path: fc.constantFrom(
    ...PATHS,
    "/a/B",
    "/a;x/b",
    "/a%2Fb",
    "/a/b%2Fc",
    "/a%3Bx",
    "//a/./c",
    "/x/../%61",
    "/b",
  ),
  query: fc.constantFrom("", "?x=a+b", "?x=1&x=a%20b"),
  method: fc.constantFrom("GET", "POST"),
  x: fc.constantFrom("1", "7"),
});

test("explain comes to the rule that HAProxy does", async ({ rig }) => {
  rig.gateway([http("http", rig.port, { allowedRoutes: { namespaces: { from: "All" } } })]);
  rig.put(Service, "a", { ports: [{ protocol: "TCP", port: 80 }] }, { namespace: "other" });
  rig.members["other/a"] = ["a"];
  const labels = { key: "k" };
  for (const namespace of ["test", "other"])
    rig.secret("k", encoded({ api_key: "k" }), { namespace, labels });

  const agrees = async (routes, requests) => {
    for (const kind of [HTTPRoute, AuthPolicy]) rig.removeAll(kind);
    for (const [age, { namespace, hostnames, isGuarded, matches }] of routes.entries()) {
      const rules = matches.map((one, at) => {
        const name = `r${age}-${at}`;
        return { ...rule("a", one), name, filters: [onResponse({ set: pairs({ rule: name }) })] };
      });
      const parentRefs = [{ namespace: "test", name: "main" }];
      rig.route(`r${age}`, rules, { hostnames, parentRefs }, { namespace });
      if (isGuarded)
        rig.policy(
          AuthPolicy,
          `r${age}`,
          `r${age}`,
          { apiKeys: { selector: { matchLabels: labels } } },
          { namespace },
        );
    }
    await rig.serve();
    const sites = sitesOf(rig.routing.listeners, rig.routing.routes);
    for (const { host, path, query, method, x } of requests) {
      const { status, headers } = await rig.get(path + query, {
        host,
        method,
        headers: { x, ...bearer("k") },
      });
      const { effect, candidate } =
        decide(sites, parseRequest(`http://${host}${path}${query}`, method, [`X: ${x}`])) ?? {};
      const explained = { serves: candidate?.rule.name, fails: 500 }[effect] ?? 404;
      expect(explained, `${method} ${host}${path}${query} ${x}`).toBe(headers.rule ?? status);
    }
  };
  const sized = (one, length) => fc.array(one, { minLength: length, maxLength: length });
  await fc.assert(fc.asyncProperty(sized(route, 5), sized(request, 40), agrees), {
    ...seeded(25),
    endOnFailure: true,
  });
});
