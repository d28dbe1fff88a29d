import { expect } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { IP } from "../../src/api/ip.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { LoadBalancerRouting } from "../../src/api/load-balancer-routing.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { keyOf } from "../../src/api/object.ts";
import { EndpointSlice, Pod, Service } from "../../src/api/workloads.ts";
import { DEFAULT_SETTINGS } from "../../src/operator/settings.ts";
import { interfaceKeyOf } from "../../src/workloads/pod-plan.ts";
import { inProd, network, pool } from "../support/objects.ts";
import { addressOf, annotate, annotated, expectWarning, service } from "../support/workloads.ts";
import { pod } from "./controllers.support.ts";
import { guestOf, SHARED, test } from "./namespaces.support.ts";

const ports = [{ protocol: "TCP", port: 80 }];

/** As a chart writes it. */
const classless = (world, key, annotations, spec) =>
  service(world, key, { loadBalancerClass: undefined, ports, ...spec }, annotations);

const ingressOf = async (world, key) => (await world.get(Service, key)).status?.loadBalancer?.ingress;

/** With the status that its node's agent would write. */
async function attached(world, key, annotations) {
  const made = await pod(world, key, annotations, { nodeName: "node-1" });
  const nic = interfaceKeyOf(made);
  await world.expectCondition(NetworkInterface, nic, "Allocated", true);
  const attachment = { node: "node-1", netns: "pod", mtu: 1450, digest: "", podUID: made.metadata.uid };
  await world.patchStatus(NetworkInterface, nic, { attachment });
  return made;
}

async function started(world) {
  world.startOperator();
  await pool(world);
  return guestOf(world);
}

test("a guest's Service gets a balancer that leads only to the guest's Pods, and goes with it", async ({
  world,
}) => {
  const { guest } = await started(world);
  const owner = { "network-namespace": world.namespace };
  const pods = [await attached(world, `${guest}/web`, owner), await attached(world, "private")];
  await classless(world, `${guest}/web`);
  await world.client.create(EndpointSlice, {
    metadata: { namespace: guest, name: "web", labels: { "kubernetes.io/service-name": "web" } },
    ports,
    endpoints: pods.map(({ metadata: { uid } }) => ({ addresses: ["10.244.0.1"], targetRef: { uid } })),
  });
  const ip = await addressOf(world, `${guest}/web`);
  expect((await world.list(LoadBalancer)).map(({ status }) => status.ips[0].ip)).toEqual([ip]);
  const backends = async () => (await world.list(LoadBalancerRouting)).flatMap(({ spec }) => spec.backends);
  await expect.poll(backends).not.toEqual([]);
  await world.settle();
  expect((await backends()).map(({ name }) => name)).toEqual([expect.stringContaining(`${guest}-web`)]);

  await world.edit(Service, `${guest}/web`, { loadBalancerSourceRanges: ["192.0.2.0/24"] });
  await expect
    .poll(() => world.list(LoadBalancer))
    .toMatchObject([{ spec: { sourceRanges: ["192.0.2.0/24"] } }]);
  await annotate(world, Service, `${guest}/web`, { internal: "true" });
  await expect
    .poll(() => ingressOf(world, `${guest}/web`))
    .toMatchObject([{ ip: expect.stringMatching(/^10\.0\./) }]);
  await expect.poll(() => world.names(IP)).toEqual([]);

  await world.remove(Service, `${guest}/web`);
  await expect.poll(() => world.names(LoadBalancer)).toEqual([]);
  // Only a kubelet can end a Pod that has a node.
  for (const one of pods) await world.edit(Pod, keyOf(one), { nodeName: null });
});

