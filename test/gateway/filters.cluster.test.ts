// What Gateway API's own suite leaves untried of timeouts, mirrors, CORS and filters on a backend.

import { once } from "node:events";
import { createServer, request } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { BackendTLSPolicy } from "../../src/api/gateway-api.ts";
import { echoThrough, openWebSocket } from "../support/gateway/client.mjs";
import { bearer, onRequest, pairs, prefix, redirect, rewrite, rule, to } from "../support/gateway/objects.ts";
import { test } from "../support/gateway/rig.ts";

const open = (rig, more) => request({ host: "127.0.0.1", port: rig.port, agent: false, ...more });

const mirror = (name) => ({ type: "RequestMirror", requestMirror: { backendRef: to(name) } });

function drip(stream) {
  const timer = setInterval(() => stream.write("x"), 20);
  stream.on("close", () => clearInterval(timer)).on("error", () => undefined);
}

test.for(["request", "backendRequest"])(
  "timeouts.%s cuts a response that is never silent",
  async (field, { rig }) => {
    await rig.addService(
      "slow",
      createServer((_request, response) => drip(response)),
    );
    rig.route("slow", [{ ...rule("slow"), timeouts: { [field]: "300ms" } }]);
    await rig.serve();
    const [response] = await once(open(rig).end(), "response");
    await expect(buffer(response)).rejects.toThrow("aborted");
  },
);

test("a timeout runs from the start, and not from the last byte", async ({ rig }) => {
  const late = (_request, response) => setTimeout(() => response.write("x"), 700);
  await rig.addService("late", createServer(late));
  rig.route("late", [{ ...rule("late"), timeouts: { request: "1s" } }]);
  await rig.serve();
  const [response] = await once(open(rig).end(), "response");
  await expect(buffer(response)).rejects.toThrow("aborted");
  // HAProxy's own clock, at a distance from the 1,700 ms that a timeout of silence would give.
  await expect.poll(() => rig.accessLog.length).toBe(1);
  expect(rig.accessLog[0].durationMs).toBeLessThan(1650);
});

test("an upload that outlasts the timeout gets 504", async ({ rig }) => {
  await rig.addService(
    "patient",
    createServer((incoming) => incoming.resume()),
  );
  rig.route("upload", [{ ...rule("patient"), timeouts: { request: "300ms" } }]);
  await rig.serve();
  const upload = open(rig, { method: "POST" });
  drip(upload);
  expect((await once(upload, "response"))[0].statusCode).toBe(504);
  upload.destroy();
});

test("a timeout covers a backend that is silent after a long upload, or never finishes its handshake", async ({
  rig,
}) => {
  await rig.addService(
    "patient",
    createServer((incoming) => incoming.resume()),
  );
  await rig.addService(
    "mute",
    createTcpServer((socket) => socket.resume()),
  );
  rig.put(BackendTLSPolicy, "mute", {
    targetRefs: [{ group: "", kind: "Service", name: "mute" }],
    validation: { hostname: "mute.example", wellKnownCACertificates: "System" },
  });
  const timeouts = { request: "1s" };
  rig.route("slow", [
    { ...rule("patient"), timeouts },
    { ...rule("mute", prefix("/mute")), timeouts },
  ]);
  await rig.serve();
  const upload = open(rig, { method: "POST" });
  upload.write("x");
  setTimeout(() => upload.end("x"), 850);
  const [[{ statusCode }], outcome] = await Promise.all([once(upload, "response"), rig.outcome("/mute")]);
  expect([statusCode, outcome]).toEqual([504, 504]);
  await expect.poll(() => rig.accessLog.length).toBe(2);
  for (const { durationMs } of rig.accessLog) expect(durationMs).toBeLessThan(1800);
});

test("a WebSocket outlasts its rule's timeout, and a mirror does not disturb it", async ({ rig }) => {
  rig.route("all", [{ ...rule("a"), filters: [mirror("b")], timeouts: { request: "200ms" } }]);
  await rig.serve();
  const socket = await openWebSocket(rig.at("/"));
  expect(await rig.outcome("/", { headers: { "x-delay": "2000" } })).toBe(504);
  expect(await echoThrough(socket, "still there")).toBe("still there");
});

/** A server that notes each request once it has all of it. */
async function recorder(rig, name, answers = true) {
  const seen = [];
  const record = async (incoming, response) => {
    const { method, url, headers } = incoming;
    seen.push({ method, url, headers, body: await buffer(incoming) });
    if (answers) response.end();
  };
  const server = createServer((incoming, response) => void record(incoming, response));
  await rig.addService(name, server);
  return seen;
}

