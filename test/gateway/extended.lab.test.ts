// Each feature that is claimed beyond Core, under the name that Gateway API gives it.

import { expect } from "vitest";
import { HTTPRoute } from "../../src/api/gateway-api.ts";
import {
  fullPath,
  http,
  newPrefix,
  onResponse,
  pairs,
  prefix,
  redirect,
  rewrite,
  rule,
  to,
} from "../support/gateway/objects.ts";
import { test } from "../support/gateway/site.ts";

const redirecting = (path, change) => ({ matches: [prefix(path)], filters: [redirect(change)] });
const rewriting = (path, change) => ({ ...rule("v1", prefix(path)), filters: [rewrite(change)] });
const sentTo = (location, status = 302) => ({ status, headers: { location } });
const seenAt = (url) => ({ seen: { url } });

async function expectRedirectWith(site, statusCode) {
  await site.route("status", [redirecting("/", { hostname: "new.example", statusCode })]);
  await site.expectAnswers([[{ method: "POST", path: "/a" }, sentTo("http://new.example/a", statusCode)]]);
}

async function expectTimeout(site, field) {
  const within = (path, time) => ({ ...rule("v1", prefix(path)), timeouts: { [field]: time } });
  await site.route("timeouts", [within("/short", "400ms"), within("/none", "0s")]);
  const headers = { "x-delay": 1000 };
  await site.expectAnswers([
    ["/short", "v1"],
    [{ path: "/short", headers }, 504],
    [{ path: "/none", headers }, "v1"],
  ]);
}

test("GatewayPort8080: a listener may have the port of its proxy's metrics", async ({ site }) => {
  await site.route("port", [rule("v1")], { parentRefs: [site.parent("alternative")] });
  await site.expectAnswers([
    [{ port: 8080, path: "/metrics" }, "v1"],
    [{ port: 80 }, 404],
  ]);
});

test("GatewayHTTPListenerIsolation: a host belongs to its most specific listener alone", async ({ site }) => {
  await site.gateway("isolated", [
    http("any", 80),
    http("wild", 80, { hostname: "*.example" }),
    http("one", 80, { hostname: "a.example" }),
  ]);
  const on = (sectionName) => ({
    parentRefs: [{ name: "isolated", sectionName }],
    hostnames: ["a.example", "*.example", "b.test"],
  });
  const backends = { any: "v1", wild: "v2", one: "v3" };
  for (const [name, backend] of Object.entries(backends))
    await site.route(name, [rule(backend, prefix(`/${name}`))], on(name));
  const rows = Object.entries({ "b.test": "any", "b.example": "wild", "a.example": "one" }).flatMap(
    ([host, owner]) =>
      Object.entries(backends).map(([name, backend]) => [
        { host, path: `/${name}` },
        name === owner ? backend : 404,
      ]),
  );
  await site.expectAnswers(rows, { ip: await site.programmed("isolated") });
});

test("HTTPRouteParentRefPort: a port chooses listeners", async ({ site }) => {
  await site.route("by-port", [rule("v1")], { parentRefs: [{ name: "main", port: 8080 }] });
  await site.route("no-port", [rule("v2")], {
    parentRefs: [{ name: "main", sectionName: "http", port: 8080 }],
  });
  await site.expectRoute("no-port", { Accepted: "NoMatchingParent" });
  await site.expectAnswers([
    [{ port: 8080 }, "v1"],
    [{ port: 80 }, 404],
  ]);
});

test("HTTPRouteMethodMatching: a method ranks after the path and before headers", async ({ site }) => {
  await site.route("methods", [
    rule("v1", { headers: pairs({ a: "b" }) }),
    rule("v2", { method: "POST" }),
    rule("v3", prefix("/path")),
  ]);
  const headers = { a: "b" };
  await site.expectAnswers([
    [{ headers }, "v1"],
    [{ method: "POST", headers }, "v2"],
    [{ method: "POST", path: "/path" }, "v3"],
    [{ method: "PUT" }, 404],
  ]);
});

test("HTTPRouteQueryParamMatching: values are decoded, and the first of a name counts", async ({ site }) => {
  const query = (values) => ({ queryParams: pairs(values) });
  await site.route("query", [rule("v1", query({ q: "a b" })), rule("v2", query({ q: "a b", page: "2" }))]);
  await site.expectAnswers([
    ["/?q=a%20b", "v1"],
    ["/?page=2&q=a+b", "v2"],
    ["/?q=x&q=a+b", 404],
    ["/?Q=a+b", 404],
    ["/?page=2", 404],
  ]);
});

