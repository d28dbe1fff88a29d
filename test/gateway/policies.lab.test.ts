import { expect } from "vitest";
import { AuthPolicy } from "../../src/api/auth-policy.ts";
import { Gateway, HTTPRoute } from "../../src/api/gateway-api.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { RateLimitPolicy } from "../../src/api/rate-limit-policy.ts";
import { Pod, PROXY_LABEL } from "../../src/api/workloads.ts";
import { balancerName } from "../../src/gateway/deploy/front.ts";
import { CONTROLLER_NAME, partName } from "../../src/gateway/names.ts";
import {
  bearer,
  conditions,
  encoded,
  http,
  newIssuer,
  perMinute,
  prefix,
  rule,
} from "../support/gateway/objects.ts";
import { test } from "../support/gateway/site.ts";
import { Deployment, nicOf, Secret } from "../support/workloads.ts";

const keysOf = (team) => ({ apiKeys: { selector: { matchLabels: { team } } } });
const addKey = (site, team) => site.secret(team, encoded({ api_key: `${team}-key\n` }), { labels: { team } });
const as = (team, path = "/") => ({ path, headers: bearer(`${team}-key`) });

function expectAnnotations(site, kind, key, expected) {
  const ours = async () =>
    Object.fromEntries(
      Object.entries((await site.get(kind, key)).metadata.annotations ?? {}).map(([name, value]) => [
        name.replace("netloom.dev/", ""),
        value.replaceAll(`${site.namespace}/`, ""),
      ]),
    );
  return expect.poll(ours).toEqual(expected);
}

test("a route's policy replaces its Gateway's only if that allows it, and a key ends with its Secret", async ({
  site,
}) => {
  // Other files leave Gateways of their own in this lab.
  const scrape = async () => (await fetch(site.lab.operator.metricsUrl)).text();
  const others = Number(/^netloom_gateway_policies\{kind="AuthPolicy"\} (\d+)/m.exec(await scrape())[1]);
  await Promise.all([addKey(site, "staff"), addKey(site, "admins")]);
  await site.route("plain", [rule("v1")]);
  await site.route("admin", [rule("v2", prefix("/admin"))]);
  await site.policy(AuthPolicy, "a-admins", "HTTPRoute admin", keysOf("admins"));
  await site.expectCondition(AuthPolicy, "a-admins", "Ready", true);
  await site.policy(AuthPolicy, "b-staff", "Gateway main", keysOf("staff"));
  await site.expectCondition(AuthPolicy, "b-staff", "Ready", true);
  const outcomes = async (...requests) =>
    (await Promise.all(requests.map((one) => site.send("request", one)))).map(
      ({ backend, status }) => backend ?? status,
    );
  // The Gateway's policy guards the route that `expectAnswers` waits on too.
  const rows = [
    [as("staff"), "v1"],
    [as("admins", "/admin"), 401],
  ];
  await expect
    .poll(() => outcomes(...rows.map(([request]) => request)))
    .toEqual(rows.map(([, outcome]) => outcome));
  await site.edit(AuthPolicy, "b-staff", { overridable: true });
  await site.expectStatus(AuthPolicy, "b-staff", {
    ancestors: [
      {
        ancestorRef: { kind: "Gateway", namespace: site.namespace, name: "main" },
        controllerName: CONTROLLER_NAME,
        conditions: conditions({
          Accepted: true,
          Programmed: { status: "True", reason: "PartiallyProgrammed" },
        }),
      },
    ],
  });
  expect(
    await outcomes(
      {},
      as("staff"),
      as("admins"),
      as("staff", "/admin"),
      as("admins", "/admin"),
      as("staff", "/x/../admin"),
    ),
  ).toEqual([401, "v1", 401, 401, "v2", 401]);
  await expectAnnotations(site, Gateway, "main", {
    authpolicy: "b-staff",
    authpolicies: '["a-admins","b-staff"]',
  });
  await expectAnnotations(site, HTTPRoute, "admin", { authpolicy: "a-admins" });
  const metrics = await scrape();
  expect(metrics).toContain(`netloom_gateway_policies{kind="AuthPolicy"} ${others + 2}`);
  expect(metrics).toContain(`netloom_gateway_routes{namespace="${site.namespace}",gateway="main"} 3`);

  await site.remove(Secret, "admins");
  await expect.poll(() => outcomes(as("admins", "/admin"))).toEqual([401]);
  await site.expectCondition(AuthPolicy, "a-admins", "Programmed", "NoKeys");
});

