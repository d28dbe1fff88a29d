import { expect } from "vitest";
import { AddressBlock } from "../../../src/api/address-block.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { addressedNic, network, nic } from "../../support/objects.ts";
import { test } from "../../support/world.ts";

const inUse = (world, name, message) =>
  world.expectCondition(NetworkInterface, name, "Allocated", "AddressInUse", message);

const createsBlock = (prefix) => (request) =>
  request.verb === "create" && request.body.spec?.prefix === prefix;

/** Lets one operator plan a write, and holds that back while another serves a rival. Then lets it land. */
async function race(world, late, lateBlock, early) {
  await network(world, { prefixes: undefined });
  const proxy = await world.newProxy();
  const slow = world.startOperator({ proxy, only: ["private-addresses"] });
  const gate = proxy.gate(createsBlock(lateBlock));
  await nic(world, "late", late);
  await gate.reached;
  await world.remove(NetworkInterface, "late");

  world.startOperator();
  await addressedNic(world, "early", early);
  await nic(world, "late", late);
  gate.release();
  await expect.poll(() => proxy.writes.find(createsBlock(lateBlock)).status).toBe(201);
  await world.settle();
  await slow.stop();
  await inUse(world, "late", /NetworkInterface early/);
  await world.expectCondition(NetworkInterface, "early", "Allocated", true);
  return (await world.list(AddressBlock)).filter(({ spec }) => spec.prefix === lateBlock);
}

const wide = { ips: ["192.168.0.1"], prefixes: ["10.0.8.0/24"] };
const under = { ips: ["10.0.8.200"] };

test("a wide prefix that is written over a held address backs off", async ({ bare }) => {
  expect(await race(bare, wide, "10.0.8.0/24", under)).toEqual([]);
});

test("an address that is written under a confirmed wide prefix is undone", async ({ bare }) => {
  expect(await race(bare, under, "10.0.8.192/26", wide)).toEqual([]);
});
