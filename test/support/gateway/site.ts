// One lab for all tests of Gateways, with backends and a Gateway that last from test to test.

import { readFileSync } from "node:fs";
import { test as base, expect } from "vitest";
import { AuthPolicy } from "../../../src/api/auth-policy.ts";
import { Gateway, GatewayClass, HTTPRoute, ReferenceGrant } from "../../../src/api/gateway-api.ts";
import { RateLimitPolicy } from "../../../src/api/rate-limit-policy.ts";
import { EndpointSlice, Pod, SERVICE_NAME_LABEL, Service } from "../../../src/api/workloads.ts";
import { CONTROLLER_NAME } from "../../../src/gateway/names.ts";
import { startLab } from "../lab/start.ts";
import { LabWorld } from "../lab/world.ts";
import { network } from "../objects.ts";
import { UPSTREAM_CRDS } from "../upstream.ts";
import { annotated, ConfigMap, expectPodCondition, GATE, Secret } from "../workloads.ts";
import {
  certificateFor,
  conditions,
  exact,
  fullPath,
  GROUP,
  http,
  https,
  inNetwork,
  redirect,
} from "./objects.ts";

const ECHO = readFileSync(new URL("echo.mjs", import.meta.url), "utf8");
const PORTS = [
  { name: "http", port: 80, targetPort: 8080 },
  { name: "ws", port: 81, targetPort: 8080, appProtocol: "kubernetes.io/ws" },
  { name: "h2c", port: 82, targetPort: 8081, appProtocol: "kubernetes.io/h2c" },
];
const MARKER_PORT = 9;

/**
 * The test's own namespace has the Gateway `main` and the backends v1, v2 and v3.
 * The namespace `apps` has the backend `web`, in a peered Network.
 */
export class Site extends LabWorld {
  #marks = 0;
  #made = [];

  async build() {
    [this.namespace, this.apps] = [await this.newNamespace(), await this.newNamespace({ team: "apps" })];
    const peer = (namespace) => [{ name: "peer", networkRef: { namespace, name: "prod" } }];
    await network(this, { peerings: peer(this.apps) });
    await network(this, { prefixes: ["10.1.0.0/16"], peerings: peer(this.namespace) }, `${this.apps}/prod`);
    await this.create(GatewayClass, "netloom", { controllerName: CONTROLLER_NAME });
    await this.secret("main", await certificateFor("main.example"));
    const selected = { namespaces: { from: "Selector", selector: { matchLabels: { team: "apps" } } } };
    await this.gateway("main", [
      http("http", 80),
      http("selected", 81, { allowedRoutes: selected }),
      http("alternative", 8080),
      https("https", { name: "main" }),
      http("marker", MARKER_PORT),
    ]);
    for (const namespace of [this.namespace, this.apps]) await this.prepareForPods(namespace);
    await Promise.all(["v1", "v2", "v3", `${this.apps}/web`].map((key) => this.backend(key)));
    this.ip = await this.programmed("main");
    await this.create(HTTPRoute, "marker", { parentRefs: [{ name: "main", sectionName: "marker" }] });
    this.#made = [];
  }

  async prepareForPods(namespace) {
    await this.client.create(ConfigMap, {
      metadata: { namespace, name: "echo" },
      data: { "main.mjs": ECHO },
    });
    await this.expectServiceAccount(namespace);
  }

  /** What a test creates goes when it ends. */
  create(kind, key, spec, metadata) {
    this.#made.push([kind, key]);
    return super.create(kind, key, spec, metadata);
  }

  secret(key, data, metadata) {
    this.#made.push([Secret, key]);
    return this.client.create(Secret, { metadata: { ...this.ref(Secret, key), ...metadata }, data });
  }

  async echoPod(key, app) {
    const main = {
      name: "main",
      image: "node",
      command: ["node", "/app/main.mjs"],
      volumeMounts: [{ name: "echo", mountPath: "/app" }],
      startupProbe: { tcpSocket: { port: 8081 }, periodSeconds: 1, failureThreshold: 60 },
      lifecycle: { preStop: { sleep: { seconds: 2 } } },
    };
    const spec = { ...GATE, containers: [main], volumes: [{ name: "echo", configMap: { name: "echo" } }] };
    await this.create(Pod, key, spec, { labels: { app }, annotations: annotated({ network: "prod" }) });
    await expectPodCondition(this, key, { type: "Ready", status: "True" });
  }

  async backend(key) {
    const app = this.ref(Pod, key).name;
    await this.create(Service, key, { selector: { app }, ports: PORTS });
    await this.echoPod(key, app);
  }

