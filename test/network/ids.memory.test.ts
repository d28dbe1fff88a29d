import { expect } from "vitest";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { test } from "../support/memory/world.ts";
import { addressedNic, gateway, network, nic } from "../support/objects.ts";

async function idOf(world, key, spec) {
  await world.create(Network, key, spec);
  return (await world.expectCondition(Network, key, "Ready", true)).id;
}

test("an object that nobody has looked at does not seem healthy", async ({ bare }) => {
  expect((await network(bare)).status).toEqual({ observedGeneration: -1 });
});

test("a pinned ID is waited for, without naming another namespace's holder", async ({ world }) => {
  const other = await world.newNamespace();
  expect(await idOf(world, `${other}/secret`, { id: "301" })).toBe("301");
  await world.create(Network, "mine", { id: "301" });
  const { conditions } = await world.expectCondition(Network, "mine", "Allocated", "IDInUse");
  expect(JSON.stringify(conditions)).not.toMatch(new RegExp(`secret|${other}`));

  await world.remove(Network, `${other}/secret`);
  await world.expectStatus(Network, "mine", { id: "301" });
  await world.create(Network, "late", { id: "301" });
  await world.expectCondition(Network, "late", "Allocated", "IDInUse", /Network mine/);
});

test("a pinned ID outside the range is Stalled", async ({ world }) => {
  await world.create(Network, "low", { id: "7" });
  await world.expectStalled(Network, "low", "IDOutOfRange", /200 to 16777215/);
});

test("a released ID rests until the range wraps, and a full range is waited for", async ({ bare: world }) => {
  world.startOperator({ minVni: 10, maxVni: 12 });
  expect([await idOf(world, "a"), await idOf(world, "b")]).toEqual(["10", "11"]);
  await world.remove(Network, "a");
  await world.expectGone(NetworkID, "10");
  expect([await idOf(world, "c"), await idOf(world, "d")]).toEqual(["12", "10"]);

  await world.create(Network, "e");
  await world.expectCondition(Network, "e", "Allocated", "IDsExhausted");
  await world.remove(Network, "b");
  await world.expectStatus(Network, "e", { id: "11" });
});

test("an ID is kept when the range no longer has it", async ({ world }) => {
  await idOf(world, "prod");
  await world.restartOperator({ minVni: 5000 });
  expect(await idOf(world, "next")).toBe("5000");
  expect((await world.status(Network, "prod")).id).toBe("200");
});

test("an ID that one Network pins does not go to another by chance", async ({ bare: world }) => {
  await world.create(Network, "any");
  await world.create(Network, "pinned", { id: "200" });
  world.startOperator();
  await world.expectStatus(Network, "pinned", { id: "200" });
  await world.expectStatus(Network, "any", { id: "201" });
});

test("a holder with two claims keeps the one in its status, else the oldest", async ({ world }) => {
  await idOf(world, "prod", { prefixes: [] });
  const { claimRef } = (await world.get(NetworkID, "200")).spec;
  await world.stopOperators();
  await world.create(NetworkID, "900", { claimRef });
  await world.patchStatus(Network, "prod", { id: "900" });
  world.startOperator();
  await expect.poll(() => world.names(NetworkID)).toEqual(["900"]);

  await world.stopOperators();
  await world.create(NetworkID, "901", { claimRef });
  await world.patchStatus(Network, "prod", null);
  world.startOperator();
  await expect.poll(() => world.names(NetworkID)).toEqual(["900"]);
  await world.expectStatus(Network, "prod", { id: "900" });
});

test("deleting a Network waits for what is in it, and says which", async ({ world }) => {
  await network(world);
  await addressedNic(world, "web");
  await gateway(world, "egress", { ips: [] });
  await world.settle();
  await world.remove(Network, "prod");
  const status = await world.expectCondition(
    Network,
    "prod",
    "Ready",
    "InUse",
    /NATGateway egress, NetworkInterface web/,
  );
  expect(status.id).toBe("200");

  await nic(world, "late");
  await world.expectCondition(NetworkInterface, "late", "Allocated", "NetworkNotFound", /being deleted/);
  await world.remove(NetworkInterface, "late");
  await world.remove(NetworkInterface, "web");
  await world.expectCondition(Network, "prod", "Ready", "InUse", /waits for NATGateway egress;/);
  await world.remove(NATGateway, "egress");
  await world.expectGone(Network, "prod");
  expect(await world.names(NetworkID)).toEqual([]);
});
