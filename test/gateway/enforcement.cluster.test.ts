// What a real HAProxy makes of policies.

import { createHmac } from "node:crypto";
import { expect } from "vitest";
import { AuthPolicy } from "../../src/api/auth-policy.ts";
import { ReferenceGrant } from "../../src/api/gateway-api.ts";
import { RateLimitPolicy } from "../../src/api/rate-limit-policy.ts";
import { Service } from "../../src/api/workloads.ts";
import { digest } from "../../src/util/hash.ts";
import { tally } from "../support/gateway/client.mjs";
import {
  base64url,
  bearer,
  encoded,
  exact,
  http,
  newIssuer,
  onRequest,
  perMinute,
  prefix,
  redirect,
  regex,
  rule,
} from "../support/gateway/objects.ts";
import { test } from "../support/gateway/rig.ts";

const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
const selector = { matchLabels: { keys: "yes" } };
const labels = selector.matchLabels;
const like = (name) => [{ type: "RegularExpression", name, value: "y.*(?!x)" }];
const unsupported = (value, more) => regex(`${value}(?!x)`, more);

test.for(["ES256", "RS256"])(
  "a token of %s needs its signature, time, issuer and audience",
  async (algorithm, { rig }) => {
    const name = `https://id.example/"a b" #$HOME`;
    const [issuer, forger, second] = [
      newIssuer(name, algorithm),
      newIssuer(name, algorithm),
      newIssuer("second"),
    ];
    rig.route("all", [rule("a")]);
    rig.policy(AuthPolicy, "tokens", "all", { jwt: [issuer.spec, second.spec] });
    await rig.serve();

    const [header, claims, signature] = issuer.token().split(".");
    const symmetric = `${base64url({ alg: "HS256" })}.${claims}`;
    const { pem } = rig.routing.auth[0].terms.issuers[0].keys[0];
    const good = {
      plain: issuer.token(),
      "of the second issuer": second.token(),
      "among audiences": issuer.token({ aud: ["blog", "shop"] }),
      "valid since a moment": issuer.token({ nbf: inSeconds(-5) }),
      "with escaped slashes": issuer.token({}, (value) => JSON.stringify(value).replaceAll("/", "\\/")),
      "without a subject": issuer.token({ sub: undefined }),
    };
    const bad = {
      forged: forger.token(),
      "signed by the other issuer": second.token({ iss: name }),
      expired: issuer.token({ exp: inSeconds(-5) }),
      eternal: issuer.token({ exp: undefined }),
      early: issuer.token({ nbf: inSeconds(600) }),
      "of another issuer": issuer.token({ iss: `${name}x` }),
      "for another audience": issuer.token({ aud: ["shops"] }),
      "for no audience": issuer.token({ aud: undefined }),
      edited: `${header}.${issuer.token({ sub: "bob" }).split(".")[1]}.${signature}`,
      unsigned: `${base64url({ alg: "none" })}.${claims}.`,
      symmetric: `${symmetric}.${createHmac("sha256", pem).update(symmetric).digest("base64url")}`,
      "symmetric, by the key's file name": `${symmetric}.${createHmac("sha256", `${digest(pem)}.pem`)
        .update(symmetric)
        .digest("base64url")}`,
      garbled: "a.b.c",
      empty: "",
    };
    for (const [tokens, outcome] of [
      [good, "a"],
      [bad, 401],
    ])
      for (const [what, token] of Object.entries(tokens))
        expect(await rig.outcome("/", { headers: bearer(token) }), what).toBe(outcome);
    expect(await rig.get("/")).toMatchObject({ status: 401, headers: { "www-authenticate": "Bearer" } });
  },
);

test("API keys come from the selected Secrets of the policy's namespace, and guard redirects too", async ({
  rig,
}) => {
  rig.secret("good", encoded({ api_key: `k"1,$%\r\n` }), { labels });
  rig.secret("blank", encoded({ api_key: " " }), { labels });
  rig.secret("unlabelled", encoded({ api_key: "k2" }));
  rig.secret("foreign", encoded({ api_key: "k3" }), { labels, namespace: "other" });
  rig.route("all", [
    rule("a"),
    { matches: [prefix("/away")], filters: [redirect({ hostname: "b.example" })] },
  ]);
  rig.policy(AuthPolicy, "keys", "main", { apiKeys: { selector, header: "X-Key" } });
  await rig.serve();
  const outcomes = (path, keys) =>
    Promise.all(keys.map((key) => rig.outcome(path, { headers: { "x-key": key } })));
  expect(await outcomes("/", [`k"1,$%`, `k"1`, "", "k2", "k3"])).toEqual(["a", 401, 401, 401, 401]);
  expect(await outcomes("/away", [`k"1,$%`, "k2"])).toEqual([302, 401]);
});

