// The Core behaviours of an HTTPRoute's references, under the names that Gateway API gives them.

import { HTTPRoute, ReferenceGrant } from "../../src/api/gateway-api.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { Service } from "../../src/api/workloads.ts";
import { conditions, prefix, rule, to } from "../support/gateway/objects.ts";
import { test } from "../support/gateway/site.ts";
import { nicOf } from "../support/workloads.ts";

const SOUND = { Accepted: true, ResolvedRefs: true };
const theirs = (site) => to("web", { namespace: site.apps });

async function expectUnresolved(site, backend, reason) {
  await site.route("unresolved", [rule(backend)]);
  await site.expectRoute("unresolved", { Accepted: true, ResolvedRefs: reason });
  await site.expectAnswers([["/", 500]]);
}

test("HTTPRouteCrossNamespace: a listener admits the namespaces that it selects", async ({ site }) => {
  await site.route(`${site.apps}/guest`, [rule("web")], { parentRefs: [site.parent("selected")] });
  await site.route("host", [rule("v1", prefix("/host"))], { parentRefs: [site.parent("selected")] });
  await site.expectRoute(`${site.apps}/guest`, SOUND);
  await site.expectRoute("host", { Accepted: "NotAllowedByListeners" });
  await site.expectAnswers(
    [
      ["/", "web"],
      ["/host", "web"],
    ],
    { port: 81 },
  );
});

test("HTTPRouteInvalidCrossNamespaceParentRef: by default it admits only its own", async ({ site }) => {
  await site.route(`${site.apps}/guest`, [rule("web")]);
  await site.expectRoute(`${site.apps}/guest`, { Accepted: "NotAllowedByListeners", ResolvedRefs: true });
  await site.expectAnswers([["/", 404]]);
});

test("HTTPRouteInvalidParentRefNotMatchingSectionName: a listener that is not there", async ({ site }) => {
  await site.route("lost", [rule("v1")], { parentRefs: [site.parent("none")] });
  await site.expectRoute("lost", { Accepted: "NoMatchingParent" });
  await site.expectAnswers([["/", 404]]);
});

test("HTTPRouteInvalidBackendRefUnknownKind: it answers 500", ({ site }) =>
  expectUnresolved(site, to("v1", { group: "example.com", kind: "Bucket" }), "InvalidKind"));

test("HTTPRouteInvalidNonExistentBackendRef: it answers 500", ({ site }) =>
  expectUnresolved(site, to("missing"), "BackendNotFound"));

test("HTTPRouteInvalidCrossNamespaceBackendRef: without a grant it answers 500", ({ site }) =>
  expectUnresolved(site, theirs(site), "RefNotPermitted"));

test("HTTPRouteInvalidReferenceGrant: grants that are nearly right permit nothing", async ({ site }) => {
  await site.grant("from-kind", "Gateway", { kind: "Service" });
  await site.grant("from-namespace", "HTTPRoute", { kind: "Service" }, "default");
  await site.grant("to-group", "HTTPRoute", { group: "example.com", kind: "Service" });
  await site.grant("to-kind", "HTTPRoute", { kind: "Secret" });
  await site.grant("to-name", "HTTPRoute", { kind: "Service", name: "other" });
  await site.caughtUp();
  await expectUnresolved(site, theirs(site), "RefNotPermitted");
});

test("HTTPRouteReferenceGrant: a grant opens the way, until it is deleted", async ({ site }) => {
  await site.grant("web", "HTTPRoute", { kind: "Service", name: "web" });
  await site.route("granted", [rule(theirs(site))]);
  await site.expectRoute("granted", SOUND);
  await site.expectAnswers([["/", "web"]]);
  await site.remove(ReferenceGrant, `${site.apps}/web`);
  await site.expectAnswers([["/", 500]]);
});

test("HTTPRoutePartiallyInvalidViaInvalidReferenceGrant: the other rules still serve", async ({ site }) => {
  await site.grant("web", "HTTPRoute", { kind: "Service", name: "web" });
  await site.route("partial", [
    rule({ ...theirs(site), name: "secret" }, prefix("/closed")),
    rule(theirs(site)),
  ]);
  await site.expectRoute("partial", { Accepted: true, ResolvedRefs: "RefNotPermitted" });
  await site.expectAnswers([
    ["/closed", 500],
    ["/", "web"],
  ]);
});

test("HTTPRouteNoBackendRefs: a rule without backends answers 500", async ({ site }) => {
  await site.route("empty", [
    { matches: [prefix("/absent")] },
    { matches: [prefix("/empty")], backendRefs: [] },
    rule("v1"),
  ]);
  await site.expectRoute("empty", SOUND);
  await site.expectAnswers([
    ["/absent", 500],
    ["/empty", 500],
    ["/", "v1"],
  ]);
});

test("HTTPRouteObservedGenerationBump: its conditions follow an edit", async ({ site }) => {
  await site.route("bumped", [rule("v1")]);
  await site.expectStatus(HTTPRoute, "bumped", { parents: [{ conditions: conditions(SOUND, 1) }] });
  await site.edit(HTTPRoute, "bumped", { rules: [rule("v2")] });
  await site.expectStatus(HTTPRoute, "bumped", { parents: [{ conditions: conditions(SOUND, 2) }] });
  await site.expectAnswers([["/", "v2"]]);
});

test("HTTPRouteServiceTypes: headless Services, and those with slices written by hand", async ({ site }) => {
  const { ips } = await site.status(NetworkInterface, nicOf("v2"));
  await site.create(Service, "headless", {
    clusterIP: "None",
    selector: { app: "v1" },
    ports: [{ port: 80, targetPort: 8080 }],
  });
  await site.manualService("manual", ips, 8080);
  await site.manualService("headless-manual", ips, 8080, { clusterIP: "None" });
  await site.create(Service, "empty", { ports: [{ port: 80 }] });
  await site.route(
    "types",
    ["headless", "manual", "headless-manual", "empty"].map((name) => rule(name, prefix(`/${name}`))),
  );
  await site.expectAnswers([
    ["/headless", "v1"],
    ["/manual", "v2"],
    ["/headless-manual", "v2"],
    ["/empty", 503],
  ]);
});
