// TLS from clients and to backends, and the routes that read no requests.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer as createHttpsServer } from "node:https";
import { connect, createServer } from "node:net";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { expect } from "vitest";
import { BackendTLSPolicy, TCPRoute, TLSRoute, UDPRoute } from "../../src/api/gateway-api.ts";
import { issueClientCertificates } from "../support/certificates.ts";
import { certificateFor, encoded, https, rule, to } from "../support/gateway/objects.ts";
import { test } from "../support/gateway/rig.ts";

async function listenerWith(rig, name, hostname, options) {
  rig.secret(name, await certificateFor(name, options));
  return https(name, { name }, { port: rig.port, hostname });
}

test("the listener that a name selects serves its own certificate, whatever the keys' types", async ({
  rig,
}) => {
  rig.gateway([
    await listenerWith(rig, "pay", "pay.corp.example", { isRsa: true }),
    await listenerWith(rig, "eu", "*.eu.corp.example", { isRsa: true }),
    await listenerWith(rig, "corp", "*.corp.example"),
    await listenerWith(rig, "rest", undefined, { names: ["pay.corp.example", "a.corp.example"] }),
  ]);
  rig.route("all", [rule("a")]);
  await rig.serve();
  const expected = {
    "pay.corp.example": "pay",
    "PAY.corp.example": "pay",
    "a.corp.example": "corp",
    "a.pay.corp.example": "corp",
    "a.b.eu.corp.example": "eu",
    "corp.example": "rest",
    "": "rest",
  };
  for (const [sni, certificate] of Object.entries(expected))
    expect(await rig.get("/", { sni, headers: { host: sni || "x" } })).toMatchObject({
      certificate,
      backend: "a",
    });
  expect((await rig.get("/", { sni: "a.corp.example" })).seen.headers["x-forwarded-for"]).toBe("127.0.0.1");
  expect(await rig.outcome("/", { sni: "a.corp.example", headers: { host: "pay.corp.example" } })).toBe(421);
});

test("a listener without its certificate keeps its host from a wider one, and other names get no certificate", async ({
  rig,
}) => {
  const missing = https("pay", { name: "missing" }, { port: rig.port, hostname: "pay.example" });
  rig.gateway([missing, await listenerWith(rig, "wide", "*.example")]);
  rig.route("thief", [rule("a")]);
  await rig.serve();
  const outcomes = ["pay.example", "blog.example", "other.org"].map((sni) => rig.outcome("/", { sni }));
  expect(await Promise.all(outcomes)).toEqual(["ECONNRESET", "a", "ECONNRESET"]);
  expect(await rig.outcome("/", { sni: "blog.example", headers: { host: "pay.example" } })).toBe(421);
});

test.for(["TLSv1.2", "TLSv1.3"])(
  "with %s, a session from an open port is no pass to one that checks clients",
  async (maxVersion, { rig }) => {
    const { authority, clients } = await issueClientCertificates(["ann"]);
    const stranger = (await issueClientCertificates(["ann"])).clients.ann;
    const checked = await listenerWith(rig, "checked");
    const validation = { caCertificateRefs: rig.authority("clients", authority) };
    const perPort = [{ port: rig.otherPort, tls: {} }];
    rig.gateway([checked, { ...checked, name: "open", port: rig.otherPort }], {
      tls: { frontend: { default: { validation }, perPort } },
    });
    rig.route("all", [rule("a")]);
    await rig.serve();
    const SSL_OP_NO_TICKET = 0x4000;
    const options = { maxVersion, secureOptions: SSL_OP_NO_TICKET, rejectUnauthorized: false };
    const first = connectTls({ ...options, host: "127.0.0.1", port: rig.otherPort });
    let session;
    first.on("session", (given) => (session = given)).write("GET / HTTP/1.0\r\n\r\n");
    expect(await text(first)).toContain("200 OK");
    const isAdmitted = async (more) => (await rig.outcome("/", { sni: "x", ...options, ...more })) === "a";
    expect(await Promise.all([clients.ann, stranger, {}, { session }].map(isAdmitted))).toEqual([
      true,
      false,
      false,
      false,
    ]);
  },
);