test("a request must pass its Gateway's auth and its route's, unless the Gateway's is overridable", async ({
  rig,
}) => {
  const [staff, guests] = [newIssuer("staff"), newIssuer("guests")];
  rig.secret("key", encoded({ api_key: "k" }), { labels });
  rig.route("all", [rule("a")]);
  rig.policy(AuthPolicy, "own", "all", { jwt: [guests.spec], apiKeys: { selector, header: "X-Key" } });
  const key = { "x-key": "k" };
  const callers = [bearer(guests.token()), key, bearer(staff.token()), { ...bearer(staff.token()), ...key }];
  // Each is signed by one issuer in the name of the other.
  callers.push(bearer(staff.token({ iss: "guests" })), bearer(guests.token({ iss: "staff" })));
  for (const [spec, outcomes] of [
    [{ jwt: [staff.spec] }, [401, 401, 401, "a", 401, 401]],
    [{ jwt: [staff.spec], overridable: true }, ["a", "a", 401, "a", 401, 401]],
    [{ jwt: [{ ...staff.spec, jwks: "{}" }] }, Array(6).fill(503)],
  ]) {
    rig.policy(AuthPolicy, "front", "main", spec);
    await rig.serve();
    await expect
      .poll(() => Promise.all(callers.map((headers) => rig.outcome("/", { headers }))))
      .toEqual(outcomes);
  }
});

test("a request counts against its Gateway's limits and its route's, each by its own identity", async ({
  rig,
}) => {
  const issuer = newIssuer();
  const withSpares = ([limit]) => [...["x", "y"].map((name) => ({ ...perMinute(100)[0], name })), limit];
  rig.secret("key", encoded({ api_key: "k" }), { labels });
  rig.route("plain", [rule("a")]);
  rig.route("own", [rule("b", prefix("/own"))]);
  rig.policy(AuthPolicy, "front", "main", { apiKeys: { selector, header: "X-Key" } });
  rig.policy(AuthPolicy, "own", "own", { jwt: [issuer.spec] });
  rig.policy(RateLimitPolicy, "front", "main", { limits: withSpares(perMinute(4, { type: "Identity" })) });
  rig.policy(RateLimitPolicy, "own", "own", { limits: withSpares(perMinute(2, { type: "Identity" })) });
  await rig.serve();
  const thrice = (path, sub) =>
    tally(rig.at(path, { headers: { "x-key": "k", ...bearer(issuer.token({ sub })) } }), 3);
  expect(await rig.outcome("/", { headers: { "x-key": "k" } })).toBe("a");
  expect(await thrice("/own", "ann")).toEqual({ b: 2, 429: 1 });
  expect(await thrice("/own", "bob")).toEqual({ b: 1, 429: 2 });
  expect(await thrice("/", "cy")).toEqual({ 429: 3 });
});

test("a guarded route that is refused, or does not fit, gives no request to a wider one", async ({ rig }) => {
  rig.route("all", [rule("a")]);
  rig.route("refused", [{ ...rule("a", prefix("/refused")), filters: [{ type: "ExtensionRef" }] }]);
  const wide = Array.from({ length: 16 }, (_, at) => ({ name: `h${at}`, value: "v".repeat(4000) }));
  const heavy = { ...rule("a", exact("/heavy")), filters: [onRequest({ set: wide, add: wide })] };
  rig.route(
    "large",
    Array.from({ length: 16 }, () => heavy),
  );
  rig.policy(AuthPolicy, "keys", "large", { apiKeys: { selector } });
  await rig.serve();
  const outcomes = await Promise.all(["/", "/refused", "/heavy"].map((path) => rig.outcome(path)));
  expect(outcomes).toEqual(["a", 500, 500]);
});

test("what an unsupported match might have taken gets 500, and nothing else does", async ({ rig }) => {
  rig.route("all", [rule("a"), rule("a", prefix("/admin/deep"), exact("/admin/login"))]);
  rig.route("guarded", [
    rule("b", unsupported("/admin.*"), prefix("/sibling")),
    rule("b", unsupported("/files/.+", { method: "PUT" })),
    rule("b", prefix("/", { headers: like("X-Debug") }), prefix("/search", { queryParams: like("raw") })),
  ]);
  await rig.serve();
  for (const [path, more, outcome] of [
    ["/admin", {}, 500],
    ["/administrator", {}, 500],
    ["/x/../%61dmin/x", {}, 500],
    ["/admin/deep/x", {}, 500],
    ["/admin/login", {}, "a"],
    ["/admi", {}, "a"],
    ["/sibling/x", {}, 500],
    ["/files/x", { method: "PUT" }, 500],
    ["/files/x", {}, "a"],
    ["/files", { method: "PUT" }, "a"],
    ["/", { headers: { "x-debug": "yes" } }, 500],
    ["/", { headers: { "x-debug": "" } }, 500],
    ["/search?raw=yes", {}, 500],
    ["/search?raw=", {}, 500],
    ["/search?q=raw", {}, "a"],
  ])
    expect(await rig.outcome(path, more), `${path} ${JSON.stringify(more)}`).toBe(outcome);
});

