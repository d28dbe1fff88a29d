// What a real HAProxy makes of a routing. It needs no API server, but is no unit test either.

import * as fc from "fast-check";
import { expect } from "vitest";
import { HTTPRoute } from "../../src/api/gateway-api.ts";
import { render } from "../../src/gateway/haproxy/render.ts";
import {
  exact,
  fullPath,
  http,
  onRequest,
  onResponse,
  pairs,
  prefix,
  rewrite,
  rule,
} from "../support/gateway/objects.ts";
import { test } from "../support/gateway/rig.ts";
import { seeded } from "../support/property.ts";

const textOf = (parts, maxLength) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((some) => some.join(""));
const HOSTILE = [
  ..." \t\"'#$%\\(){}[],;&=+!`|~*^aé日".split(""),
  "$HOME",
  "${PATH}",
  "%[src]",
  "\\x0a",
  " if TRUE",
  "-m",
  "--",
];
const onTheWire = (text) => Buffer.from(text).toString("latin1");

test("no user's text becomes configuration: each comes back as it was written", async ({ rig }) => {
  const one = fc.record({
    name: textOf("!#$%&'*+-.^_`|~a0".split(""), 6).map((name) => `x${name}`),
    parameter: textOf("!$'*-.^_`|~a0".split(""), 6),
    value: textOf(HOSTILE, 8).map((value) => `<${value}>`),
    path: textOf([..."-_~!$&'()*+,=:@a".split(""), "%20", "%25", "%0A"], 8).map((path) => `/${path}`),
  });
  const property = fc.asyncProperty(fc.array(one, { minLength: 15, maxLength: 15 }), async (cases) => {
    for (const [at, { name, parameter, value, path }] of cases.entries()) {
      const match = exact(`/${at}${path}`, {
        headers: [{ name, value }],
        queryParams: [{ name: parameter, value }],
      });
      const set = [{ name: `${name}2`, value }];
      rig.route(`r${at}`, [
        {
          ...rule("a", match),
          filters: [onRequest({ set }), onResponse({ add: set }), rewrite({ path: fullPath(path) })],
        },
      ]);
    }
    await rig.serve();
    for (const [at, { name, parameter, value, path }] of cases.entries()) {
      const query = `?${parameter}=${encodeURIComponent(value)}`;
      const [url, headers] = [`/${at}${path}${query}`, { [`${name}2`]: onTheWire(value) }];
      expect(await rig.get(url, { headers: { [name]: onTheWire(value) } })).toMatchObject({
        headers,
        seen: { headers, url: path + query },
      });
      expect(await rig.outcome(url, { headers: { [name]: onTheWire(`${value}x`) } })).toBe(404);
    }
  });
  await fc.assert(property, { ...seeded(12), endOnFailure: true });
});

test("the longest names, values and paths load", async ({ rig }) => {
  const longest = [{ name: "'".repeat(255), value: `${"日".repeat(1365)}a` }];
  const path = "/".padEnd(1024, "'");
  const filters = [
    onRequest({ set: longest }),
    onResponse({ set: longest }),
    rewrite({ path: fullPath(path) }),
  ];
  rig.route("long", [{ ...rule("a", exact(path), { headers: longest, queryParams: longest }), filters }]);
  await rig.serve();
  const headers = { [longest[0].name]: onTheWire(longest[0].value) };
  expect(await rig.get(path)).toMatchObject({ headers, seen: { headers } });
});

const HOSTNAMES = ["*.example", "*.a.example", "a.example", "b.example", "x.a.example"];
const PATHS = ["/", "/a", "/a/", "/a/b", "/ab", "/b"];
const some = (arbitrary, maxLength, minLength = 0) => fc.array(arbitrary, { minLength, maxLength });
const flags = fc.subarray(["p", "q"]);
const covers = (name, host) => name === host || (name.startsWith("*") && host.endsWith(name.slice(1)));
const hostRank = (name) => (name.startsWith("*") ? 0 : 1000) + name.length;

/** Gateway API's rules, as they are written. */
function naiveChoice(listeners, routes, request) {
  const best = (names) =>
    names.filter((name) => covers(name, request.host)).sort((a, b) => hostRank(b) - hostRank(a))[0];
  const listener = best(listeners);
  const ranked = routes.flatMap(({ hostnames, listenerAt, matches }, age) => {
    const host = best(hostnames.length > 0 ? hostnames : ["*"]);
    if (!listener || !host || (listenerAt !== null && listeners[listenerAt] !== listener)) return [];
    return matches.flatMap(({ path, isExact, isPost, headers, query }, at) => {
      const stem = path.replace(/\/$/, "");
      const fits =
        (isExact ? request.path === path : `${request.path}/`.startsWith(`${stem}/`)) &&
        (!isPost || request.isPost) &&
        headers.every((name) => request.headers.includes(name)) &&
        query.every((name) => request.query.includes(name));
      const rank = [
        Math.max(hostRank(host), hostRank(listener)),
        isExact,
        stem.length,
        isPost,
        headers.length,
        query.length,
        -age,
        -at,
      ];
      return fits ? { id: `${age}.${at}`, rank } : [];
    });
  });
  return (
    ranked.sort((a, b) => b.rank.map((value, at) => value - a.rank[at]).find(Boolean) ?? 0)[0]?.id ?? 404
  );
}

