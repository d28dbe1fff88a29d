import { expect } from "vitest";
import { Gateway, GatewayClass, HTTPRoute } from "../../../src/api/gateway-api.ts";
import { ServiceExport, ServiceImport } from "../../../src/api/multicluster.ts";
import { keyOf } from "../../../src/api/object.ts";
import { EndpointSlice, Pod, SERVICE_NAME_LABEL, Service } from "../../../src/api/workloads.ts";
import { LATTICE_CONTROLLER } from "../../../src/gateway/names.ts";
import { awsEnvironment } from "../../../src/lab/moto.ts";
import { awsClass, test as base, SPEED, vpc } from "../aws/fixture.ts";
import { Shim } from "../aws/shim.ts";
import { conditions, http, inNetwork } from "../gateway/objects.ts";
import { privateCluster } from "../private-cluster.ts";
import { World } from "../world.ts";
import { FakeLattice } from "./fake.ts";

export const POD_VPC = "vpc-0123456789abcdef0";
const THEIRS = [HTTPRoute, ServiceExport, ServiceImport, Gateway, GatewayClass];

/** A cluster on AWS. No kubelet and no controller of EndpointSlices runs, so tests write what those would. */
export class LatticeWorld extends World {
  startOperator(options) {
    return super.startOperator({ awsSpeed: SPEED, ...options });
  }

  async open(lattice, namespace, terms = {}) {
    this.lattice = lattice;
    this.namespace = await this.newNamespace(undefined, namespace);
    this.startOperator();
    await Promise.all([
      awsClass(this, { lattice: { podVPC: POD_VPC, ...terms } }),
      this.expectServiceAccount(),
    ]);
    return this;
  }

  /** The Network `prod`, and on it the Gateway `main`. */
  async front(listeners = [http("http", 80, { allowedRoutes: { namespaces: { from: "All" } } })]) {
    await this.create(GatewayClass, "lattice", { controllerName: LATTICE_CONTROLLER });
    this.vpcId = (await vpc(this, { prefixes: ["10.0.0.0/16"] })).providerID;
    await this.gateway("main", listeners);
    await this.expectCondition(Gateway, "main", "Programmed", true);
  }

  gateway(key, listeners, more) {
    return this.create(Gateway, key, {
      gatewayClassName: "lattice",
      infrastructure: inNetwork(),
      listeners,
      ...more,
    });
  }

  route(key, rules, more) {
    return this.create(HTTPRoute, key, {
      parentRefs: [{ namespace: this.namespace, name: "main" }],
      rules,
      ...more,
    });
  }

  /** Waits for the conditions of each parent, in the route's present generation. */
  async expectRoute(key, ...parents) {
    const { generation } = (await this.get(HTTPRoute, key)).metadata;
    const each = parents.map((one) => ({
      controllerName: LATTICE_CONTROLLER,
      conditions: conditions(one, generation),
    }));
    return this.expectStatus(HTTPRoute, key, { parents: each });
  }

  /** Waits until it is served, and gives its DNS name. */
  async served(key) {
    const { parents } = await this.expectRoute(key, { Accepted: true, Programmed: true });
    return /its DNS name is (\S+)/.exec(parents[0].conditions.at(-1).message)[1];
  }

  expectAnswer(host, request, expected) {
    const ask = () =>
      this.lattice.request(this.vpcId, host, typeof request === "string" ? { path: request } : request);
    return expect.poll(ask, { message: JSON.stringify(request) }).toEqual(expected);
  }

  async pod(key, ip, { labels, conditions: shown, ...spec } = {}) {
    const pod = await this.create(
      Pod,
      key,
      { containers: [{ name: "main", image: "app" }], ...spec },
      { labels },
    );
    await this.patchStatus(Pod, key, { phase: "Running", podIP: ip, podIPs: [{ ip }], conditions: shown });
    return { addresses: [ip], targetRef: { kind: "Pod", uid: pod.metadata.uid } };
  }

  /** A Service on port 80, with a ready Pod at each address, on 8080. Gives its endpoints. */
  async backend(key, ips, metadata) {
    const { namespace, name } = this.ref(Service, key);
    await this.create(Service, key, { selector: { app: name }, ports: [{ port: 80 }] }, metadata);
    const endpoints = await Promise.all(ips.map((ip, at) => this.pod(`${key}-${at}`, ip)));
    const labels = { [SERVICE_NAME_LABEL]: name };
    await this.client.create(EndpointSlice, {
      metadata: { namespace, name, labels },
      addressType: "IPv4",
      ports: [{ port: 8080 }],
      endpoints,
    });
    return endpoints;
  }

  setEndpoints(key, endpoints) {
    return this.client.patch(EndpointSlice, this.ref(EndpointSlice, key), { endpoints });
  }

  /** Waits until Lattice has been listed in full that many more times. */
  async refreshes(times) {
    const count = async () => this.operator.metric("netloom_aws_calls_total", { action: "DescribeSubnets" });
    const before = await count();
    await expect.poll(count).toBeGreaterThanOrEqual(before + times);
  }

  async removeTheirs(remove = (kind, key) => this.remove(kind, key).catch(() => undefined)) {
    for (const kind of THEIRS)
      for (const one of (await this.client.list(kind)).items) await remove(kind, keyOf(one));
  }

  async close() {
    await this.stopOperators();
    await this.removeTheirs((kind, key) => this.obliterate(kind, key));
    await super.close();
  }
}

export const test = base.extend({
  cluster: privateCluster,
  lattice: async ({ moto }, use) => {
    const [shim, lattice] = await Promise.all([
      new Shim(moto, SPEED).start(),
      new FakeLattice(SPEED).start(),
    ]);
    Object.assign(process.env, awsEnvironment(shim.endpoint), {
      AWS_ENDPOINT_URL_VPC_LATTICE: lattice.endpoint,
    });
    await use(lattice);
    lattice.stop();
    await shim.stop();
    delete process.env.AWS_ENDPOINT_URL_VPC_LATTICE;
    Object.assign(process.env, awsEnvironment());
  },
  /** Deleting what the test wrote must leave nothing in Lattice, and no call may have been malformed or denied. */
  world: async ({ cluster, lattice, task }, use) => {
    const world = await new LatticeWorld(cluster.kubeconfig).open(lattice);
    try {
      await use(world);
      const refused = lattice.calls.filter(({ code, message }) => code && message !== "as the test asked");
      if (task.result?.state === "fail")
        return console.error("Refused:", ...new Set(refused.map((one) => JSON.stringify(one))));
      expect(refused.filter(({ code }) => /Validation|Denied|Crashed/.test(code))).toEqual([]);
      expect(world.operators.flatMap(({ logs }) => logs.filter(({ stack, view }) => stack || view))).toEqual(
        [],
      );
      await world.removeTheirs();
      await expect.poll(() => lattice.all().map(({ id }) => id)).toEqual([]);
    } finally {
      await world.close();
    }
  },
});