async function post(rig, path, body, headers) {
  const sent = open(rig, { method: "POST", path, headers });
  sent.write(body);
  const [response] = await once(sent.end(), "response");
  await buffer(response);
  return response.statusCode;
}

test("a mirror gets what the backend gets, once the route's policy has admitted it", async ({ rig }) => {
  const [real, copies] = [await recorder(rig, "real"), await recorder(rig, "copies")];
  rig.route("all", [
    { ...rule("real"), filters: [onRequest({ set: pairs({ "x-set": "new" }) }), mirror("copies")] },
  ]);
  rig.guard("all");
  await rig.serve();
  const headers = { ...bearer("secret"), "x-netloom-mirror": "not_found" };
  const body = Buffer.from(Array.from({ length: 700_000 }, (_, at) => at % 251));
  expect(await post(rig, "/refused", "x")).toBe(401);
  expect(await post(rig, "/too-large", Buffer.alloc(2 ** 20 + 1), headers)).toBe(200);
  expect(await post(rig, "/a%2fb?c", body, headers)).toBe(200);
  await expect.poll(() => copies.map(({ url }) => url)).toEqual(["/a%2fb?c"]);
  expect(copies[0].headers).toMatchObject({ "x-set": "new", host: real[1].headers.host });
  expect([copies[0].body.equals(body), real[1].body.equals(body)]).toEqual([true, true]);
});

test("a mirror that never answers, or is missing, holds up no request", async ({ rig }) => {
  const stuck = await recorder(rig, "stuck", false);
  rig.route("all", [{ ...rule("a"), filters: [mirror("stuck"), mirror("missing")] }]);
  await rig.serve();
  for (let sent = 0; sent < 150; sent++) expect(await rig.outcome("/")).toBe("a");
  await expect.poll(() => stuck.length).toBe(64);
  rig.servers.stuck.closeAllConnections();
});

test("uploads that are given up do not use up a mirror's room", async ({ rig }) => {
  const copies = await recorder(rig, "copies");
  await rig.addService(
    "hearing",
    createServer((incoming, response) => incoming.on("end", () => response.end()).resume()),
  );
  rig.route("all", [{ ...rule("hearing"), filters: [mirror("copies")] }]);
  await rig.serve();
  for (let sent = 0; sent < 130; sent++) {
    const upload = open(rig, { method: "POST" }).on("error", () => undefined);
    upload.write("x");
    await once(rig.servers.hearing, "request");
    upload.destroy();
  }
  await post(rig, "/whole", "x");
  await expect.poll(() => copies.map(({ url }) => url)).toEqual(["/whole"]);
});

test("a preflight needs no credentials, and a refusal has the headers that let a page read it", async ({
  rig,
}) => {
  const cors = {
    allowOrigins: ["https://*.shop.example", "http://localhost:80"],
    allowHeaders: ["authorization"],
  };
  rig.route("all", [{ ...rule("a"), filters: [{ type: "CORS", cors }] }]);
  rig.guard("all");
  await rig.serve();
  const allowedFor = async (origin, more) => {
    const { status, headers } = await rig.get("/", { ...more, headers: { origin, ...more?.headers } });
    return [status, headers["access-control-allow-origin"]];
  };
  const preflight = { method: "OPTIONS", headers: { "access-control-request-method": "PUT" } };
  expect(await allowedFor("https://a.b.shop.example", preflight)).toEqual([204, "https://a.b.shop.example"]);
  expect(await allowedFor("http://localhost")).toEqual([401, "http://localhost"]);
  expect(await allowedFor("http://localhost", { method: "OPTIONS" })).toEqual([401, "http://localhost"]);
  for (const origin of [
    "https://xshop.example",
    "https://a.shop.example.org",
    "http://a.shop.example",
    "null",
  ])
    expect(await allowedFor(origin, preflight)).toEqual([204, undefined]);
});

test("a backend's filters come after its rule's, and may rewrite or redirect", async ({ rig }) => {
  const set = (value) => onRequest({ set: pairs({ "x-set": value }) });
  const own = [set("backend"), rewrite({ hostname: "inner.example" })];
  rig.route("own", [{ filters: [set("rule")], backendRefs: [to("a", { filters: own })] }], {
    hostnames: ["a.example"],
  });
  rig.route("away", [
    { backendRefs: [to("a", { filters: [redirect({ hostname: "new.example", port: 80 })] })] },
  ]);
  await rig.serve();
  expect((await rig.get("/", { host: "a.example" })).seen.headers).toMatchObject({
    "x-set": "backend",
    host: "inner.example",
  });
  expect((await rig.get("/x")).headers.location).toBe("http://new.example/x");
});
