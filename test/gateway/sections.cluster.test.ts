// Policies on one listener or rule and on GRPCRoutes, and what a proxy tells of each route.

import { once } from "node:events";
import { connect, createServer } from "node:http2";
import { expect } from "vitest";
import { GRPCRoute } from "../../src/api/gateway-api.ts";
import { RateLimitPolicy } from "../../src/api/rate-limit-policy.ts";
import { Metrics } from "../../src/controller/metrics.ts";
import { exportRoutes } from "../../src/gateway/proxy/metrics.ts";
import { bearer, http, perMinute, prefix, rule } from "../support/gateway/objects.ts";
import { test } from "../support/gateway/rig.ts";

const named = (name, ...rest) => ({ name, ...rule(...rest) });

test("a rule's own policy replaces its route's, and no other spelling of its path escapes it", async ({
  rig,
}) => {
  rig.route("shop", [
    named("pages", "a"),
    named("admin", "b", prefix("/admin")),
    named("api", "a", prefix("/api")),
  ]);
  rig.guard("shop/admin", "root");
  await rig.serve();
  await rig.expectOutcomes({ "/": "a", "/admin": 401, "/Admin": 404, "/api": "a" });
  rig.guard("shop", "user");
  await rig.serve();
  await rig.expectOutcomes({ "/": "a", "/admin": 401, "/api": "a" }, { headers: bearer("user") });
  await rig.expectOutcomes({ "/": 401, "/admin": "b", "/api": 401 }, { headers: bearer("root") });
});

test("a listener's policy guards its own requests alone, and a route cannot lift it", async ({ rig }) => {
  rig.gateway([
    http("public", rig.port, { hostname: "www.example" }),
    http("staff", rig.port, { hostname: "staff.example" }),
  ]);
  rig.route("all", [rule("a")]);
  rig.guard("main/staff", "staff");
  rig.policy(RateLimitPolicy, "slow", "main/public", { limits: perMinute(1) });
  await rig.serve();
  const outcomes = [];
  for (const [host, key] of [["www"], ["www"], ["staff"], ["staff", "staff"], ["staff", "staff"]])
    outcomes.push(await rig.outcome("/", { host: `${host}.example`, headers: key && bearer(key) }));
  expect(outcomes).toEqual(["a", 429, 401, "a", "a"]);
  rig.guard("all", "own");
  await rig.serve();
  expect(await rig.outcome("/", { host: "staff.example", headers: bearer("own") })).toBe(401);
});

test("a GRPCRoute matches by service, method or expression, and takes both kinds of policy", async ({
  rig,
}) => {
  await rig.addService(
    "calls",
    createServer((_request, response) => response.end()),
  );
  const call = (method) => rule("calls", { method });
  rig.routeOf(GRPCRoute, "calls", [
    { name: "orders", ...call({ service: "shop.Orders" }) },
    call({ method: "Ping" }),
    call({ type: "RegularExpression", service: "^shop\\.v[0-9]$", method: "Get|List" }),
    rule("missing", { method: { service: "gone.Service" } }),
  ]);
  const targetRef = { kind: "GRPCRoute", name: "calls" };
  rig.guard("calls", "secret", { targetRef: { ...targetRef, sectionName: "orders" } });
  rig.policy(RateLimitPolicy, "few", "calls", { targetRef, limits: perMinute(5) });
  await rig.serve();
  const session = connect(`http://127.0.0.1:${rig.port}`);
  const statuses = [];
  for (const [path, key] of [
    ["/shop.Orders/Get"],
    ["/shop.Orders/Get", "secret"],
    ["/any.Service/Ping"],
    ["/shop.v2/List"],
    ["/shop.v2/Put"],
    ["/gone.Service/Get"],
    ["/shop.v2/Get"],
  ]) {
    const stream = session
      .request({ ":method": "POST", ":path": path, ...(key && bearer(key)) })
      .end()
      .resume();
    statuses.push((await once(stream, "response"))[0][":status"]);
  }
  session.close();
  expect(statuses).toEqual([401, 200, 200, 200, 404, 503, 429]);
});

test("routes that share a backend have their own lines in the log, and their own counts", async ({ rig }) => {
  rig.route("plain", [rule("missing", prefix("/broken")), rule("a", prefix("/plain"))]);
  rig.route("picky", [named("reads", "a", prefix("/picky", { method: "GET" }))]);
  await rig.serve();
  const hostile = '/plain/"%22';
  for (const path of ["/plain?token=secret", hostile, "/picky", "/broken", "/other"])
    await rig.get(path, { headers: { "x-delay": "20" } });
  await expect.poll(() => rig.accessLog.length).toBe(5);
  expect(rig.accessLog).toMatchObject([
    {
      route: "HTTPRoute/test/plain",
      rule: "1",
      path: "/plain",
      status: 200,
      method: "GET",
      host: "gateway.example",
      client: "127.0.0.1",
    },
    { route: "HTTPRoute/test/plain", path: '/plain/"%22' },
    { route: "HTTPRoute/test/picky", rule: "reads", endpoint: `127.0.0.1:${rig.servers.a.address().port}` },
    { route: "HTTPRoute/test/plain", rule: "0", status: 500 },
    { route: "-", status: 404 },
  ]);
  expect(Math.abs(Date.parse(rig.accessLog[0].time) - Date.now())).toBeLessThan(60_000);

  const metrics = new Metrics();
  exportRoutes(metrics, rig.haproxy, rig.proxies[0].udp);
  const lines = (await metrics.render()).split("\n").filter((line) => line.startsWith("netloom_proxy_route"));
  const of = (name, route, more = "") =>
    `netloom_proxy_route_${name}_total{kind="HTTPRoute",route_namespace="test",route="${route}"${more}}`;
  expect(lines.filter((line) => line.includes("responses")).sort()).toEqual([
    `${of("responses", "picky", ',code="2xx"')} 1`,
    `${of("responses", "plain", ',code="2xx"')} 2`,
    `${of("responses", "plain", ',code="5xx"')} 1`,
  ]);
  const waited = lines.find((line) => line.startsWith(of("backend_seconds", "plain")));
  expect(Number(waited.split(" ")[1])).toBeGreaterThanOrEqual(0.03);
});
