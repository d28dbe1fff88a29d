import { expect } from "vitest";
import { DaemonSet } from "../../../src/api/daemon-set.ts";
import { Instance } from "../../../src/api/instance.ts";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { LoadBalancerRouting } from "../../../src/api/load-balancer-routing.ts";
import { Network } from "../../../src/api/network.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { Node, ZONE_LABEL } from "../../../src/api/node.ts";
import { by } from "../../../src/util/collections.ts";
import { test } from "../../support/memory/world.ts";
import { addressedNic, inProd, network, nic, nics, numbered, pool } from "../../support/objects.ts";
import { awayFrom, balancer, expectPlaced, labelled, nodes, onNodes } from "../../support/placement.ts";

const web = { app: "web" };
const BOTH = [{ name: "v4" }, { name: "v6", ipFamily: "IPv6" }];
const backendsOf = async (world) =>
  (await world.list(LoadBalancerRouting)).flatMap(({ spec }) => spec.backends).sort(by(({ name }) => name));

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world, {
    prefixes: ["10.0.0.0/16", "fd00:1::/64"],
    subnets: [{ name: "vips", prefixes: ["10.0.9.0/24"] }],
  });
});

test("an Internal balancer takes its addresses from the Network, and needs no Instance", async ({
  world,
}) => {
  await nodes(world, { n1: "a" });
  await addressedNic(world, "holder", { ips: ["10.0.0.9"] });
  await balancer(world, "pinned", { type: "Internal", ips: [{ name: "a", ip: "10.0.0.9" }] });
  await world.expectCondition(LoadBalancer, "pinned", "Allocated", "AddressInUse", /NetworkInterface holder/);
  await world.remove(NetworkInterface, "holder");
  await world.expectStatus(LoadBalancer, "pinned", { ips: [{ name: "a", ip: "10.0.0.9" }] });

  await balancer(world, "web", { type: "Internal", subnet: "vips", ips: [...BOTH, { name: "second" }] });
  const ips = [{ ip: "10.0.9.1" }, { ip: expect.stringMatching(/^fd00:1::/) }, { ip: "10.0.9.2" }];
  await world.expectStatus(LoadBalancer, "web", { ips });
  await world.edit(LoadBalancer, "web", { ips: [{ name: "second" }] });
  await world.expectStatus(LoadBalancer, "web", { ips: [{ name: "second", ip: "10.0.9.2" }] });
  await world.expectCondition(LoadBalancer, "web", "Scheduled", true);
  expect([...(await world.list(DaemonSet)), ...(await world.list(Instance))]).toEqual([]);
});

test("backends follow labels and Nodes, in the balancer's own Network and families", async ({ world }) => {
  await network(world, {}, "other");
  await nic(world, "elsewhere", { networkRef: { name: "other" } }, web);
  await nic(world, "unaddressed", { subnet: "missing" }, web);
  const { ips } = await addressedNic(world, "a", { nodeRef: { name: "n1" }, prefixes: ["10.0.8.0/28"] }, web);
  await nic(world, "b");
  await balancer(world);
  await expect.poll(() => backendsOf(world)).toEqual([{ name: "a", ips: [ips[0]], node: "n1" }]);

  await world.label(NetworkInterface, "b", web);
  await world.edit(NetworkInterface, "a", { nodeRef: { name: "n2" } });
  await world.edit(LoadBalancer, "web", { ips: BOTH });
  await expect.poll(() => backendsOf(world)).toMatchObject([{ name: "a", ips, node: "n2" }, { name: "b" }]);
  await world.remove(NetworkInterface, "a");
  await world.expectStatus(LoadBalancer, "web", { backends: { total: 1 } });
});

test("routing is sharded, and one interface rewrites one shard", async ({ world }) => {
  await balancer(world, "web", { type: "Internal" });
  await nics(world, numbered("nic", 250), {}, web);
  await world.expectStatus(LoadBalancer, "web", { backends: { total: 250 } });
  await world.settle();
  const versions = async () =>
    (await world.list(LoadBalancerRouting)).map(({ metadata }) => metadata.resourceVersion);
  expect(await versions()).toHaveLength(3);

  for (const change of [
    () => world.label(NetworkInterface, "nic-7", { app: null }),
    () => addressedNic(world, "late", {}, web),
  ]) {
    const before = await versions();
    await change();
    await world.settle();
    expect((await versions()).filter((version) => !before.includes(version))).toHaveLength(1);
  }
  expect(new Set((await backendsOf(world)).map(({ name }) => name)).size).toBe(250);
});

