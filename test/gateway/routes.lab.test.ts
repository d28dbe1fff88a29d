// Gateways and routes with real packets, where Gateway API's own suite does not look.

import { expect } from "vitest";
import { AuthPolicy } from "../../src/api/auth-policy.ts";
import {
  BackendTLSPolicy,
  Gateway,
  GatewayClass,
  HTTPRoute,
  ListenerSet,
} from "../../src/api/gateway-api.ts";
import { Service } from "../../src/api/workloads.ts";
import { SUPPORTED_FEATURES } from "../../src/gateway/status/features.ts";
import { inspect } from "../support/cli.ts";
import {
  certificateFor,
  conditions,
  encoded,
  http,
  https,
  newIssuer,
  prefix,
  rule,
  to,
} from "../support/gateway/objects.ts";
import { test } from "../support/gateway/site.ts";

test("the class claims the features of the conformance report", ({ site }) =>
  site.expectStatus(GatewayClass, "netloom", {
    conditions: conditions({ Accepted: true, SupportedVersion: true }),
    supportedFeatures: SUPPORTED_FEATURES.map((name) => ({ name })),
  }));

test("a backend learns the client's address from the proxy, and not from the client", async ({ site }) => {
  await site.route("simple", [rule("v1")]);
  const headers = { "x-forwarded-for": "198.51.100.10", "x-forwarded-proto": "http" };
  const seen = { from: expect.stringMatching(/^10\.0\./), headers };
  await site.expectAnswers([[{ headers: { "x-forwarded-for": "10.0.0.1" } }, { backend: "v1", seen }]]);
});

test("a backend in a peered Network needs a grant, and one without endpoints answers 503", async ({
  site,
}) => {
  await site.create(Service, "empty", { ports: [{ port: 80 }] });
  await site.route("peered", [rule(to("web", { namespace: site.apps })), rule("empty", prefix("/empty"))]);
  await site.expectAnswers([
    ["/", 500],
    ["/empty", 503],
  ]);
  await site.grant("web", "HTTPRoute", { kind: "Service", name: "web" });
  await site.expectAnswers([["/", "web"]]);
});

test("a bad certificate closes its own listener alone", async ({ site }) => {
  const [mine, other] = await Promise.all([certificateFor("a"), certificateFor("b")]);
  await site.secret("garbled", encoded({ "tls.crt": "hello", "tls.key": "world" }));
  await site.secret("mismatched", { ...mine, "tls.key": other["tls.key"] });
  const names = ["garbled", "mismatched", "main"];
  await site.gateway(
    "tls",
    names.map((name) => https(name, { name }, { hostname: `${name}.example` })),
  );
  await site.route("all", [rule("v1")], { parentRefs: [{ name: "tls" }] });
  const bad = { conditions: conditions({ ResolvedRefs: "InvalidCertificateRef", Programmed: "Invalid" }) };
  await site.expectListeners("tls", bad, bad, { conditions: conditions({ Programmed: true }) });
  await site.expectAnswers(
    [
      [{ sni: "main.example" }, "v1"],
      [{ sni: "garbled.example" }, { error: expect.any(String) }],
    ],
    { ip: await site.programmed("tls"), port: 443 },
  );
});

test("a port closes with its listener, and the address stays", async ({ site }) => {
  await site.gateway("edited", [http("first", 80)]);
  await site.route("all", [rule("v1")], { parentRefs: [{ name: "edited" }] });
  const ip = await site.programmed("edited");
  await site.expectAnswers([["/", "v1"]], { ip });
  await site.edit(Gateway, "edited", { listeners: [http("second", 81)] });
  expect(await site.programmed("edited")).toBe(ip);
  await site.expectAnswers([[{ port: 81 }, "v1"]], { ip });
  expect(await site.outside.call(ip, 80, { text: "GET / HTTP/1.0\r\n\r\n", timeoutMs: 300 })).toEqual({
    silent: true,
  });
});

test("a listener may have the port of its proxy's metrics", async ({ site }) => {
  await site.route("port", [rule("v1")], { parentRefs: [site.parent("alternative")] });
  await site.expectAnswers([[{ port: 8080, path: "/metrics" }, "v1"]]);
});

test("a ListenerSet's status follows its Gateway away, and explain sees through it", async ({ site }) => {
  await site.gateway("host", [http("http", 80)], { allowedListeners: { namespaces: { from: "Same" } } });
  await site.create(ListenerSet, "extra", { parentRef: { name: "host" }, listeners: [http("extra", 81)] });
  await site.manualService("nowhere", ["10.9.9.9"], 80);
  await site.create(BackendTLSPolicy, "v2", {
    targetRefs: [{ group: "", kind: "Service", name: "v2" }],
    validation: {
      hostname: "v2.example",
      caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "missing" }],
    },
  });
  await site.route("extra", [rule("v1"), rule("nowhere", prefix("/nowhere")), rule("v2", prefix("/tls"))], {
    parentRefs: [{ kind: "ListenerSet", name: "extra" }],
  });
  await site.expectCondition(ListenerSet, "extra", "Programmed", true);
  const ip = await site.programmed("host");
  await site.expectAnswers(
    [
      ["/", "v1"],
      ["/nowhere", 503],
      ["/tls", 500],
    ],
    { ip, port: 81 },
  );
  for (const [path, said] of Object.entries({
    "/": "Served.",
    "/nowhere": "503: ",
    "/tls": "500: the BackendTLSPolicy",
  }))
    await expect
      .poll(async () => (await inspect(site, ["explain", `http://${ip}:81${path}`])).stdout)
      .toContain(said);

  await site.remove(Gateway, "host");
  await site.expectCondition(ListenerSet, "extra", "Programmed", "ParentNotAccepted");
});

test("a WebSocket outlasts a change of routes", async ({ site }) => {
  await site.route("socket", [rule(to("v1", { port: 81 }))]);
  await site.expectAnswers([["/", "v1"]]);
  const tunnel = await site.send("openWebSocket", {});
  await site.edit(HTTPRoute, "socket", { rules: [rule("v2")] });
  await site.expectAnswers([["/", "v2"]]);
  expect(await site.outside.do("echoThrough", tunnel, "still here")).toBe("still here");
});

test("explain names a URL's listener, rule, policies and backend", async ({ site }) => {
  await site.route("shop", [
    { ...rule("v2", prefix("/api", { method: "POST" })), name: "orders" },
    rule("missing", prefix("/old")),
  ]);
  await site.policy(AuthPolicy, "tokens", "HTTPRoute shop", { jwt: [newIssuer().spec] });
  await site.expectCondition(AuthPolicy, "tokens", "Ready", true);
  const explain = (path, ...flags) => inspect(site, ["explain", `http://${site.ip}${path}`, ...flags]);
  const { status, stdout } = await explain("/api/1", "-X", "POST");
  expect([status, stdout.replaceAll(site.namespace, "NS").split("\n").slice(1)]).toEqual([
    0,
    [
      "  ✓ listener http, for any host on port 80",
      "  ✓ rule     HTTPRoute NS/shop, rule orders",
      "  ✓ policy   AuthPolicy NS/tokens needs a key or token",
      "  ✓ backend  Service NS/v2:80",
      "Served.",
      "",
    ],
  ]);
  for (const [path, why] of [
    ["/api/1", "404: no rule matches"],
    ["/old", /500: Service \S+missing/],
    [":7/", "No Gateway has a listener"],
  ])
    expect(await explain(path), path).toMatchObject({ status: 1, stdout: expect.stringMatching(why) });
});
