import { expect } from "vitest";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { LoadBalancerRouting } from "../../src/api/load-balancer-routing.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { EndpointSlice, Pod, SERVICE_NAME_LABEL, Service } from "../../src/api/workloads.ts";
import { network, pool } from "../support/objects.ts";
import { addressOf, annotate, annotated, expectWarning, nicOf, service } from "../support/workloads.ts";
import { test as base } from "../support/world.ts";
import { addressed, containers, pod } from "./controllers.support.ts";

// No kubelet and no workload controller runs here. The lab's tests have those.
const test = base.extend({
  world: async ({ bare }, use) => {
    bare.startOperator();
    await Promise.all([pool(bare), network(bare, { subnets: [{ name: "db", prefixes: ["10.0.9.0/24"] }] })]);
    await expect
      .poll(() => bare.kubectl(["get", "serviceaccounts", `--namespace=${bare.namespace}`]))
      .toContain("default");
    await use(bare);
    await bare.checkInvariants();
    await bare.kubectl([
      "delete",
      "services,statefulsets,pods",
      "--all",
      "--force",
      `--namespace=${bare.namespace}`,
    ]);
  },
});

test("a Service's balancer follows its endpoints, and keeps its address through a wrong edit", async ({
  world,
}) => {
  const states = {
    ready: {},
    outside: {},
    starting: { ready: false },
    ending: { ready: false, serving: true, terminating: true },
    gone: { ready: false, serving: false, terminating: true },
  };
  const endpoints = await Promise.all(
    Object.entries(states).map(async ([name, conditions], at) => {
      const { uid } = (await pod(world, name, {}, { nodeName: "a" })).metadata;
      await addressed(world, name);
      const attachment = {
        node: "a",
        netns: name,
        mtu: 1450,
        digest: "",
        podUID: name === "outside" ? undefined : uid,
      };
      await world.patchStatus(NetworkInterface, nicOf(name), { attachment });
      return { addresses: [`10.244.0.${at + 1}`], targetRef: { kind: "Pod", name, uid }, conditions };
    }),
  );
  await service(world, "theirs", { loadBalancerClass: "example.com/lb" }, { network: "prod" });
  await service(world, "web", { ports: [{ name: "http", port: 80, targetPort: "http" }] });
  await expectWarning(world, "web", /no Pod of it is in a Network yet/);
  const metadata = { ...world.ref(EndpointSlice, "web"), labels: { [SERVICE_NAME_LABEL]: "web" } };
  await world.client.create(EndpointSlice, {
    metadata,
    addressType: "IPv4",
    ports: [{ name: "http", port: 8080 }],
    endpoints,
  });

  const ip = await addressOf(world, "web");
  const backends = async () =>
    (await world.list(LoadBalancerRouting))
      .flatMap(({ spec }) => spec.backends)
      .sort((a, b) => a.name.localeCompare(b.name));
  const ports = [{ protocol: "TCP", port: 80, targetPort: 8080 }];
  await expect.poll(backends).toMatchObject([
    { name: nicOf("ending"), ports, draining: true },
    { name: nicOf("ready"), ports },
  ]);
  const [name, ...others] = await world.names(LoadBalancer);
  expect(others).toEqual([]);
  await world.expectStatus(LoadBalancer, name, { ips: [{ ip }], backends: { total: 2, ready: 1 } });

  await annotate(world, Service, "web", { internal: "maybe" });
  await expectWarning(world, "web", /netloom.dev\/internal is "maybe"/);
  await annotate(world, Service, "web", { internal: null, network: "prodd" });
  await expectWarning(world, "web", /netloom.dev\/network names no Network/);
  await world.edit(Service, "web", {
    loadBalancerSourceRanges: [" 198.51.100.7/24"],
    sessionAffinity: "ClientIP",
  });
  const spec = async () => (await world.get(LoadBalancer, name)).spec;
  await expect.poll(spec).toMatchObject({ sourceRanges: ["198.51.100.0/24"], sessionAffinity: "ClientIP" });
  expect(await backends()).toHaveLength(2);
  await world.edit(Service, "web", {
    loadBalancerSourceRanges: Array.from({ length: 1025 }, (_, at) => `10.9.${at >> 8}.${at & 255}/32`),
  });
  await world.expectStalled(LoadBalancer, name, "Unsupported", /more than 1024 source ranges/);
  await expect.poll(backends).toEqual([]);
  expect(await addressOf(world, "web")).toBe(ip);

  await world.edit(Service, "web", {
    type: "ClusterIP",
    loadBalancerClass: null,
    allocateLoadBalancerNodePorts: null,
    loadBalancerSourceRanges: null,
  });
  await world.expectGone(LoadBalancer, name);
  expect([await world.status(Service, "theirs"), await world.events("theirs")]).toEqual([
    { loadBalancer: {} },
    [],
  ]);
});

test("a Pod with no guard that runs where there is no agent is deleted, with a second's grace", async ({
  world,
}) => {
  await world.create(
    Pod,
    "stray",
    { containers, nodeName: "bare" },
    { annotations: annotated({ network: "prod" }) },
  );
  await world.patchStatus(Pod, "stray", { phase: "Running" });
  await expectWarning(world, "stray", /runs outside its Network, and is deleted/);
  await expect.poll(async () => (await world.get(Pod, "stray")).metadata.deletionGracePeriodSeconds).toBe(1);
  await expect.poll(() => world.operator.metric("netloom_pod_evictions_total", { state: "running" })).toBe(1);
  await world.patchStatus(Pod, "stray", { phase: "Failed" });
});