test.for([
  [{ "public-ip": "mail" }, {}],
  [{ pool: "public" }, {}],
  [{ ips: "203.0.113.25" }, {}],
  [{}, { loadBalancerIP: "203.0.113.25" }],
])("a guest cannot choose among the owner's addresses with %j %j", async ([annotations, spec], { world }) => {
  const { guest } = await started(world);
  await world.create(IP, "mail", { type: "Public", ip: "203.0.113.25" });
  await classless(world, `${guest}/web`, annotations, spec);
  await expectWarning(world, `${guest}/web`, /cannot be chosen in another namespace's Network/);
  expect(await world.names(LoadBalancer)).toEqual([]);
});

test.for([
  ["the owner's consent", (world) => world.edit(Network, "prod", { sharedWith: null })],
  [
    "its consent to public addresses",
    (world) => world.edit(Network, "prod", { sharedWith: { publicAddresses: null } }),
  ],
  [
    "the administrator's labels",
    (world, guest) => world.label(Namespace, guest, annotated({ network: null, "network-namespace": null })),
  ],
])(
  "without %s, a guest's Service gives its address back and no longer shows it",
  async ([, withdraw], { world }) => {
    const { guest } = await started(world);
    await classless(world, `${guest}/web`);
    await addressOf(world, `${guest}/web`);
    await withdraw(world, guest);
    await expect.poll(() => world.names(LoadBalancer)).toEqual([]);
    await world.settle();
    expect(await ingressOf(world, `${guest}/web`)).toBeUndefined();
  },
);

test("a Service that may not have the balancer that it asks for keeps the one that it has", async ({
  world,
}) => {
  const { guest } = await started(world);
  await world.edit(Network, "prod", { sharedWith: { publicAddresses: false } });
  await network(world, {}, `${guest}/private`);
  await classless(world, `${guest}/inner`, { internal: "true" });
  await classless(world, `${guest}/web`, { network: "private" });
  const ip = await addressOf(world, `${guest}/web`);
  await annotate(world, Service, `${guest}/web`, { network: "prod" });
  await expectWarning(world, `${guest}/web`, /gives other namespaces no public addresses/);
  await world.settle();
  expect(await addressOf(world, `${guest}/web`)).toBe(ip);
  expect(await world.list(LoadBalancer)).toMatchObject([{ spec: { serviceRef: { name: "inner" } } }]);
});

test("a stranger's balancer that names a Service is closed, and never gives that Service its address", async ({
  world,
}) => {
  const { guest } = await started(world);
  const stranger = await world.newNamespace();
  await network(world, SHARED, `${stranger}/prod`);
  const spec = { ...inProd, type: "Public", ports, serviceRef: { namespace: guest, name: "web" } };
  await world.create(LoadBalancer, `${stranger}/bait`, spec, { labels: annotated({ guest: "true" }) });
  const { ips } = await world.expectCondition(LoadBalancer, `${stranger}/bait`, "Programmed", "NotShared");
  await classless(world, `${guest}/web`);
  expect(await addressOf(world, `${guest}/web`)).not.toBe(ips[0].ip);
  expect(await world.names(LoadBalancer, stranger)).toEqual(["bait"]);
});

test("a balancer that is restored before its Service keeps its address for a while", async ({
  world,
  clock,
}) => {
  const { guest } = await started(world);
  await Promise.all(["web", "gone"].map((name) => classless(world, `${guest}/${name}`)));
  const [ip] = await Promise.all(["web", "gone"].map((name) => addressOf(world, `${guest}/${name}`)));
  await world.operator.stop();
  await Promise.all(["web", "gone"].map((name) => world.remove(Service, `${guest}/${name}`)));
  world.startOperator();
  await world.settle();
  await classless(world, `${guest}/web`);
  await clock.advance(DEFAULT_SETTINGS.gcGracePeriodMs);
  await expect
    .poll(() => world.list(LoadBalancer))
    .toMatchObject([{ spec: { serviceRef: { name: "web" } } }]);
  expect(await addressOf(world, `${guest}/web`)).toBe(ip);
});

test("a Service keeps its own balancer when its namespace joins a Network of the same name", async ({
  world,
}) => {
  const { guest } = await started(world);
  await world.label(Namespace, guest, annotated({ "network-namespace": null }));
  await network(world, {}, `${guest}/prod`);
  await world.settle();
  await classless(world, `${guest}/web`);
  const ip = await addressOf(world, `${guest}/web`);
  await world.label(Namespace, guest, annotated({ "network-namespace": world.namespace }));
  await world.settle();
  expect([await world.names(LoadBalancer), await addressOf(world, `${guest}/web`)]).toEqual([[], ip]);
});

test("a Service reaches the shared Network when its namespace gets one label after the other", async ({
  world,
}) => {
  const { guest } = await started(world);
  await world.label(Namespace, guest, annotated({ "network-namespace": null }));
  await world.settle();
  await classless(world, `${guest}/web`);
  await expect.poll(() => world.names(LoadBalancer, guest)).toHaveLength(1);
  await world.label(Namespace, guest, annotated({ "network-namespace": world.namespace }));
  await expect.poll(() => world.names(LoadBalancer, guest)).toEqual([]);
  await expect.poll(() => world.list(LoadBalancer)).toMatchObject([{ status: { ips: [{}] } }]);
  await world.settle();
  const [{ status }] = await world.list(LoadBalancer);
  expect(await addressOf(world, `${guest}/web`)).toBe(status.ips[0].ip);
});

test("a Service no longer shows the address of a balancer that the owner has taken over", async ({
  world,
}) => {
  const { guest } = await started(world);
  await classless(world, `${guest}/web`);
  await addressOf(world, `${guest}/web`);
  const [name] = await world.names(LoadBalancer);
  await world.label(LoadBalancer, name, annotated({ guest: null }));
  await expectWarning(world, `${guest}/web`, /is not this Service's/);
  await expect.poll(() => ingressOf(world, `${guest}/web`)).toBeUndefined();
  await world.remove(Service, `${guest}/web`);
});