  /** A Service without a selector, and its slice. */
  async manualService(name, addresses, port, spec) {
    const { metadata } = await this.create(Service, name, { ports: [{ port: 80 }], ...spec });
    this.#made.push([EndpointSlice, name]);
    await this.client.create(EndpointSlice, {
      metadata: { namespace: metadata.namespace, name, labels: { [SERVICE_NAME_LABEL]: name } },
      addressType: "IPv4",
      ports: [{ port }],
      endpoints: [{ addresses }],
    });
  }

  gateway(key, listeners, more) {
    return this.create(Gateway, key, {
      gatewayClassName: "netloom",
      infrastructure: inNetwork(),
      listeners,
      ...more,
    });
  }

  /** Waits until its present generation serves, and returns its address. */
  async programmed(key) {
    const { generation } = (await this.get(Gateway, key)).metadata;
    const expected = { conditions: conditions({ Accepted: true, Programmed: true }, generation) };
    return (await this.expectStatus(Gateway, key, expected)).addresses[0].value;
  }

  route(key, rules, more) {
    return this.create(HTTPRoute, key, { parentRefs: [this.parent("http")], rules, ...more });
  }

  parent(sectionName) {
    return { namespace: this.namespace, name: "main", sectionName };
  }

  grant(name, fromKind, to, from = this.namespace) {
    const spec = { from: [{ group: GROUP, kind: fromKind, namespace: from }], to: [{ group: "", ...to }] };
    return this.create(ReferenceGrant, `${this.apps}/${name}`, spec);
  }

  policy(kind, key, target, spec) {
    const [targetKind, name] = target.split(" ");
    return this.create(kind, key, { targetRef: { kind: targetKind, name }, ...spec });
  }

  expectRoute(key, ...parents) {
    return this.expectStatus(HTTPRoute, key, {
      parents: parents.map((one) => ({ controllerName: CONTROLLER_NAME, conditions: conditions(one) })),
    });
  }

  expectListeners(key, ...listeners) {
    return this.expectStatus(Gateway, key, { listeners });
  }

  send(command, options, ...rest) {
    return this.outside.do(command, { ip: this.ip, ...options }, ...rest);
  }

  /** Waits until `main` serves every route that has been written so far. */
  async caughtUp() {
    const mark = `/${++this.#marks}`;
    await this.edit(HTTPRoute, "marker", {
      rules: [{ matches: [exact("/")], filters: [redirect({ path: fullPath(mark) })] }],
    });
    await expect
      .poll(async () => (await this.send("request", { port: MARKER_PORT })).headers?.location)
      .toContain(mark);
  }

  /** Waits until all of these hold at once. A request may be just a path, and an answer just a backend or a status. */
  async expectAnswers(rows, common) {
    await this.caughtUp();
    const requests = rows.map(([one]) => ({ ...common, ...(typeof one === "string" ? { path: one } : one) }));
    const expected = rows.map(([, answer], at) => {
      const shape = { string: { backend: answer }, number: { status: answer } }[typeof answer] ?? answer;
      return { request: requests[at], ...shape };
    });
    let answers;
    const ask = async (request) => ({ request, ...(await this.send("request", request)) });
    await expect.poll(async () => (answers = await Promise.all(requests.map(ask)))).toMatchObject(expected);
    return answers;
  }

  async tidy() {
    const made = this.#made.splice(0).toReversed();
    for (const [kind, key] of made) await this.remove(kind, key).catch(() => undefined);
    for (const [kind, key] of made.filter(([one]) => [AuthPolicy, RateLimitPolicy, Pod].includes(one)))
      await this.expectGone(kind, key);
  }

  operatorErrors() {
    return this.lab.operator.daemon.log.split("\n").filter((line) => line.includes('"level":"error"'));
  }
}

export const test = base.extend({
  shared: [
    async ({}, use) => {
      const shared = {};
      await use(shared);
      await shared.site?.close();
      await shared.lab?.close();
    },
    { scope: "worker" },
  ],
  site: async ({ shared, skip }, use) => {
    shared.lab ??= await startLab(skip, {
      pods: true,
      functions: true,
      nodes: 2,
      crds: UPSTREAM_CRDS,
      prefixes: ["203.0.113.0/25", "2001:db8:113::/64"],
      operatorFlags: ["--gateway-replicas=1"],
    });
    if (!shared.site) await (shared.site = new Site(shared.lab)).build();
    const { site } = shared;
    const before = site.operatorErrors();
    await use(site);
    await site.tidy();
    expect(site.operatorErrors().filter((line) => !before.includes(line))).toEqual([]);
  },
});
