import { expect } from "vitest";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { Network } from "../../../src/api/network.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { NetworkPolicyRule } from "../../../src/api/network-policy-rule.ts";
import { NodeReport } from "../../../src/api/node-report.ts";
import { test } from "../../support/memory/world.ts";
import { addressedNic, expectAllHave, network, nic, nics, numbered } from "../../support/objects.ts";
import { balancer } from "../../support/placement.ts";
import { compiled, IN_A_CLOUD, policy, startWithCloud } from "./compiler.support.ts";

const selecting = (app, kind = "NetworkInterface") => [{ objectSelector: { kind, matchLabels: { app } } }];
const peersOf = async (world) =>
  Object.fromEntries((await compiled(world)).peers.map(({ name, addresses }) => [name, addresses]));

test("selectors resolve to addresses in the policy's own Network, and follow labels", async ({
  bare: world,
}) => {
  await startWithCloud(world);
  await policy(world, {
    ingress: [{ from: selecting("web") }],
    egress: [{ to: selecting("api", "LoadBalancer") }],
  });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", "NetworkNotFound");
  await network(world, IN_A_CLOUD);
  await network(world, {}, "other");
  await nic(world, "stranger", { networkRef: { name: "other" } }, { app: "web" });
  await nic(world, "db", {}, { app: "db" });
  const { ips } = await addressedNic(world, "web", {}, { app: "web" });
  await balancer(world, "api", { type: "Internal" }, { app: "api" });
  await expect.poll(() => peersOf(world)).toEqual({ web: ips, api: [expect.stringMatching(/^10\.0\./)] });
  await world.expectStatus(NetworkPolicy, "db", { targets: 1 });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", true);
  expect((await compiled(world)).isolates).toEqual(["Ingress", "Egress"]);

  await world.label(NetworkInterface, "web", { app: "db" });
  await world.remove(LoadBalancer, "api");
  await expect.poll(() => peersOf(world)).toEqual({});
  await world.expectStatus(NetworkPolicy, "db", { targets: 2 });
});

test("size follows the peers alone, and one interface rewrites one shard", async ({ bare: world }) => {
  await startWithCloud(world);
  await network(world, IN_A_CLOUD);
  await policy(world, {
    networkInterfaceSelector: {},
    ingress: [{ from: selecting("web") }, { from: selecting("web"), action: "Deny" }],
  });
  await nics(world, numbered("web", 150), {}, { app: "web" });
  await expectAllHave(world, "ips", 150);
  await world.settle();
  const before = await world.list(NetworkPolicyRule);
  expect(before.map(({ spec }) => spec.shardCount)).toEqual([2, 2]);
  expect(before.flatMap(({ spec }) => spec.peers)).toHaveLength(150);

  await addressedNic(world, "late", {}, { app: "web" });
  await addressedNic(world, "only-a-target");
  await world.settle();
  const rewrites = (shards) => shards.reduce((sum, { metadata }) => sum + metadata.generation, 0);
  expect(rewrites(await world.list(NetworkPolicyRule)) - rewrites(before)).toBe(1);
});

test("a shard that is edited or deleted by hand comes back", async ({ bare: world }) => {
  await startWithCloud(world);
  await network(world, IN_A_CLOUD);
  await policy(world, { ingress: [{ ports: [{ port: 5432 }] }] });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", true);
  const [{ metadata, spec }] = await world.list(NetworkPolicyRule);
  await world.edit(NetworkPolicyRule, metadata.name, { isolates: [], shard: 100 });
  await expect.poll(() => world.list(NetworkPolicyRule)).toMatchObject([{ spec }]);
  await world.remove(NetworkPolicyRule, metadata.name);
  await expect.poll(() => world.list(NetworkPolicyRule)).toMatchObject([{ spec }]);
});

test("on Linux a policy has shards only while an agent of the last release serves its Network", async ({
  world,
}) => {
  await network(world);
  await policy(world, { ingress: [{ from: selecting("web") }] });
  const { ips } = await addressedNic(world, "web", {}, { app: "web" });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", true);
  expect(await world.list(NetworkPolicyRule)).toEqual([]);

  const networkID = Number((await world.status(Network, "prod")).id);
  const inForce = { addresses: [], takesIn: [], draining: false, instances: [], balancers: [], policies: [] };
  const name = `node-1.${networkID}`;
  await world.create(NodeReport, name, {
    nodeName: "node-1",
    networkID,
    network: `${world.namespace}/prod`,
    held: [],
    inForce,
  });
  await expect.poll(() => peersOf(world)).toEqual({ web: ips });
  await world.edit(NodeReport, name, { inForce: { resolvesPeers: true } });
  await expect.poll(() => world.list(NetworkPolicyRule)).toEqual([]);
  await world.remove(NodeReport, name);
});

test("a count that changes again and again costs one write in two seconds, and reaching zero is told at once", async ({
  world,
  clock,
}) => {
  await network(world);
  await policy(world, {});
  await addressedNic(world, "first", {}, { app: "db" });
  await world.expectStatus(NetworkPolicy, "db", { targets: 1 });
  const writes = () =>
    world.operator.written.filter((write) => write.endsWith("networkpolicies/db/status")).length;
  const before = writes();
  for (const name of numbered("more", 5)) {
    await nic(world, name, {}, { app: "db" });
    await clock.advance(300);
  }
  await world.expectStatus(NetworkPolicy, "db", { targets: 6 });
  expect(writes() - before).toBe(1);

  await Promise.all(["first", ...numbered("more", 5)].map((name) => world.remove(NetworkInterface, name)));
  await clock.advance(300);
  expect((await world.status(NetworkPolicy, "db")).targets).toBe(0);
});