test("the oldest policy wins; the loser names it, has no effect, and takes nothing with it", async ({
  site,
}) => {
  await Promise.all([addKey(site, "first"), addKey(site, "second")]);
  await site.route("web", [rule("v1")]);
  for (const [name, team] of [
    ["a", "first"],
    ["b", "second"],
    ["c", "second"],
  ])
    await site.policy(AuthPolicy, name, "HTTPRoute web", keysOf(team));
  await site.expectCondition(AuthPolicy, "c", "Accepted", "Conflicted", /the older AuthPolicy a holds/);
  await site.remove(AuthPolicy, "c");
  await site.expectAnswers([
    [as("first"), "v1"],
    [as("second"), 401],
  ]);
  await expectAnnotations(site, HTTPRoute, "web", { authpolicy: "a" });

  await site.remove(AuthPolicy, "a");
  await site.expectAnswers([
    [as("first"), 401],
    [as("second"), "v1"],
  ]);
  await expectAnnotations(site, HTTPRoute, "web", { authpolicy: "b" });
});

test("a target that is missing or not accepted shows in status, and a new target moves only the policy's own marks", async ({
  site,
}) => {
  const limits = perMinute(1000);
  await site.policy(RateLimitPolicy, "moving", "HTTPRoute late", { limits });
  await site.expectCondition(RateLimitPolicy, "moving", "Accepted", "TargetNotFound");
  await site.route("late", [rule("v1")], { parentRefs: [site.parent("none")] });
  await site.expectCondition(RateLimitPolicy, "moving", "Accepted", "TargetNotAccepted");

  await site.edit(HTTPRoute, "late", { parentRefs: [site.parent("http"), site.parent("https")] });
  await site.policy(RateLimitPolicy, "staying", "Gateway main", { limits });
  await site.expectStatus(RateLimitPolicy, "moving", {
    routes: 1,
    ancestors: [{ ancestorRef: { name: "main" } }],
  });
  await expectAnnotations(site, Gateway, "main", {
    ratelimitpolicy: "staying",
    ratelimitpolicies: '["moving","staying"]',
  });

  await site.gateway("other", [http("http", 80)]);
  await site.edit(RateLimitPolicy, "moving", { targetRef: { kind: "Gateway", name: "other" } });
  await expectAnnotations(site, Gateway, "other", {
    ratelimitpolicy: "moving",
    ratelimitpolicies: '["moving"]',
  });
  await expectAnnotations(site, Gateway, "main", {
    ratelimitpolicy: "staying",
    ratelimitpolicies: '["staying"]',
  });
  await expectAnnotations(site, HTTPRoute, "late", {});
  await expect
    .poll(() => site.events("moving"))
    .toEqual(expect.arrayContaining(["Normal Attached", "Normal Detached"]));
});

test("a policy whose keys are missing closes its route, and then limits each identity", async ({ site }) => {
  const issuer = newIssuer();
  await site.route("open", [rule("v1")]);
  await site.route("api", [rule("v2", prefix("/api"))]);
  await site.policy(AuthPolicy, "tokens", "HTTPRoute api", {
    jwt: [{ ...issuer.spec, jwks: undefined, secretRef: { name: "keys" } }],
  });
  await site.expectCondition(AuthPolicy, "tokens", "Accepted", "Invalid", /Secret keys does not exist/);
  const by = (sub) => ({ path: "/api", headers: bearer(issuer.token({ sub })) });
  await site.expectAnswers([
    ["/", "v1"],
    [by("ann"), 503],
  ]);

  await site.secret("keys", encoded({ "jwks.json": `\uFEFF${issuer.jwks}\r\n` }));
  await site.policy(RateLimitPolicy, "each", "HTTPRoute api", { limits: perMinute(3, { type: "Identity" }) });
  await site.expectCondition(AuthPolicy, "tokens", "Ready", true);
  await site.expectCondition(RateLimitPolicy, "each", "Ready", true);
  for (const sub of ["ann", "bob"]) expect(await site.send("tally", by(sub), 5)).toEqual({ v2: 3, 429: 2 });
  expect(await site.send("tally", { path: "/api" }, 5)).toEqual({ 401: 5 });
});

