// Gateway API's objects in memory, and a real HAProxy on loopback that serves what they come to.

import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect } from "vitest";
import { AuthPolicy } from "../../../src/api/auth-policy.ts";
import { Gateway, GatewayClass, HTTPRoute } from "../../../src/api/gateway-api.ts";
import { ConfigMap, Secret } from "../../../src/api/gateway-parts.ts";
import { Network } from "../../../src/api/network.ts";
import { Service } from "../../../src/api/workloads.ts";
import { render } from "../../../src/gateway/haproxy/render.ts";
import { routing } from "../../../src/gateway/model.ts";
import { CONTROLLER_NAME } from "../../../src/gateway/names.ts";
import { HAProxy } from "../../../src/gateway/proxy/haproxy.ts";
import { Limiter } from "../../../src/gateway/proxy/limiter/limiter.ts";
import { UdpRelay } from "../../../src/gateway/proxy/udp.ts";
import { assemblies } from "../../../src/gateway/translate/assemble.ts";
import { poolOf } from "../../../src/gateway/wire.ts";
import { Cache, kindsOf } from "../../../src/kube/cache.ts";
import { Tracker } from "../../../src/kube/reader.ts";
import { freePorts } from "../../../src/lab/ports.ts";
import { createLogger } from "../../../src/util/log.ts";
import { haproxyOrSkip } from "../debian.ts";
import { stored } from "../property.ts";
import { scratchDir } from "../scratch.ts";
import { request } from "./client.mjs";
import { echoServer } from "./echo.mjs";
import { encoded, http, inNetwork } from "./objects.ts";

const log = createLogger({ level: "error", encoding: "json" });

/** The Gateway `main`, and the Services `a` and `b`. */
export class GatewayRig {
  cache = new Cache(kindsOf([assemblies]), log);
  read = new Tracker(this.cache, () => undefined, "test");

  constructor(port = 80) {
    this.port = port;
    this.put(GatewayClass, "netloom", { controllerName: CONTROLLER_NAME });
    this.put(Network, "prod", {});
    for (const name of ["a", "b"]) this.put(Service, name, { ports: [{ protocol: "TCP", port: 80 }] });
    this.gateway([http("http", port)]);
  }

  put(kind, name, spec, metadata, more) {
    const object = { ...stored(kind, name, spec, metadata), ...more };
    this.cache.store(kind).apply({ type: "MODIFIED", object });
    return object;
  }

  removeAll(kind) {
    const store = this.cache.store(kind);
    for (const object of store.items.values()) store.apply({ type: "DELETED", object });
  }

  gateway(listeners, more, name = "main") {
    return this.put(Gateway, name, {
      gatewayClassName: "netloom",
      infrastructure: inNetwork(),
      listeners,
      ...more,
    });
  }

  route(...rest) {
    return this.routeOf(HTTPRoute, ...rest);
  }

  routeOf(kind, name, rules, more, metadata) {
    return this.put(kind, name, { parentRefs: [{ name: "main" }], rules, ...more }, metadata);
  }

  /** The target is NAME or NAME/SECTION. */
  policy(kind, name, target, spec, metadata) {
    const [owner, sectionName] = target.split("/");
    const targetRef = { kind: owner === "main" ? "Gateway" : "HTTPRoute", name: owner, sectionName };
    return this.put(kind, name, { targetRef, ...spec }, metadata);
  }

  secret(name, data, metadata) {
    return this.put(Secret, name, undefined, metadata, { data });
  }

  authority(name, pem) {
    this.put(ConfigMap, name, undefined, undefined, { data: { "ca.crt": pem } });
    return [{ group: "", kind: "ConfigMap", name }];
  }

  /** Guards a route or a Gateway with the key `secret`. */
  guard(target, secret = "secret", more = {}) {
    this.secret(secret, encoded({ api_key: secret }), { labels: { key: secret } });
    this.policy(AuthPolicy, secret, target, {
      apiKeys: { selector: { matchLabels: { key: secret } } },
      ...more,
    });
  }

