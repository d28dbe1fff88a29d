import { expect } from "vitest";
import { IP } from "../../../src/api/ip.ts";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { IPPool } from "../../../src/api/ip-pool.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../../src/api/nat-gateway-autoscaler.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { test } from "../../support/memory/world.ts";
import {
  allocatedIP,
  blocks,
  expectAllHave,
  expectBlock,
  gateway,
  network,
  nics,
  numbered,
  pool,
} from "../../support/objects.ts";
import { assignment, expectScale, scaler } from "./autoscaler.support.ts";

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world, { prefixes: ["10.0.0.0/16", "fd00:1::/64"] });
});

const expectStates = (world, ...states) =>
  world.expectStatus(NATGateway, "egress", { ips: states.map((state) => ({ state })) });

test("the minimum is kept with no demand, from the named pool and in the gateway's family", async ({
  world,
}) => {
  await pool(world, "special", { prefixes: ["2001:db8:5::/64"], autoAssign: false });
  await gateway(world, "egress", { ipFamily: "IPv6", ips: [] });
  await scaler(world, { minPublicIPs: 2, poolRef: { name: "special" } });
  const { ips } = await expectStates(world, "Active", "Active");
  expect(ips.map(({ ip }) => ip).sort()).toEqual(["2001:db8:5::1", "2001:db8:5::2"]);

  await world.edit(NATGatewayAutoscaler, "scaler", { minPublicIPs: 3, poolRef: null });
  await world.expectStatus(NATGateway, "egress", { ips: [...ips, { ip: "2001:db8:113::1" }] });
});

test("after the delay the least used extra address drains, and its interfaces move", async ({ world }) => {
  await gateway(world, "egress", { ...blocks(3), drainSeconds: 600 });
  await scaler(world, { scaleDownDelaySeconds: 2 });
  const assigned = await assignment(world, numbered("nic", 8));
  await expectScale(world, 3, 3);

  // That leaves three on the fixed address, one on the first extra and two on the second.
  await world.remove(NetworkInterface, "nic-3");
  const lowSince = Date.now();
  await world.remove(NetworkInterface, "nic-4");
  await expectStates(world, "Active", "Draining", "Active");
  expect(Date.now() - lowSince).toBeGreaterThanOrEqual(2000);
  await expectBlock(world, "nic-5", { ip: assigned["nic-7"].ip });
  await expectBlock(world, "nic-7", assigned["nic-7"]);
  await expectScale(world, 2, 2);

  await world.edit(NATGateway, "egress", { drainSeconds: 0 });
  await world.expectGone(IPAddress, assigned["nic-5"].ip);
  await expect.poll(() => world.names(IP)).toHaveLength(2);
});

test("a dip that is shorter than the delay changes nothing", async ({ world }) => {
  await gateway(world, "egress", blocks(1));
  await scaler(world);
  const { b } = await assignment(world, ["a", "b"]);
  await world.remove(NetworkInterface, "b");
  await expectScale(world, 1, 2);
  await world.restartOperator();
  await world.settle();
  await expectStates(world, "Active", "Active");
  expect((await assignment(world, ["c"])).c).toEqual(b);
});

test("demand that returns takes the draining address back", async ({ world }) => {
  await gateway(world, "egress", blocks(1));
  await scaler(world, { scaleDownDelaySeconds: 0 });
  const { b } = await assignment(world, ["a", "b"]);
  await world.remove(NetworkInterface, "b");
  await expectStates(world, "Active", "Draining");
  expect((await assignment(world, ["c"])).c.ip).toBe(b.ip);
  await expectStates(world, "Active", "Active");
});

test("it never removes one of spec.ips", async ({ world }) => {
  await gateway(world, "egress", { ips: [{ name: "a" }, { name: "b" }, { name: "c" }], drainSeconds: 0 });
  await scaler(world, { maxPublicIPs: 1, scaleDownDelaySeconds: 0 });
  await expectScale(world, 1, 3);
  await world.settle();
  await expectStates(world, "Active", "Active", "Active");
});

test("a second autoscaler is Stalled, and takes over without a drain when the first goes", async ({
  world,
}) => {
  await gateway(world, "egress", { ips: [], drainSeconds: 0 });
  await scaler(world, { minPublicIPs: 2 });
  const { ips } = await expectStates(world, "Active", "Active");
  await scaler(world, { minPublicIPs: 3 }, "a-second");
  await world.expectStalled(NATGatewayAutoscaler, "a-second", "Conflict", /scaler/);
  await expectScale(world, 2, 2);

  await world.remove(NATGatewayAutoscaler, "scaler");
  await world.expectStatus(NATGateway, "egress", { ips: [...ips, { state: "Active" }] });
});

test("the addresses of a deleted autoscaler drain, and those it still waited for go", async ({ world }) => {
  await world.edit(IPPool, "public", { maxPerNamespace: 2 });
  await gateway(world);
  await expectStates(world, "Active");
  await scaler(world, { minPublicIPs: 3 });
  await world.expectCondition(NATGatewayAutoscaler, "scaler", "Scaling", "QuotaExceeded");
  await expectScale(world, 3, 2);

  await world.remove(NATGatewayAutoscaler, "scaler");
  await expectStates(world, "Active", "Draining");
  await expect.poll(() => world.names(IP)).toHaveLength(2);
  await world.edit(NATGateway, "egress", { drainSeconds: 0 });
  await expect.poll(() => world.names(IP)).toHaveLength(1);
});

test("interfaces that come with a public address do not cause scaling", async ({ world }) => {
  await gateway(world, "egress", blocks(1));
  await scaler(world);
  await nics(world, numbered("nic", 6), { publicIPs: [{ name: "v4" }] });
  await expectAllHave(world, "publicIPs", 6);
  await world.settle();
  expect(await world.names(IP)).toHaveLength(7);
  await expectScale(world, 1, 1);
});

test("a request that has no address yet does not drain the one that works", async ({ world }) => {
  await gateway(world, "egress", { ips: [] });
  await scaler(world, { scaleDownDelaySeconds: 0 });
  const { a } = await assignment(world, ["a"]);
  await world.edit(NATGateway, "egress", { ips: [{ name: "mine", ipRef: { name: "later" } }] });
  await world.expectCondition(NATGateway, "egress", "Allocated", "IPNotFound");
  await world.settle();
  await expectStates(world, "Active");
  await expectBlock(world, "a", a);

  await world.edit(NATGatewayAutoscaler, "scaler", { minPublicIPs: 2 });
  await world.expectCondition(NATGatewayAutoscaler, "scaler", "Scaling", "IPNotFound");
  await allocatedIP(world, "later");
  await world.expectCondition(NATGatewayAutoscaler, "scaler", "Scaling", true);
});