/** Opens the Gateway to all namespaces, and returns what adds a route of `other`, whose Service `b` is the echo server b. */
function shareGateway(rig) {
  const other = { namespace: "other" };
  rig.gateway([{ ...http("http", rig.port), allowedRoutes: { namespaces: { from: "All" } } }]);
  rig.put(Service, "b", { ports: [{ protocol: "TCP", port: 80 }] }, other);
  rig.members["other/b"] = ["b"];
  return (name, rules) =>
    rig.route(name, rules, { parentRefs: [{ name: "main", namespace: "test" }] }, other);
}

async function expectOutcomes(rig, cases) {
  await rig.serve();
  const outcomes = () =>
    Promise.all(cases.map(async ([path, , ...more]) => [path, await rig.outcome(path, ...more), ...more]));
  await expect.poll(outcomes, { timeout: 5000 }).toEqual(cases);
}

test("an unsupported match takes no request from another namespace's routes", async ({ rig }) => {
  const routeOfOther = shareGateway(rig);
  const [debug, named] = [{ headers: { "x-debug": "yes" } }, { headers: { host: "a.example" } }];
  rig.route("own", [rule("a", prefix("/own"), prefix("/shop/own"), exact("/login"))]);
  rig.route("odd", [
    rule("a", unsupported(".*php"), unsupported("/ab[0-9]"), prefix("/", { headers: like("X-Debug") })),
  ]);
  rig.route("named", [rule("a", unsupported(".*"))], { hostnames: ["a.example"] });
  routeOfOther("shop", [rule("b", prefix("/shop"))]);
  const either = [
    ["/shop/x", "b"],
    ["/shop/x", "b", named],
    ["/own", 500],
    ["/shop/own", 500],
    ["/login", "a"],
    ["/login", 500, named],
  ];
  await expectOutcomes(rig, [...either, ["/about", 500]]);
  routeOfOther("all", [rule("b")]);
  await expectOutcomes(rig, [...either, ["/about", "b"], ["/", "b", debug], ["/", "b", named]]);
});

test("a guarded unsupported match keeps what a prefix would, and all that leads to its namespace", async ({
  rig,
}) => {
  const routeOfOther = shareGateway(rig);
  const from = [{ group: "gateway.networking.k8s.io", kind: "HTTPRoute", namespace: "other" }];
  rig.put(ReferenceGrant, "other", { from, to: [{ group: "", kind: "Service" }] });
  rig.route("odd", [rule("a", unsupported("/admin.*"), unsupported(".*php"))]);
  rig.policy(AuthPolicy, "keys", "odd", { apiKeys: { selector } });
  routeOfOther("all", [
    rule("b", prefix("/"), prefix("/admin/theirs")),
    { matches: [prefix("/borrowed")], backendRefs: [{ name: "a", namespace: "test", port: 80 }] },
  ]);
  await expectOutcomes(rig, [
    ["/", "b"],
    ["/shop", "b"],
    ["/admin/theirs", "b"],
    ["/admin/x", 500],
    ["/Admin/x", 404],
    ["/borrowed/x.php", 500],
  ]);
});

