// The Core behaviours of HTTPRoute that decide where a request goes, under the names that Gateway API gives them.

import { expect } from "vitest";
import { exact, http, onRequest, pairs, prefix, redirect, rule, to } from "../support/gateway/objects.ts";
import { test } from "../support/gateway/site.ts";

const SOUND = { Accepted: true, ResolvedRefs: true };
const withHeaders = (values) => ({ headers: pairs(values) });

test("HTTPRouteSimpleSameNamespace: a request reaches the backend through its Network", async ({ site }) => {
  await site.route("simple", [rule("v1")]);
  await site.expectRoute("simple", SOUND);
  const headers = { "x-forwarded-for": "198.51.100.10", "x-forwarded-proto": "http" };
  const seen = { url: "/a?b=c", from: expect.stringMatching(/^10\.0\./), headers };
  await site.expectAnswers([
    [
      { path: "/a?b=c", headers: { "x-forwarded-for": "10.0.0.1" } },
      { backend: "v1", seen },
    ],
  ]);
});

test("HTTPRouteExactPathMatching: only the very path matches", async ({ site }) => {
  await site.route("exact", [rule("v1", exact("/one")), rule("v2", exact("/two/"))]);
  await site.expectAnswers([
    ["/one", "v1"],
    ["/one?q", "v1"],
    ["/two/", "v2"],
    ...["/", "/one/", "/one/more", "/One", "/two"].map((path) => [path, 404]),
  ]);
});

test("HTTPRouteHeaderMatching: all headers of a match must be there, and more of them win", async ({
  site,
}) => {
  await site.route("headers", [
    rule("v1", withHeaders({ Tier: "gold" })),
    rule("v2", withHeaders({ tier: "gold", Zone: "a" })),
    rule("v3", withHeaders({ zone: "b" }), withHeaders({ zone: "c" })),
  ]);
  const rows = [
    [{ TIER: "gold" }, "v1"],
    [{ tier: "gold", zone: "a" }, "v2"],
    [{ zone: "c" }, "v3"],
    [{ tier: "gold", zone: "b" }, "v1"],
    [{ tier: "Gold" }, 404],
    [{ zone: "a" }, 404],
  ];
  await site.expectAnswers(rows.map(([headers, answer]) => [{ headers }, answer]));
});

test("HTTPRouteMatching: any match of a rule will do, and prefixes are whole segments", async ({ site }) => {
  await site.route("matching", [
    rule("v1", prefix("/")),
    rule("v2", prefix("/new"), withHeaders({ beta: "on" })),
  ]);
  await site.expectAnswers([
    ["/", "v1"],
    ["/newer", "v1"],
    ["/old/new", "v1"],
    ["/new", "v2"],
    ["/new/", "v2"],
    ["/new/x", "v2"],
    [{ headers: { beta: "on" } }, "v2"],
  ]);
});

test("HTTPRouteMatchingAcrossRoutes: the routes of a hostname are merged", async ({ site }) => {
  await site.route("wide", [rule("v1")], { hostnames: ["a.example", "b.example"] });
  await site.route("narrow", [rule("v2", prefix("/new"))], { hostnames: ["a.example"] });
  await site.expectAnswers([
    [{ host: "a.example" }, "v1"],
    [{ host: "a.example", path: "/new" }, "v2"],
    [{ host: "b.example", path: "/new" }, "v1"],
    [{ host: "c.example" }, 404],
  ]);
});

test("HTTPRoutePathMatchOrder: an exact path wins, and then the longest prefix", async ({ site }) => {
  await site.route("order", [
    rule("v1", prefix("/a")),
    rule("v2", prefix("/a/b/")),
    rule("v3", exact("/a/b"), exact("/a")),
  ]);
  await site.expectAnswers([
    ["/a", "v3"],
    ["/a/b", "v3"],
    ["/a/b/", "v2"],
    ["/a/b/c", "v2"],
    ["/a/c", "v1"],
  ]);
});

test("HTTPRouteHostnameIntersection: a route gets the hosts that its listener has too", async ({ site }) => {
  await site.gateway("hosts", [
    http("exact", 80, { hostname: "shop.one.example" }),
    http("wild", 80, { hostname: "*.two.example" }),
  ]);
  const on = (...hostnames) => ({ parentRefs: [{ name: "hosts" }], hostnames });
  await site.route("wider", [rule("v1", prefix("/wider"))], on("*.one.example"));
  await site.route("narrower", [rule("v2", prefix("/narrower"))], on("a.b.two.example", "other.example"));
  await site.route("apart", [rule("v3")], on("two.example"));
  await site.expectRoute("apart", { Accepted: "NoMatchingListenerHostname" });
  const rows = [
    ["shop.one.example", "/wider", "v1"],
    ["SHOP.one.example:80", "/wider", "v1"],
    ["blog.one.example", "/wider", 404],
    ["a.b.two.example", "/narrower", "v2"],
    ["c.two.example", "/narrower", 404],
    ["other.example", "/narrower", 404],
    ["two.example", "/", 404],
  ];
  await site.expectAnswers(
    rows.map(([host, path, answer]) => [{ host, path }, answer]),
    { ip: await site.programmed("hosts") },
  );
});

