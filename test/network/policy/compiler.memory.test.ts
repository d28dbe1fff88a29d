import { expect } from "vitest";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { NetworkPolicyRule } from "../../../src/api/network-policy-rule.ts";
import { test } from "../../support/memory/world.ts";
import { addressedNic, expectAllHave, network, nic, nics, numbered, pool } from "../../support/objects.ts";
import { balancer } from "../../support/placement.ts";
import { compiled, policy } from "./compiler.support.ts";

const selecting = (app, kind = "NetworkInterface") => [{ objectSelector: { kind, matchLabels: { app } } }];
const peersOf = async (world) =>
  Object.fromEntries((await compiled(world)).peers.map(({ name, addresses }) => [name, addresses]));

test("selectors resolve to addresses in the policy's own Network, and follow labels", async ({ world }) => {
  await policy(world, {
    ingress: [{ from: selecting("web") }],
    egress: [{ to: selecting("api", "LoadBalancer") }],
  });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", "NetworkNotFound");
  await pool(world);
  await network(world, { prefixes: ["10.0.0.0/16", "fd00:1::/64"] });
  await network(world, {}, "other");
  await nic(world, "stranger", { networkRef: { name: "other" } }, { app: "web" });
  await nic(world, "db", {}, { app: "db" });
  const { ips } = await addressedNic(world, "web", { prefixes: ["10.0.8.0/28"] }, { app: "web" });
  await balancer(world, "api", {}, { app: "api" });
  await expect
    .poll(() => peersOf(world))
    .toEqual({ web: [ips[0], "10.0.8.0/28", ips[1]], api: ["203.0.113.1"] });
  await world.expectStatus(NetworkPolicy, "db", { targets: 1 });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", true);
  expect((await compiled(world)).isolates).toEqual(["Ingress", "Egress"]);

  await world.label(NetworkInterface, "web", { app: "db" });
  await world.remove(LoadBalancer, "api");
  await expect.poll(() => peersOf(world)).toEqual({});
  await world.expectStatus(NetworkPolicy, "db", { targets: 2 });
});

test("size follows the peers alone, and one interface rewrites one shard", async ({ world }) => {
  await network(world);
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

test("a shard that is edited or deleted by hand comes back", async ({ world }) => {
  await network(world);
  await policy(world, { ingress: [{ ports: [{ port: 5432 }] }] });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", true);
  const [{ metadata, spec }] = await world.list(NetworkPolicyRule);
  await world.edit(NetworkPolicyRule, metadata.name, { isolates: [], shard: 100 });
  await expect.poll(() => world.list(NetworkPolicyRule)).toMatchObject([{ spec }]);
  await world.remove(NetworkPolicyRule, metadata.name);
  await expect.poll(() => world.list(NetworkPolicyRule)).toMatchObject([{ spec }]);
});
