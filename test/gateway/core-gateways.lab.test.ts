// The Core behaviours of GatewayClass and Gateway, under the names that Gateway API gives them.

import { expect } from "vitest";
import { Gateway, GatewayClass } from "../../src/api/gateway-api.ts";
import { CONTROLLER_NAME } from "../../src/gateway/names.ts";
import { SUPPORTED_FEATURES } from "../../src/gateway/status/features.ts";
import { certificateFor, conditions, encoded, GROUP, http, https, rule } from "../support/gateway/objects.ts";
import { test } from "../support/gateway/site.ts";

const ROUTES = [{ group: GROUP, kind: "HTTPRoute" }];
const SOUND = { Accepted: true, ResolvedRefs: true, Programmed: true, Conflicted: "NoConflicts" };
const listener = (name, expected, more) => ({ name, conditions: conditions(expected), ...more });

test("GatewayClassObservedGenerationBump: its conditions follow an edit", async ({ site }) => {
  await site.create(GatewayClass, "second", { controllerName: CONTROLLER_NAME });
  const at = (generation) => ({
    conditions: conditions({ Accepted: true, SupportedVersion: true }, generation),
    supportedFeatures: SUPPORTED_FEATURES.map((name) => ({ name })),
  });
  await site.expectStatus(GatewayClass, "second", at(1));
  await site.edit(GatewayClass, "second", { description: "edited" });
  await site.expectStatus(GatewayClass, "second", at(2));
});

test("GatewayInvalidParametersRef: one that is not a Network here is refused", async ({ site }) => {
  const wrong = {
    kind: { group: "", kind: "ConfigMap", name: "prod" },
    name: { group: "netloom.dev", kind: "Network", name: "none" },
  };
  for (const [name, parametersRef] of Object.entries(wrong)) {
    await site.gateway(name, [http("http", 80)], { infrastructure: { parametersRef } });
    await site.expectCondition(Gateway, name, "Accepted", "InvalidParameters", /parametersRef/);
  }
});

test("GatewayInvalidRouteKind: a listener keeps the kinds that are served", async ({ site }) => {
  const allowing = (...kinds) => ({ allowedRoutes: { kinds: kinds.map((kind) => ({ kind })) } });
  await site.gateway("kinds", [
    http("none", 80, allowing("Unknown")),
    http("some", 81, allowing("Unknown", "HTTPRoute")),
  ]);
  const refused = { ResolvedRefs: "InvalidRouteKinds" };
  await site.expectListeners(
    "kinds",
    listener("none", refused, { supportedKinds: [] }),
    listener("some", refused, { supportedKinds: ROUTES }),
  );
});

test("GatewayInvalidTLSConfiguration: a bad certificate closes its own listener alone", async ({ site }) => {
  const [mine, other] = await Promise.all([certificateFor("a"), certificateFor("b")]);
  await site.secret("garbled", encoded({ "tls.crt": "hello", "tls.key": "world" }));
  await site.secret("mismatched", { ...mine, "tls.key": other["tls.key"] });
  const references = {
    missing: { name: "missing" },
    group: { group: "example.com", name: "main" },
    kind: { kind: "ConfigMap", name: "main" },
    garbled: { name: "garbled" },
    mismatched: { name: "mismatched" },
    good: { name: "main" },
  };
  await site.gateway(
    "tls",
    Object.entries(references).map(([name, one]) => https(name, one, { hostname: `${name}.example` })),
  );
  await site.route("all", [rule("v1")], { parentRefs: [{ name: "tls" }] });
  const bad = { ResolvedRefs: "InvalidCertificateRef", Programmed: "Invalid" };
  await site.expectListeners(
    "tls",
    ...Object.keys(references).map((name) => listener(name, name === "good" ? SOUND : bad)),
  );
  await site.expectAnswers(
    [
      [{ sni: "good.example" }, "v1"],
      [{ sni: "garbled.example" }, 404],
    ],
    { ip: await site.programmed("tls"), port: 443 },
  );
});

test("GatewayListenerUnsupportedProtocol: the Gateway is accepted while one listener is", async ({
  site,
}) => {
  const udp = { name: "udp", port: 53, protocol: "UDP" };
  await site.gateway("protocols", [udp]);
  const refused = listener(
    "udp",
    { Accepted: "UnsupportedProtocol" },
    { supportedKinds: [], attachedRoutes: 0 },
  );
  await site.expectStatus(Gateway, "protocols", {
    conditions: conditions({ Accepted: "ListenersNotValid" }),
    listeners: [refused],
  });
  await site.edit(Gateway, "protocols", { listeners: [udp, http("http", 80)] });
  await site.expectStatus(Gateway, "protocols", {
    conditions: conditions({ Accepted: { status: "True", reason: "ListenersNotValid" } }),
    listeners: [refused, listener("http", { Accepted: true })],
  });
});