test("replicas spread over zones and Nodes, scale, and give way to a DaemonSet", async ({ world }) => {
  await nodes(world, { n1: "a", n2: "a", n3: "b" });
  await balancer(world, "web", { replicas: 2 });
  await expectPlaced(world, "n1", "n3");
  await world.edit(LoadBalancer, "web", { replicas: 3 });
  await expectPlaced(world, "n1", "n2", "n3");
  await world.edit(LoadBalancer, "web", { replicas: 2 });
  await expect.poll(() => world.list(Instance)).toHaveLength(2);
  expect((await world.list(Instance)).map(({ spec }) => spec.nodeRef.name)).toContain("n3");

  await world.edit(LoadBalancer, "web", { replicas: null });
  await world.expectStatus(DaemonSet, "lb-web", { scheduled: 3 });
  await expectPlaced(world, "n1", "n2", "n3");
  await world.edit(LoadBalancer, "web", { replicas: 1 });
  await world.expectGone(DaemonSet, "lb-web");
  await expect.poll(() => world.list(Instance)).toHaveLength(1);
});

test("the template's labels, affinity and spread reach the Instances, and an edit moves them", async ({
  world,
}) => {
  await nodes(world, { n1: "a", n2: "b" });
  const inZone = (zone) => onNodes(labelled(ZONE_LABEL, "In", zone));
  const topologySpreadConstraints = [
    { maxSkew: 1, topologyKey: ZONE_LABEL, labelSelector: { matchLabels: web } },
  ];
  const template = { metadata: { labels: web }, spec: { affinity: inZone("b"), topologySpreadConstraints } };
  await balancer(world, "one", { replicas: 1, template });
  await balancer(world, "all", { template });
  const expected = { metadata: { labels: web }, spec: { topologySpreadConstraints } };
  expect(await expectPlaced(world, "n2", "n2")).toMatchObject([expected, expected]);

  await world.edit(LoadBalancer, "one", { template: { spec: { affinity: inZone("c") } } });
  await world.expectCondition(
    LoadBalancer,
    "one",
    "Scheduled",
    "Unschedulable",
    /2 not matching its node affinity/,
  );
  await expectPlaced(world, "n2", "n2", "~unbound");
  await world.edit(LoadBalancer, "one", { template: { spec: { affinity: inZone("a") } } });
  await expectPlaced(world, "n1", "n2");
});

test("a Network's deletion waits for its balancer, and names it", async ({ world }) => {
  await balancer(world, "web", { type: "Internal" });
  await world.expectCondition(LoadBalancer, "web", "Allocated", true);
  await world.remove(Network, "prod");
  await world.expectCondition(Network, "prod", "Ready", "InUse", /LoadBalancer web/);
});

test("a person's DaemonSet of that name is left alone, and named", async ({ world }) => {
  await world.create(DaemonSet, "lb-web", {
    selector: { matchLabels: web },
    template: { metadata: { labels: web }, spec: inProd },
  });
  await balancer(world);
  await world.expectStalled(LoadBalancer, "web", "NameTaken", /DaemonSet lb-web/);
  await world.settle();
  expect((await world.get(DaemonSet, "lb-web")).metadata.generation).toBe(1);
});

test("replicas that had to share a Node part when another comes", async ({ world }) => {
  await nodes(world, { n1: "a" });
  await balancer(world, "web", { replicas: 3 });
  await expectPlaced(world, "n1", "n1", "n1");
  await nodes(world, { n2: "a", n3: "b" });
  await expectPlaced(world, "n1", "n2", "n3");
});

test("an Instance on its way out does not keep out its own replacement", async ({ world }) => {
  await nodes(world, { n1: "a" });
  await balancer(world, "web", {
    template: { metadata: { labels: web }, spec: { affinity: awayFrom(web) } },
  });
  await expectPlaced(world, "n1");
  await world.edit(LoadBalancer, "web", { replicas: 1 });
  await world.expectGone(DaemonSet, "lb-web");
  await nodes(world, { n2: "a" });
  await world.edit(Node, "n1", { drain: true });
  await expectPlaced(world, "n2");
});