  /** As a proxy would read it. */
  get routing() {
    return routing.parse(JSON.parse(JSON.stringify(this.read.get(assemblies, "test/main").routing)));
  }
}

class ServingRig extends GatewayRig {
  /** By Service, as NAME or NAMESPACE/NAME, the names of the echo servers behind it. */
  members = { a: ["a"], b: ["b"] };
  servers = {};
  proxies = [];

  /** Puts a server of the test's own behind a new Service. */
  async addService(name, server, port = {}) {
    this.servers[name] =
      port.protocol === "UDP" ? server.bind(0, "127.0.0.1") : server.listen(0, "127.0.0.1");
    await once(server, "listening");
    this.members[name] = [name];
    this.put(Service, name, { ports: [{ protocol: "TCP", port: 80, ...port }] });
  }

  get pools() {
    const endpointOf = (name) => `127.0.0.1:${this.servers[name].address().port}`;
    return new Map(
      Object.entries(this.members).flatMap(([name, some]) =>
        ["80", "80u"].map((port) => [
          poolOf(`Service/${name.includes("/") ? name : `test/${name}`}:${port}`),
          some.map(endpointOf),
        ]),
      ),
    );
  }

  async serve() {
    for (const { haproxy, udp, link } of this.proxies) {
      await haproxy.load(render(this.routing, link, 1), this.pools);
      await haproxy.setEndpoints(this.pools);
      udp.load(this.routing, this.pools);
    }
  }

  /** A proxy on a loopback address of its own. The first serves the rig's requests. */
  async addProxy(pod) {
    const [address, dir] = [`127.0.0.${this.proxies.length + 1}`, scratchDir()];
    const link = { name: "lo", addresses: [address] };
    const limiter = new Limiter({ pod, address, port: this.peerPort });
    const accessLog = openSync(join(dir, "access.log"), "a");
    const haproxy = new HAProxy({ dir, link, env: this.env, log, accessLog });
    const udp = new UdpRelay({ link, writeLog: (line) => writeSync(accessLog, line) });
    const proxy = { pod, link, dir, accessLog, limiter, haproxy, udp };
    this.proxies.push(proxy);
    await limiter.start(dir);
    return proxy;
  }

  get accessLog() {
    const text = readFileSync(join(this.proxies[0].dir, "access.log"), "utf8");
    return text
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  at(path, more) {
    return { ip: "127.0.0.1", port: this.port, path, ...more };
  }

  get(path, more) {
    return request(this.at(path, more));
  }

  /** By path, the outcome for each. */
  async outcomes(paths, more) {
    return Object.fromEntries(
      await Promise.all(paths.map(async (path) => [path, await this.outcome(path, more)])),
    );
  }

  async expectOutcomes(expected, more) {
    expect(await this.outcomes(Object.keys(expected), more)).toEqual(expected);
  }

  /** The backend that answers, or else the status. */
  async outcome(path, more) {
    const { backend, status, error } = await this.get(path, more);
    return backend ?? status ?? error;
  }
}

export const test = base.extend({
  rig: async ({ skip }, use) => {
    const env = await haproxyOrSkip(skip);
    const [port, otherPort, peerPort] = await freePorts(3);
    const rig = Object.assign(new ServingRig(port), { env, otherPort, peerPort });
    for (const name of ["a", "b"]) {
      rig.servers[name] = echoServer(name).listen(0, "127.0.0.1");
      await once(rig.servers[name], "listening");
    }
    rig.haproxy = (await rig.addProxy("m")).haproxy;
    let crash;
    rig.haproxy.crashed.catch((error) => (crash = error));
    await use(rig);
    for (const { haproxy, udp, limiter, accessLog } of rig.proxies) {
      await haproxy.stop("SIGTERM");
      udp.stop();
      limiter.stop();
      closeSync(accessLog);
    }
    for (const server of Object.values(rig.servers)) server.close();
    expect(crash).toBeUndefined();
  },
});