test("HTTPRouteListenerHostnameMatching: a route without hostnames has its listener's", async ({ site }) => {
  const hostnames = { v1: "a.example", v2: "b.example", v3: "*.a.example" };
  await site.gateway(
    "named",
    Object.entries(hostnames).map(([name, hostname]) => http(name, 80, { hostname })),
  );
  for (const name of Object.keys(hostnames))
    await site.route(name, [rule(name)], { parentRefs: [{ name: "named", sectionName: name }] });
  const rows = Object.entries({
    "a.example": "v1",
    "b.example": "v2",
    "x.a.example": "v3",
    "x.y.a.example": "v3",
    "xa.example": 404,
  });
  await site.expectAnswers(
    rows.map(([host, answer]) => [{ host }, answer]),
    { ip: await site.programmed("named") },
  );
});

test("HTTPRouteHTTPSListener: TLS ends at the Gateway, for HTTP/1.1 and HTTP/2", async ({ site }) => {
  await site.route("secure", [rule("v1")], {
    parentRefs: [site.parent("https")],
    hostnames: ["main.example"],
  });
  const answer = {
    backend: "v1",
    certificate: "main.example",
    seen: { headers: { "x-forwarded-proto": "https" } },
  };
  await site.expectAnswers(
    [
      [{ sni: "main.example" }, answer],
      [{ sni: "other.example" }, 404],
    ],
    { port: 443 },
  );
  expect(await site.send("requestOverH2", { sni: "main.example" })).toMatchObject({ name: "v1" });
});

test("HTTPRouteMultipleGateways: a route serves on each of its parents", async ({ site }) => {
  await site.gateway("second", [http("http", 80)]);
  await site.route("both", [rule("v1", prefix("/both"))], {
    parentRefs: [site.parent("http"), { name: "second" }],
  });
  await site.route("one", [rule("v2", prefix("/one"))], { parentRefs: [{ name: "second" }] });
  await site.expectRoute("both", SOUND, SOUND);
  const ip = await site.programmed("second");
  await site.expectAnswers([
    ["/both", "v1"],
    ["/one", 404],
    [{ ip, path: "/both" }, "v1"],
    [{ ip, path: "/one" }, "v2"],
  ]);
});

test("HTTPRouteRedirectHostAndStatus: a redirect keeps the path and the query", async ({ site }) => {
  await site.route("redirects", [
    { matches: [prefix("/found")], filters: [redirect({ hostname: "new.example" })] },
    { matches: [prefix("/moved")], filters: [redirect({ hostname: "new.example", statusCode: 301 })] },
  ]);
  await site.expectAnswers([
    ["/found?a=b", { status: 302, headers: { location: "http://new.example/found?a=b" } }],
    ["/moved/x", { status: 301, headers: { location: "http://new.example/moved/x" } }],
  ]);
});

test("HTTPRouteRequestHeaderModifier: headers are set, added and removed, whatever their case", async ({
  site,
}) => {
  const changes = { set: pairs({ "X-Set": "new" }), add: pairs({ "X-Add": "new" }), remove: ["X-Remove"] };
  await site.route("changes", [{ ...rule("v1"), filters: [onRequest(changes)] }]);
  const headers = { "x-set": "old", "x-add": "old", "x-remove": "old", "x-kept": "old" };
  const [{ seen }] = await site.expectAnswers([
    [{ headers }, { seen: { headers: { "x-set": "new", "x-add": "old, new", "x-kept": "old" } } }],
  ]);
  expect(seen.headers).not.toHaveProperty("x-remove");
});

test("HTTPRouteWeight: backends share requests by weight", async ({ site }) => {
  await site.route("weights", [
    { backendRefs: [to("v1", { weight: 3 }), to("v2", { weight: 1 }), to("v3", { weight: 0 })] },
  ]);
  await site.expectAnswers([["/", 200]]);
  const counts = await site.send("tally", {}, 600);
  expect(Object.keys(counts).sort()).toEqual(["v1", "v2"]);
  // Six standard deviations.
  expect(Math.abs(counts.v1 - 450)).toBeLessThan(64);
});