/** The Service `secure`, whose server answers with the name that was asked for and that of its client. */
async function secureBackend(rig, names) {
  const { authority, clients } = await issueClientCertificates(["secure", "gateway"], { names });
  const answer = ({ socket }, response) =>
    response.end(
      JSON.stringify({
        name: "secure",
        sni: socket.servername,
        client: socket.getPeerCertificate().subject?.CN,
      }),
    );
  const options = { ...clients.secure, ca: authority, requestCert: true, rejectUnauthorized: false };
  await rig.addService("secure", createHttpsServer(options, answer));
  rig.secret("own", encoded({ "tls.crt": clients.gateway.cert, "tls.key": clients.gateway.key }));
  return rig.authority("backends", authority);
}

const targetRefs = [{ group: "", kind: "Service", name: "secure" }];
const dns = (hostname) => [{ type: "Hostname", hostname }];
const uri = (value) => [{ type: "URI", uri: value }];

test("a backend gets requests only if its certificate is as the policy says", async ({ rig }) => {
  const caCertificateRefs = await secureBackend(rig, ["db.example", "*.pool.example", "spiffe://shop/db"]);
  const others = rig.authority("others", (await issueClientCertificates([])).authority);
  const { spec } = rig.gateway([{ name: "http", port: rig.port, protocol: "HTTP" }]);
  rig.gateway(spec.listeners, { tls: { backend: { clientCertificateRef: { name: "own" } } } });
  rig.route("all", [rule("secure")]);
  for (const [validation, isAdmitted] of [
    [{}, true],
    [{ hostname: "other.example" }, false],
    [{ caCertificateRefs: others }, false],
    [{ caCertificateRefs: [], wellKnownCACertificates: "System" }, false],
    [{ caCertificateRefs: [{ kind: "ConfigMap", name: "missing" }] }, false],
    [{ hostname: "other.example", subjectAltNames: uri("spiffe://shop/db") }, true],
    [{ subjectAltNames: dns("a.pool.example") }, true],
    [{ subjectAltNames: [...uri("spiffe://shop/d"), ...dns("other.example")] }, false],
    [{ subjectAltNames: uri("spiffe://shop/db"), caCertificateRefs: others }, false],
  ]) {
    const { hostname: sni = "db.example" } = validation;
    rig.put(BackendTLSPolicy, "secure", {
      targetRefs,
      validation: { hostname: sni, caCertificateRefs, ...validation },
    });
    await rig.serve();
    const { status, seen } = await rig.get("/");
    expect({ validation, seen, failed: status >= 500 }).toEqual({
      validation,
      seen: isAdmitted ? { sni, client: "gateway" } : {},
      failed: !isAdmitted,
    });
  }
});

test("with subjectAltNames, an endpoint that is down costs no request", async ({ rig }) => {
  const caCertificateRefs = await secureBackend(rig, ["spiffe://shop/db"]);
  const { spec } = rig.gateway([{ name: "http", port: rig.port, protocol: "HTTP" }]);
  rig.gateway(spec.listeners, { tls: { backend: { clientCertificateRef: { name: "own" } } } });
  rig.servers.down = { address: () => ({ port: rig.otherPort }), close() {} };
  rig.members.secure.push("down");
  const validation = { hostname: "db.example", caCertificateRefs, subjectAltNames: uri("spiffe://shop/db") };
  rig.put(BackendTLSPolicy, "secure", { targetRefs, validation });
  rig.route("all", [rule("secure")]);
  await rig.serve();
  for (let sent = 0; sent < 4; sent++) expect((await rig.get("/")).status).toBe(200);
});

test("a hello in two records gets no other listener's certificate", async ({ rig }) => {
  rig.gateway([await listenerWith(rig, "rest"), await listenerWith(rig, "pay", "pay.example")]);
  await rig.serve();
  const hello = await new Promise((write) => {
    const socket = new Duplex({ read() {}, write });
    connectTls({ socket, servername: "pay.example" });
  });
  const record = (body) =>
    Buffer.concat([hello.subarray(0, 3), Buffer.of(body.length >> 8, body.length), body]);
  const isAnswered = async (...bodies) => {
    const socket = connect(rig.port, "127.0.0.1");
    socket.write(Buffer.concat(bodies.map(record)));
    const [answer] = await Promise.race([once(socket, "data"), once(socket, "end")]).catch(() => []);
    socket.destroy();
    return answer !== undefined;
  };
  expect([
    await isAnswered(hello.subarray(5)),
    await isAnswered(hello.subarray(5, 60), hello.subarray(60)),
  ]).toEqual([true, false]);
});