test("GatewayModifyListeners: listeners come and go, and the address stays", async ({ site }) => {
  await site.gateway("edited", [http("first", 80)]);
  await site.route("all", [rule("v1")], { parentRefs: [{ name: "edited" }] });
  const ip = await site.programmed("edited");
  await site.edit(Gateway, "edited", { listeners: [http("first", 80), http("second", 81)] });
  await site.expectListeners(
    "edited",
    ...["first", "second"].map((name) => listener(name, SOUND, { attachedRoutes: 1 })),
  );
  await site.expectAnswers(
    [
      [{ port: 80 }, "v1"],
      [{ port: 81 }, "v1"],
    ],
    { ip },
  );

  await site.edit(Gateway, "edited", { listeners: [http("second", 81)] });
  await site.expectListeners("edited", listener("second", SOUND));
  expect(await site.programmed("edited")).toBe(ip);
  await site.expectAnswers([[{ port: 81 }, "v1"]], { ip });
  expect(await site.outside.call(ip, 80, { text: "GET / HTTP/1.0\r\n\r\n", timeoutMs: 300 })).toEqual({
    silent: true,
  });
});

test("GatewayObservedGenerationBump: its conditions and its listeners' follow an edit", async ({ site }) => {
  await site.gateway("bumped", [http("http", 80)]);
  const at = (generation) => {
    const current = { conditions: conditions({ Accepted: true }, generation) };
    return { ...current, listeners: [current] };
  };
  await site.expectStatus(Gateway, "bumped", at(1));
  await site.edit(Gateway, "bumped", { listeners: [http("http", 80, { hostname: "a.example" })] });
  await site.expectStatus(Gateway, "bumped", at(2));
});

async function borrowCertificate(site) {
  await site.secret(`${site.apps}/theirs`, await certificateFor("theirs"));
  await site.gateway("borrower", [https("https", { namespace: site.apps, name: "theirs" })]);
}

const NOT_PERMITTED = listener("https", { ResolvedRefs: "RefNotPermitted", Programmed: "Invalid" });

test("GatewaySecretMissingReferenceGrant: another namespace's Secret is refused", async ({ site }) => {
  await borrowCertificate(site);
  await site.expectListeners("borrower", NOT_PERMITTED);
});

test("GatewaySecretInvalidReferenceGrant: grants that are nearly right permit nothing", async ({ site }) => {
  await site.grant("from-kind", "HTTPRoute", { kind: "Secret" });
  await site.grant("from-namespace", "Gateway", { kind: "Secret" }, "default");
  await site.grant("to-group", "Gateway", { group: "example.com", kind: "Secret" });
  await site.grant("to-kind", "Gateway", { kind: "Service" });
  await site.grant("to-name", "Gateway", { kind: "Secret", name: "other" });
  await site.caughtUp();
  await borrowCertificate(site);
  await site.expectListeners("borrower", NOT_PERMITTED);
});

test("GatewaySecretReferenceGrantAllInNamespace: a grant without a name permits any Secret", async ({
  site,
}) => {
  await site.grant("all", "Gateway", { kind: "Secret" });
  await borrowCertificate(site);
  await site.expectListeners("borrower", listener("https", { ResolvedRefs: true }));
});

test("GatewaySecretReferenceGrantSpecific: a grant permits the Secret that it names", async ({ site }) => {
  await site.grant("one", "Gateway", { kind: "Secret", name: "theirs" });
  await borrowCertificate(site);
  await site.expectAnswers([
    [
      { ip: await site.programmed("borrower"), port: 443, sni: "a.example" },
      { status: 404, certificate: "theirs" },
    ],
  ]);
});

test("GatewayWithAttachedRoutes: each listener counts its accepted routes, even without a certificate", async ({
  site,
}) => {
  await site.gateway("counting", [
    http("http", 80, { hostname: "a.example" }),
    https("https", { name: "missing" }),
  ]);
  const on = (sectionName, more) => ({ parentRefs: [{ name: "counting", sectionName }], ...more });
  await site.route("one", [rule("v1")], on("http"));
  await site.route("both", [rule("missing")], on(undefined));
  await site.route("elsewhere", [rule("v1")], on("http", { hostnames: ["b.example"] }));
  await site.expectRoute("elsewhere", { Accepted: "NoMatchingListenerHostname" });
  await site.expectListeners(
    "counting",
    { name: "http", attachedRoutes: 2, supportedKinds: ROUTES },
    listener("https", { ResolvedRefs: "InvalidCertificateRef" }, { attachedRoutes: 1 }),
  );
});
