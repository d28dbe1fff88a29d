// Ordinary paths and headers that are hard on a proxy, and regular expressions.

import { createServer } from "node:http";
import { expect } from "vitest";
import { bearer, exact, prefix, regex, rule } from "../support/gateway/objects.ts";
import { test } from "../support/gateway/rig.ts";

test("an escaped slash or backslash reaches the backend as it was sent", async ({ rig }) => {
  rig.route("all", [rule("a")]);
  await rig.serve();
  for (const url of [
    "/@scope%2Fname",
    "/@scope%2fname?a=%2f",
    "/files/dir%2F.gitignore",
    "/to/https%3A%2F%2Fx",
    "/DOM%5Cann",
  ])
    expect((await rig.get(url)).seen?.url).toBe(url);
});

test("no escaped slash gets round a guarded path", async ({ rig }) => {
  rig.route("all", [rule("a"), rule("a", regex("/ad.*"))]);
  rig.route("admin", [rule("b", prefix("/admin/users"), regex("/files/[^/]+/secret"))]);
  rig.guard("admin");
  await rig.serve();
  await rig.expectOutcomes({
    "/admin%2Fusers": 404,
    "/admin%2fusers/1": 404,
    "/admin%5Cusers": 404,
    "/%2Fadmin/%2F%2Fusers": 404,
    "/ADMIN%2Fusers;x": 404,
    "/admin/users%2F1": 404,
    "/admin/users/a%2Fb": 401,
    "/x%2F..%2Fadmin/users": 400,
    "/x/..%2Fadmin/users": 400,
    "/x%2F%2e%2e/admin/users": 400,
    "/admin%2F.%2Fusers": 400,
    "/admin;x%2Fy/users": 400,
    "/admin%2Fusersx": "a",
    "/files/a%2Fb/secret": 401,
    "/files%2Fa%2Fsecret": 404,
    "/FILES/a%2Fb/secret": 404,
    "/files/a/secret;x": 404,
    "/files/a/public": "a",
  });
  expect((await rig.get("/admin/users/a%2fb", { headers: bearer("secret") })).seen.url).toBe(
    "/admin/users/a%2fb",
  );
});

test("nor does any other escape, or an expression on either side of the guard", async ({ rig }) => {
  rig.route("open", [
    rule("a", prefix("/"), prefix("/files"), prefix("/caf%C3%A9")),
    rule("a", regex("/store/[^/]+\\.png")),
  ]);
  rig.route("guarded", [
    rule("b", regex("/files/[^/]+/secret"), regex("/[^/]+/admin(/.*)?")),
    rule("b", prefix("/@private"), exact("/users:purge"), prefix("/caf%C3%A9/x"), prefix("/store")),
  ]);
  rig.guard("guarded");
  await rig.serve();
  const respelled = [
    ["/files/a%2Fsecret", "/files/a/SECRET", "/files/a/secret;x", "/t%2Fadmin", "/t%5Cadmin/x", "/t/Admin"],
    ["/%40private%2Fp", "/%40private/p", "/users%3Apurge", "/caf%c3%a9/X", "/@private%3Bx"],
    ["/store/private%2Fx.png", "/store/secret.txt;.png"],
  ].flat();
  await rig.expectOutcomes({
    ...Object.fromEntries(respelled.map((path) => [path, 404])),
    "/x/..%3B/@private": 400,
    "/t/admin": 401,
    "/store/private/x.png": 401,
    "/store/a%20b.png": "a",
    "/%40public%2Fp": "a",
    "/files/a/public": "a",
    "/caf%C3%A9/y": "a",
  });
});

test("60 KiB of headers pass both ways, and more get 431", async ({ rig }) => {
  const cookie = "c=".padEnd(60_000, "x");
  const answer = ({ headers }, response) => response.writeHead(200, { "set-cookie": headers.cookie }).end();
  await rig.addService("cookies", createServer({ maxHeaderSize: 2 ** 17 }, answer));
  rig.route("all", [rule("cookies"), rule("a", prefix("/many"))]);
  await rig.serve();
  expect((await rig.get("/", { headers: { cookie } })).headers["set-cookie"]).toEqual([cookie]);
  const many = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`x-${at}`, "y"]));
  expect(await rig.outcome("/many", { headers: many })).toBe("a");
  for (const length of [61_441, 100_000])
    expect(await rig.outcome("/", { headers: { cookie: "x".repeat(length) } })).toBe(431);
  expect(await rig.outcome("/".padEnd(17_000, "x"))).toBe(414);
});

test("a regular expression ranks as the text that it begins with", async ({ rig }) => {
  rig.route("prefixes", [rule("a", prefix("/"), prefix("/api"), prefix("/static"))]);
  rig.route("patterns", [rule("b", regex("/api/v[0-9]+/.*"), regex(".*\\.png"), regex("/one|/two"))]);
  await rig.serve();
  await rig.expectOutcomes({
    "/api/v12/users": "b",
    "/api/vx/users": "a",
    "/api/v1": "a",
    "/logo.png": "b",
    "/logo.png/x": "a",
    "/static/logo.png": "a",
    "/two": "b",
    "/x/../two?q": "b",
    "/twos": "a",
  });
});

test("headers and query parameters match regular expressions as a whole", async ({ rig }) => {
  const matching = (name, value) => [{ type: "RegularExpression", name, value }];
  rig.route("all", [
    rule("a"),
    rule("b", { headers: matching("Cookie", ".*canary=[1-9].*") }, { queryParams: matching("q", "a b+") }),
  ]);
  await rig.serve();
  await rig.expectOutcomes({ "/?q=a%20bb": "b", "/?q=a%20bc": "a", "/": "a" });
  for (const [cookie, backend] of [
    ["x=1; canary=2", "b"],
    ["canary=0", "a"],
  ])
    expect(await rig.outcome("/", { headers: { cookie: "y=".padEnd(50_000, "y") + cookie } })).toBe(backend);
});

test("no pattern backtracks, and a request that would cost too much is refused", async ({ rig }) => {
  const costly = (at) => ({
    headers: [{ type: "RegularExpression", name: "x", value: `(a+)+b{${at + 1}}` }],
  });
  rig.route("all", [rule("a"), rule("b", ...Array.from({ length: 30 }, (_, at) => costly(at)))]);
  await rig.serve();
  expect(await rig.outcome("/", { headers: { x: `${"a".repeat(5000)}!` } })).toBe("a");
  expect(await rig.outcome("/", { headers: { x: `${"a".repeat(50_000)}!` } })).toBe(431);
});