test("HTTPS, TLS that is passed through and TLS that ends here share a port", async ({ rig }) => {
  await secureBackend(rig, ["through.example"]);
  const ending = { ...(await listenerWith(rig, "ending", "ending.example")), protocol: "TLS" };
  const through = { name: "through", port: rig.port, protocol: "TLS", tls: { mode: "Passthrough" } };
  rig.gateway([await listenerWith(rig, "web", "web.example"), ending, through]);
  rig.route("web", [rule("a")]);
  rig.routeOf(TLSRoute, "ending", [rule("b")], { hostnames: ["ending.example"] });
  rig.routeOf(TLSRoute, "through", [rule("secure")], {
    hostnames: ["*.example"],
    parentRefs: [{ name: "main", sectionName: "through" }],
  });
  await rig.serve();
  for (const [sni, certificate, backend] of [
    ["web.example", "web", "a"],
    ["ending.example", "ending", "b"],
    ["a.through.example", "secure", "secure"],
  ])
    expect(await rig.get("/", { sni })).toMatchObject({ certificate, backend });
  expect(await rig.outcome("/", { sni: "other.org" })).toBe("ECONNRESET");
});

test("a TCP server may speak first, and a connection outlasts a reload", async ({ rig }) => {
  await rig.addService(
    "greeter",
    createServer((socket) => socket.write("hello") && socket.pipe(socket)),
  );
  rig.gateway([{ name: "tcp", port: rig.port, protocol: "TCP" }]);
  rig.routeOf(TCPRoute, "greeter", [rule("greeter")]);
  await rig.serve();
  const socket = connect(rig.port, "127.0.0.1").setEncoding("utf8");
  expect(await once(socket, "data")).toEqual(["hello"]);
  rig.routeOf(TCPRoute, "greeter", [rule("missing")]);
  await rig.serve();
  expect(await text(connect(rig.port, "127.0.0.1")).catch(() => "")).toBe("");
  socket.write("again");
  expect(await once(socket, "data")).toEqual(["again"]);
  socket.destroy();
});

test("a UDP client stays with its endpoint until its route loses that", async ({ rig }) => {
  for (const name of ["one", "two"]) {
    const server = createSocket("udp4").on("message", (_message, { port, address }) =>
      server.send(name, port, address),
    );
    await rig.addService(name, server, { protocol: "UDP" });
  }
  rig.gateway([{ name: "udp", port: rig.port, protocol: "UDP" }]);
  rig.routeOf(UDPRoute, "both", [{ backendRefs: [to("one"), to("two")] }]);
  await rig.serve();
  const client = createSocket("udp4");
  const ask = async () => {
    client.send("?", rig.port, "127.0.0.1");
    return String((await once(client, "message"))[0]);
  };
  const first = await ask();
  for (let sent = 0; sent < 20; sent++) expect(await ask()).toBe(first);
  const other = first === "one" ? "two" : "one";
  rig.routeOf(UDPRoute, "both", [rule(other)]);
  await rig.serve();
  expect(await ask()).toBe(other);
  expect(rig.accessLog).toMatchObject([
    { route: "UDPRoute/test/both", client: "127.0.0.1", bytesIn: 21, bytesOut: 63 },
  ]);
  client.close();
});

test("a new UDP listener gets its port from a flow that has it", async ({ rig }) => {
  const server = createSocket("udp4");
  await rig.addService("one", server, { protocol: "UDP" });
  const listener = (port) => ({ name: `udp${port}`, port, protocol: "UDP" });
  rig.gateway([listener(rig.port)]);
  rig.routeOf(UDPRoute, "one", [rule("one")]);
  const client = createSocket("udp4");
  const sourcePortVia = async (port) => {
    await rig.serve();
    client.send("?", port, "127.0.0.1");
    return (await once(server, "message"))[1].port;
  };
  const taken = await sourcePortVia(rig.port);
  rig.gateway([listener(rig.port), listener(taken)]);
  expect(await sourcePortVia(taken)).not.toBe(taken);
  client.close();
});
