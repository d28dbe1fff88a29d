// Gateway API's objects in memory, and a real HAProxy on loopback that serves what they come to.

import { once } from "node:events";
import { test as base } from "vitest";
import { Gateway, GatewayClass, HTTPRoute } from "../../../src/api/gateway-api.ts";
import { Secret } from "../../../src/api/gateway-parts.ts";
import { Network } from "../../../src/api/network.ts";
import { Service } from "../../../src/api/workloads.ts";
import { render } from "../../../src/gateway/haproxy/render.ts";
import { routing } from "../../../src/gateway/model.ts";
import { CONTROLLER_NAME } from "../../../src/gateway/names.ts";
import { HAProxy } from "../../../src/gateway/proxy/haproxy.ts";
import { Limiter } from "../../../src/gateway/proxy/limiter/limiter.ts";
import { assemblies } from "../../../src/gateway/translate/assemble.ts";
import { poolOf } from "../../../src/gateway/wire.ts";
import { Cache, kindsOf } from "../../../src/kube/cache.ts";
import { Tracker } from "../../../src/kube/reader.ts";
import { freePorts } from "../../../src/lab/ports.ts";
import { createLogger } from "../../../src/util/log.ts";
import { programsOrSkip } from "../debian.ts";
import { stored } from "../property.ts";
import { scratchDir } from "../scratch.ts";
import { request } from "./client.mjs";
import { echoServer } from "./echo.mjs";
import { http, inNetwork } from "./objects.ts";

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

  route(name, rules, more, metadata) {
    return this.put(HTTPRoute, name, { parentRefs: [{ name: "main" }], rules, ...more }, metadata);
  }

  policy(kind, name, target, spec, metadata) {
    const targetRef = { kind: target === "main" ? "Gateway" : "HTTPRoute", name: target };
    return this.put(kind, name, { targetRef, ...spec }, metadata);
  }

  secret(name, data, metadata) {
    return this.put(Secret, name, undefined, metadata, { data });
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

  get pools() {
    const endpointOf = (name) => `127.0.0.1:${this.servers[name].address().port}`;
    return new Map(
      Object.entries(this.members).map(([name, some]) => [
        poolOf(`Service/${name.includes("/") ? name : `test/${name}`}:80`),
        some.map(endpointOf),
      ]),
    );
  }

  async serve() {
    for (const { haproxy, link } of this.proxies) {
      await haproxy.load(render(this.routing, link, 1), this.pools);
      await haproxy.setEndpoints(this.pools);
    }
  }

  /** A proxy on a loopback address of its own. The first serves the rig's requests. */
  async addProxy(pod) {
    const [address, dir] = [`127.0.0.${this.proxies.length + 1}`, scratchDir()];
    const link = { name: "lo", addresses: [address] };
    const limiter = new Limiter({ pod, address, port: this.peerPort });
    const proxy = { pod, link, limiter, haproxy: new HAProxy({ dir, link, env: this.env, log }) };
    this.proxies.push(proxy);
    await limiter.start(dir);
    return proxy;
  }

  at(path, more) {
    return { ip: "127.0.0.1", port: this.port, path, ...more };
  }

  get(path, more) {
    return request(this.at(path, more));
  }

  /** The backend that answers, or else the status. */
  async outcome(path, more) {
    const { backend, status, error } = await this.get(path, more);
    return backend ?? status ?? error;
  }
}

export const test = base.extend({
  rig: async ({ skip }, use) => {
    const env = await programsOrSkip(skip, { haproxy: "haproxy" });
    const [port, peerPort] = await freePorts(2);
    const rig = Object.assign(new ServingRig(port), { env, peerPort });
    for (const name of ["a", "b"]) {
      rig.servers[name] = echoServer(name).listen(0, "127.0.0.1");
      await once(rig.servers[name], "listening");
    }
    rig.haproxy = (await rig.addProxy("m")).haproxy;
    await use(rig);
    for (const { haproxy, limiter } of rig.proxies) {
      await haproxy.stop("SIGTERM");
      limiter.stop();
    }
    for (const server of Object.values(rig.servers)) server.close();
  },
});