test("no other case or ; parameter takes a guarded path to a rule without its policies", async ({ rig }) => {
  const post = { method: "POST" };
  rig.secret("key", encoded({ api_key: "k" }), { labels });
  rig.route("open", [rule("a"), rule("b", prefix("/docs"), prefix("/ADMIN"), prefix("/admin/public"))]);
  rig.route("guarded", [
    rule("b", prefix("/admin"), exact("/Login"), prefix("/docs/new", post), prefix("/api/keys")),
  ]);
  rig.route("limited", [rule("b", prefix("/api"))]);
  rig.route("named", [rule("b", prefix("/named"))], { hostnames: ["a.example"] });
  for (const target of ["guarded", "named"])
    rig.policy(AuthPolicy, target, target, { apiKeys: { selector } });
  rig.policy(RateLimitPolicy, "few", "limited", { limits: perMinute(1000) });
  const variants = [
    "/Admin",
    "/%41dmin/x",
    "/admin;x/y",
    "/admin;",
    "/;x/admin",
    "/x/../aDmin;a;b/",
    "/login",
  ];
  await expectOutcomes(rig, [
    ...[...variants, "/Login;x", "/API", "/api/Keys", "/api/;x/keys"].map((path) => [path, 404]),
    [`/admin;${"x".repeat(12_000)}/y`, 404],
    ["/docs/New", 404, post],
    ["/Named", 404, { headers: { host: "a.example" } }],
    ["/Admin", 404, { headers: { host: "a.example" } }],
    ["/admin/X;y", 401],
    ["/admin/X;y", "b", { headers: bearer("k") }],
    ["/docs/New", "b"],
    ["/ADMIN/x", "b"],
    ["/admin/public/X", "b"],
    ...["/Docs", "/docs;x", "/Administrator", "/login/x", "/Named"].map((path) => [path, "a"]),
  ]);
});

test("a variant of a guarded path is served where the same policies apply", async ({ rig }) => {
  rig.secret("key", encoded({ api_key: "k" }), { labels });
  rig.route("guarded", [rule("a"), rule("b", prefix("/admin"))]);
  rig.route("open", [rule("b", prefix("/health"))]);
  rig.policy(AuthPolicy, "keys", "guarded", { apiKeys: { selector } });
  await expectOutcomes(rig, [
    ["/Admin", 401],
    ["/Admin", "a", { headers: bearer("k") }],
  ]);
});

test("the longest issuers and audiences load, and stay out of the text", async ({ rig }) => {
  const long = (text) => text.padEnd(1024, "日");
  const issuer = newIssuer(long("issuer"));
  const audiences = [..."abcdefg".split("").map(long), "shop"];
  rig.route("all", [rule("a")]);
  rig.policy(AuthPolicy, "tokens", "all", { jwt: [{ ...issuer.spec, audiences }] });
  await rig.serve();
  expect(await rig.outcome("/", { headers: bearer(issuer.token()) })).toBe("a");
  expect(JSON.stringify(rig.haproxy.sections).length).toBeLessThan(4000);
});

test("limits count each combination of values apart, a missing one too, and all must hold", async ({
  rig,
}) => {
  const team = { type: "Header", header: "X-Team" };
  const [each] = perMinute(2, team, { type: "ClientAddress" });
  rig.route("limited", [rule("a"), rule("b", prefix("/b"))]);
  rig.route("free", [rule("b", prefix("/free"))]);
  rig.policy(RateLimitPolicy, "teams", "limited", {
    limits: [
      each,
      {
        name: "all",
        rates: [
          { limit: 100, window: "1s" },
          { limit: 7, window: "1h" },
        ],
      },
    ],
  });
  await rig.serve();
  const thrice = (more, path = "/") => tally(rig.at(path, more), 3);
  for (const more of [{ headers: { "x-team": "red" } }, {}, { localAddress: "127.0.0.2" }])
    expect(await thrice(more)).toEqual({ a: 2, 429: 1 });
  expect(await thrice({ headers: { "x-team": "blue" } }, "/b")).toEqual({ b: 1, 429: 2 });
  expect(await thrice({}, "/free")).toEqual({ b: 3 });
  expect(await rig.get("/")).toMatchObject({ status: 429, headers: { "retry-after": "60" } });
});

test("a limit opens again though its caller keeps trying, and slows the guessing of keys", async ({
  rig,
}) => {
  rig.route("all", [rule("a")]);
  rig.policy(AuthPolicy, "keys", "all", { apiKeys: { selector } });
  rig.policy(RateLimitPolicy, "slow", "all", {
    limits: [{ name: "a", rates: [{ limit: 1, window: "1s" }] }],
  });
  await rig.serve();
  for (const outcome of [401, 429, 401]) await expect.poll(() => rig.outcome("/")).toBe(outcome);
});

test("counts last through a reload", async ({ rig }) => {
  rig.route("all", [rule("a")]);
  rig.policy(RateLimitPolicy, "few", "all", {
    limits: [{ name: "a", rates: [{ limit: 2, window: "1h" }] }],
  });
  await rig.serve();
  expect(await tally(rig.at("/"), 3)).toEqual({ a: 2, 429: 1 });
  rig.route("more", [rule("b", prefix("/more"))]);
  await rig.serve();
  await expect.poll(() => rig.outcome("/more")).toBe("b");
  expect(await rig.outcome("/")).toBe(429);
});