test("requests go where a naive reading of the precedence rules sends them", async ({ rig }) => {
  const rarely = (arbitrary, otherwise) =>
    fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(otherwise), weight: 2 });
  const path = fc.constantFrom(...PATHS);
  const match = fc.record({
    path,
    isExact: fc.boolean(),
    isPost: rarely(fc.boolean(), false),
    headers: rarely(flags, []),
    query: rarely(flags, []),
  });
  const route = fc.record({
    hostnames: fc.subarray(HOSTNAMES, { maxLength: 2 }),
    listenerAt: rarely(fc.nat(2), null),
    matches: some(match, 4, 1),
  });
  const request = fc.record({
    host: fc.constantFrom("a.example", "b.example", "c.example", "x.a.example", "y.x.a.example", "other"),
    path: fc.constantFrom(...PATHS, "/a/b/c", "/c"),
    isPost: fc.boolean(),
    headers: flags,
    query: flags,
  });
  const on = (names) => Object.fromEntries(names.map((name) => [name, "1"]));
  const listenerSets = fc.subarray(["*", ...HOSTNAMES], { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(
    listenerSets,
    some(route, 8, 3),
    some(request, 30, 30),
    async (listeners, routes, requests) => {
      rig.removeAll(HTTPRoute);
      rig.gateway(
        listeners.map((name, at) => http(`l${at}`, rig.port, { hostname: name === "*" ? undefined : name })),
      );
      for (const [age, { hostnames, listenerAt, matches }] of routes.entries()) {
        const rules = matches.map((one, at) => {
          const rest = {
            method: one.isPost ? "POST" : undefined,
            headers: pairs(on(one.headers)),
            queryParams: pairs(on(one.query)),
          };
          return {
            ...rule("a", (one.isExact ? exact : prefix)(one.path, rest)),
            filters: [onResponse({ set: pairs({ id: `${age}.${at}` }) })],
          };
        });
        const parentRefs = [
          { name: "main", sectionName: listenerAt === null ? undefined : `l${listenerAt}` },
        ];
        rig.route(
          `r${9 - age}`,
          rules,
          { hostnames, parentRefs },
          { creationTimestamp: `2030-01-01T00:00:0${age}Z` },
        );
      }
      await rig.serve();
      for (const one of requests) {
        const { status, headers } = await rig.get(`${one.path}?${new URLSearchParams(on(one.query))}`, {
          host: one.host,
          method: one.isPost ? "POST" : "GET",
          headers: on(one.headers),
        });
        expect(headers.id ?? status, JSON.stringify(one)).toBe(naiveChoice(listeners, routes, one));
      }
    },
  );
  await fc.assert(property, { ...seeded(40), endOnFailure: true });
});

test("paths are normalized before they are matched, and those that backends may read otherwise are refused", async ({
  rig,
}) => {
  rig.route("paths", [rule("a"), rule("b", prefix("/admin"))]);
  await rig.serve();
  for (const path of [
    "/x/../admin",
    "//admin",
    "/./admin",
    "/%61dmin",
    "/x/%2e%2E/admin",
    "/../admin",
    "http://gateway.example/admin",
  ]) {
    expect(await rig.get(path), path).toMatchObject({
      backend: "b",
      seen: { url: expect.stringMatching(/^(http:..gateway.example)?\/admin$/) },
    });
  }
  for (const path of [
    "/x%2f..%2fadmin",
    "/x/..;/admin",
    "/x\\..\\admin",
    "/admin%00",
    "/admin#x",
    "/%zz",
    "/%%32e",
  ])
    expect(await rig.outcome(path), path).toBe(400);
  for (const [path, url] of [
    ["/admin/../x?a=/../b", "/x?a=/../b"],
    ["/x?a=%zz", "/x?a=%zz"],
  ])
    expect(await rig.get(path)).toMatchObject({ backend: "a", seen: { url } });
});

test("only WebSocket may take a connection over", async ({ rig }) => {
  rig.route("all", [rule("a")]);
  await rig.serve();
  const { backend, seen } = await rig.get("/", { headers: { connection: "upgrade", upgrade: "h2c" } });
  expect([backend, seen.headers.upgrade]).toEqual(["a", undefined]);
});

test("endpoints change without a reload, and last through one", async ({ rig }) => {
  rig.route("all", [rule("a")]);
  for (const [members, outcome] of [
    [["a"], "a"],
    [["b"], "b"],
    [[], 503],
    [["a"], "a"],
    [["b"], "b"],
  ]) {
    rig.members.a = members;
    await rig.serve();
    expect([await rig.outcome("/"), await rig.outcome("/")]).toEqual([outcome, outcome]);
  }
  expect(rig.haproxy.reloads).toBe(1);
  rig.route("more", [rule("b", prefix("/more"))]);
  await rig.serve();
  expect([await rig.outcome("/"), rig.haproxy.reloads]).toEqual(["b", 2]);
});

test("a configuration that HAProxy refuses leaves the one before in force", async ({ rig }) => {
  rig.route("all", [rule("a")]);
  await rig.serve();
  const broken = {
    ...render(rig.routing, { name: "lo", addresses: ["127.0.0.1"] }, 1),
    head: "global\n  nonsense",
  };
  await expect(rig.haproxy.load(broken, rig.pools)).rejects.toThrow(/refused the configuration.*nonsense/);
  rig.members.a = ["b"];
  await rig.haproxy.setEndpoints(rig.pools);
  expect(await rig.outcome("/")).toBe("b");
  rig.route("all", [rule("a", prefix("/new"))]);
  await rig.serve();
  expect([await rig.outcome("/"), await rig.outcome("/new")]).toEqual([404, "b"]);
});