test("an issuer's keys are discovered in the Network, follow its rotation, and outlast it and the proxy", async ({
  site,
}) => {
  await site.backend("issuer");
  const url = `http://${(await site.status(NetworkInterface, nicOf("issuer"))).ips[0]}:8080`;
  const [first, second] = [newIssuer(url), newIssuer(url)];
  await site.gateway("keyed", [http("http", 80)]);
  await site.route("api", [rule("v1")], { parentRefs: [{ name: "keyed" }] });
  await site.route("issuer", [rule("issuer")]);
  await site.policy(AuthPolicy, "tokens", "HTTPRoute api", {
    jwt: [{ issuer: url, audiences: ["shop"], remote: { refreshSeconds: 5 } }],
  });
  await site.expectCondition(
    AuthPolicy,
    "tokens",
    "Programmed",
    "KeysUnavailable",
    /no OpenID configuration/,
  );
  const ip = await site.programmed("keyed");
  const expectAnswers = (...answers) =>
    site.expectAnswers(
      [first, second].map(({ token }, at) => [{ ip, headers: bearer(token()) }, answers[at]]),
    );
  await expectAnswers(401, 401);

  const publish = (path, text) => site.expectAnswers([[{ path, headers: { "x-store": text } }, 200]]);
  await publish("/keys", first.jwks);
  await publish(
    "/.well-known/openid-configuration",
    JSON.stringify({ issuer: url, jwks_uri: `${url}/keys` }),
  );
  await expectAnswers("v1", 401);
  await publish("/keys", second.jwks);
  await expectAnswers(401, "v1");
  await site.expectCondition(AuthPolicy, "tokens", "Ready", true);

  await site.remove(Pod, "issuer");
  await site.expectCondition(AuthPolicy, "tokens", "Programmed", "KeysOutdated");
  const { metadata } = (await site.list(Pod)).find((pod) => pod.metadata.labels[PROXY_LABEL] === "keyed");
  await site.remove(Pod, metadata.name);
  await site.expectGone(Pod, metadata.name);
  await expectAnswers(401, "v1");
});

test("two proxies keep to one limit, and split it while a NetworkPolicy keeps them apart", async ({
  site,
}) => {
  await site.gateway("pair", [http("http", 80)]);
  await site.route("pair", [rule("v1")], { parentRefs: [{ name: "pair" }] });
  await site.policy(RateLimitPolicy, "pair", "Gateway pair", {
    limits: perMinute(10, { type: "Header", header: "X-Team" }),
  });
  await expect.poll(() => site.get(Deployment, partName("pair"))).toBeDefined();
  await site.edit(Deployment, partName("pair"), { replicas: 2 });
  await site.expectStatus(LoadBalancer, balancerName("pair", "prod"), { backends: { ready: 2 } });
  const ip = await site.programmed("pair");
  await site.expectCondition(RateLimitPolicy, "pair", "Ready", true);
  await site.expectAnswers([[{ ip }, "v1"]]);
  const send = (team) => site.send("tally", { ip, headers: { "x-team": team } }, 60);
  expect(await send("together")).toEqual({ v1: 10, 429: 50 });

  const proxies = { matchLabels: { [PROXY_LABEL]: "pair" } };
  await site.create(NetworkPolicy, "pair", {
    networkRef: { name: "prod" },
    networkInterfaceSelector: proxies,
    ingress: [{ ports: [{ port: 80 }] }],
  });
  await site.expectCondition(RateLimitPolicy, "pair", "Programmed", "ProxiesUnreachable", /port 61000/);
  expect((await send("apart")).v1).toBeLessThanOrEqual(10);
  await site.edit(NetworkPolicy, "pair", { ingress: [{ ports: [{ port: 80 }, { port: 61_000 }] }] });
  await site.expectCondition(RateLimitPolicy, "pair", "Ready", true);
  expect(await send("again")).toEqual({ v1: 10, 429: 50 });
});
