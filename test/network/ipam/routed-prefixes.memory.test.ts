import { expect } from "vitest";
import { AddressBlock } from "../../../src/api/address-block.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { test } from "../../support/memory/world.ts";
import { addressedNic, network, nic } from "../../support/objects.ts";

const inUse = (world, name, message) =>
  world.expectCondition(NetworkInterface, name, "Allocated", "AddressInUse", message);

test.for([
  {
    size: "narrow",
    whole: "10.0.0.0/16",
    prefix: "10.0.0.0/28",
    inside: "10.0.0.9",
    part: "10.0.0.8/29",
    after: "10.0.0.16",
  },
  {
    size: "wide",
    whole: "10.0.0.0/16",
    prefix: "10.0.0.0/22",
    inside: "10.0.2.9",
    part: "10.0.1.0/24",
    after: "10.0.4.0",
  },
  {
    size: "IPv6",
    whole: "fd00::/48",
    prefix: "fd00::/64",
    inside: "fd00::9:9",
    part: "fd00::/80",
    after: "fd00:0:0:1::",
  },
])("a $size routed prefix is reserved for its interface until it is taken out", async (row, { world }) => {
  await network(world, { prefixes: [row.whole] });
  expect(await addressedNic(world, "router", { prefixes: [row.prefix] })).toMatchObject({
    ips: [row.after],
    prefixes: [row.prefix],
  });
  await nic(world, "pinned", { ips: [row.inside] });
  await inUse(world, "pinned", /NetworkInterface router/);
  await nic(world, "routed", { prefixes: [row.part] });
  expect((await inUse(world, "routed", /NetworkInterface router/)).ips).toBeUndefined();
  await world.remove(NetworkInterface, "routed");

  await world.edit(NetworkInterface, "router", { prefixes: null });
  await world.expectStatus(NetworkInterface, "pinned", { ips: [row.inside] });
  expect(await world.status(NetworkInterface, "router")).not.toHaveProperty("prefixes");
});

test("adding a prefix that is in use takes nothing from either side", async ({ world }) => {
  await network(world);
  await addressedNic(world, "web", { ips: ["10.0.8.200"] });
  const { ips } = await addressedNic(world, "router");
  await world.edit(NetworkInterface, "router", { prefixes: ["10.0.8.0/24"] });
  expect(await inUse(world, "router", /10.0.8.200, held by NetworkInterface web/)).toMatchObject({ ips });
  await world.remove(NetworkInterface, "web");
  await world.expectStatus(NetworkInterface, "router", { ips, prefixes: ["10.0.8.0/24"] });
});

test("a prefix may hold its own interface's address, and may be widened", async ({ world }) => {
  await network(world);
  await addressedNic(world, "router", { ips: ["10.0.8.1"], prefixes: ["10.0.8.0/28"] });
  await world.edit(NetworkInterface, "router", { prefixes: ["10.0.8.0/23"] });
  await world.expectStatus(NetworkInterface, "router", { ips: ["10.0.8.1"], prefixes: ["10.0.8.0/23"] });
  const recorded = async () =>
    (await world.list(AddressBlock)).flatMap(({ spec }) => spec.holders.map(({ address }) => address));
  await expect.poll(recorded).toEqual(["10.0.8.0/23", "10.0.8.1"]);
});

test("a routed prefix must lie in the Network", async ({ world }) => {
  await network(world);
  await nic(world, "router", { prefixes: ["10.0.0.0/15"] });
  await world.expectCondition(NetworkInterface, "router", "Allocated", "AddressOutsideNetwork");
});