test("HTTPRouteResponseHeaderModification: headers are set, added and removed", async ({ site }) => {
  const changes = { set: pairs({ "X-Set": "new" }), add: pairs({ "X-Add": "new" }), remove: ["X-Remove"] };
  await site.route("changes", [{ ...rule("v1"), filters: [onResponse(changes)] }]);
  const [{ headers }] = await site.expectAnswers([
    ["/", { headers: { "x-set": "new", "x-add": "old, new" } }],
  ]);
  expect(headers).not.toHaveProperty("x-remove");
});

test("HTTPRoute303RedirectStatusCode: it is sent", ({ site }) => expectRedirectWith(site, 303));
test("HTTPRoute307RedirectStatusCode: it is sent", ({ site }) => expectRedirectWith(site, 307));
test("HTTPRoute308RedirectStatusCode: it is sent", ({ site }) => expectRedirectWith(site, 308));

test("HTTPRouteSchemeRedirect: a new scheme brings its usual port", async ({ site }) => {
  await site.route("scheme", [redirecting("/", { scheme: "https" })], {
    parentRefs: [site.parent("alternative")],
  });
  await site.expectAnswers([
    [{ port: 8080, host: "a.example:8080", path: "/x" }, sentTo("https://a.example/x")],
  ]);
});

test("HTTPRoutePortRedirect: the listener's port stays unless another is given", async ({ site }) => {
  const rules = [
    redirecting("/other", { port: 8443 }),
    redirecting("/usual", { port: 80 }),
    redirecting("/", { hostname: "b.example" }),
  ];
  await site.route("ports", rules, { parentRefs: [site.parent("alternative")] });
  const rows = [
    ["/other", sentTo("http://a.example:8443/other")],
    ["/usual", sentTo("http://a.example/usual")],
    ["/", sentTo("http://b.example:8080/")],
  ];
  await site.expectAnswers(rows, { port: 8080, host: "a.example:8080" });
});

test("HTTPRoutePathRedirect: the whole path or its prefix is replaced", async ({ site }) => {
  await site.route("paths", [
    redirecting("/full", { path: fullPath("/new") }),
    redirecting("/part", { path: newPrefix("/new") }),
  ]);
  await site.expectAnswers(
    [
      ["/full/x?q", sentTo("http://a.example/new?q")],
      ["/part/x", sentTo("http://a.example/new/x")],
    ],
    { host: "a.example" },
  );
});

test("HTTPRoutePathRewrite: the whole path or its prefix is replaced", async ({ site }) => {
  const changes = {
    "/full": fullPath("/new"),
    "/part/": newPrefix("/new/"),
    "/strip": newPrefix("/"),
    "/": newPrefix("/root"),
  };
  await site.route(
    "paths",
    Object.entries(changes).map(([path, change]) => rewriting(path, { path: change })),
  );
  const urls = {
    "/full/x?q=1": "/new?q=1",
    "/part": "/new",
    "/part/": "/new/",
    "/part/x?q": "/new/x?q",
    "/strip": "/",
    "/strip/x": "/x",
    "/x": "/root/x",
  };
  await site.expectAnswers(Object.entries(urls).map(([path, url]) => [path, seenAt(url)]));
});

test("HTTPRouteHostRewrite: the backend sees the new host", async ({ site }) => {
  await site.route("host", [rewriting("/", { hostname: "inner.example" })]);
  await site.expectAnswers([["/", { seen: { headers: { host: "inner.example" } } }]]);
});

test("HTTPRouteRequestTimeout: a slow answer becomes 504", ({ site }) => expectTimeout(site, "request"));
test("HTTPRouteBackendTimeout: a slow answer becomes 504", ({ site }) =>
  expectTimeout(site, "backendRequest"));

test("HTTPRouteBackendProtocolH2C: the backend is spoken to in HTTP/2", async ({ site }) => {
  await site.route("h2c", [rule(to("v1", { port: 82 }))]);
  await site.expectAnswers([["/", { backend: "v1", seen: { httpVersion: "2.0" } }]]);
});

test("HTTPRouteBackendProtocolWebSocket: a tunnel opens, and outlasts a change of routes", async ({
  site,
}) => {
  await site.route("socket", [rule(to("v1", { port: 81 }))]);
  await site.expectAnswers([["/", "v1"]]);
  const tunnel = await site.send("openWebSocket", {});
  await site.edit(HTTPRoute, "socket", { rules: [rule("v2")] });
  await site.expectAnswers([["/", "v2"]]);
  expect(await site.outside.do("echoThrough", tunnel, "still here")).toBe("still here");
});
