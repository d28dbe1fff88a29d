import { expect } from "vitest";
import { AddressBlock } from "../../../src/api/address-block.ts";
import { Network } from "../../../src/api/network.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { test } from "../../support/memory/world.ts";
import { addressedNic, expectAllHave, network, nic, nics, numbered } from "../../support/objects.ts";

const DUAL = ["10.0.0.0/16", "fd00:1::/64"];
const refused = (world, name, reason, message) =>
  world.expectCondition(NetworkInterface, name, "Allocated", reason, message);
const ipsOf = async (world, name, spec) => (await addressedNic(world, name, spec)).ips;

test("Networks may use the same prefixes", async ({ world }) => {
  await network(world);
  await network(world, {}, "test");
  expect(await ipsOf(world, "a")).toEqual(await ipsOf(world, "b", { networkRef: { name: "test" } }));
});

test("a full prefix gives neither family, until an address is released", async ({ world }) => {
  await network(world, { prefixes: ["10.0.0.0/30", "fd00:1::/64"] });
  expect([(await ipsOf(world, "a"))[0], (await ipsOf(world, "b"))[0]]).toEqual(["10.0.0.1", "10.0.0.2"]);
  await nic(world, "c");
  expect((await refused(world, "c", "PrefixExhausted", /IPv4/)).ips).toBeUndefined();

  await world.remove(NetworkInterface, "a");
  await world.expectStatus(NetworkInterface, "c", { ips: ["10.0.0.1", "fd00:1::3"] });
  await nic(world, "d");
  await refused(world, "d", "PrefixExhausted");
  await world.edit(Network, "prod", { prefixes: ["10.0.0.0/30", "10.9.0.0/31", "fd00:1::/64"] });
  await world.expectStatus(NetworkInterface, "d", { ips: ["10.9.0.0", "fd00:1::4"] });
});

test("a released address rests, across a restart too", async ({ world }) => {
  await network(world);
  await ipsOf(world, "a");
  await ipsOf(world, "b");
  await world.remove(NetworkInterface, "a");
  await world.settle();
  expect(await ipsOf(world, "c")).toEqual(["10.0.0.3"]);
  await world.restartOperator();
  expect(await ipsOf(world, "d")).toEqual(["10.0.0.4"]);
});

test("a pinned address is given in canonical form, or waited for", async ({ world }) => {
  await network(world, { prefixes: DUAL });
  expect(await ipsOf(world, "z-first", { ips: ["FD00:1:0::5"] })).toEqual(["10.0.0.1", "fd00:1::5"]);
  await nic(world, "a-second", { ips: ["fd00:1::5", "10.0.0.9"] });
  expect((await refused(world, "a-second", "AddressInUse", /NetworkInterface z-first/)).ips).toBeUndefined();
  await world.remove(NetworkInterface, "z-first");
  await world.expectStatus(NetworkInterface, "a-second", { ips: ["10.0.0.9", "fd00:1::5"] });
});

test.for(["10.1.0.1", "10.0.0.0", "10.0.255.255", "fd00:1::", "fd00:2::1"])(
  "%s is outside the Network",
  async (ip, { world }) => {
    await network(world, { prefixes: DUAL });
    await nic(world, "web", { ips: [ip] });
    await refused(world, "web", "AddressOutsideNetwork");
  },
);

test("without prefixes, interfaces bring their own addresses, still one holder each", async ({ world }) => {
  await network(world, { prefixes: undefined });
  expect(await ipsOf(world, "a", { ips: ["192.168.0.0", "fd00::1"] })).toEqual(["192.168.0.0", "fd00::1"]);
  await nic(world, "b", { ips: ["fd00::1"] });
  await refused(world, "b", "AddressInUse");
  await nic(world, "c");
  await refused(world, "c", "NoPrefixes");
});

test("a subnet is assigned only to those who name it", async ({ world }) => {
  const subnets = [{ name: "db", prefixes: ["10.0.0.0/30"] }];
  await network(world, { prefixes: ["10.0.0.0/24", "fd00:1::/64"], subnets });
  expect(await ipsOf(world, "web")).toEqual(["10.0.0.4", "fd00:1::1"]);
  expect(await ipsOf(world, "db-0", { subnet: "db" })).toEqual(["10.0.0.1", "fd00:1::2"]);
  await ipsOf(world, "db-1", { subnet: "db" });
  await nic(world, "db-2", { subnet: "db" });
  await refused(world, "db-2", "PrefixExhausted", /subnet db/);
  await nic(world, "stray", { subnet: "db", ips: ["10.0.0.77"] });
  await refused(world, "stray", "AddressOutsideNetwork", /subnet db/);

  await nic(world, "cache", { subnet: "cache" });
  await refused(world, "cache", "SubnetNotFound");
  await world.edit(Network, "prod", { subnets: [...subnets, { name: "cache", prefixes: ["10.0.0.64/26"] }] });
  await world.expectStatus(NetworkInterface, "cache", { ips: ["10.0.0.65", expect.any(String)] });
});

test("overlapping subnets are Stalled, and neither assigns from the overlap", async ({ world }) => {
  const subnets = [
    { name: "wide", prefixes: ["10.0.1.0/24"] },
    { name: "narrow", prefixes: ["10.0.1.0/25"] },
  ];
  await network(world, { subnets });
  expect((await world.expectStalled(Network, "prod", "SubnetOverlap", /wide and narrow/)).id).toBe("200");
  expect(await ipsOf(world, "a", { subnet: "wide" })).toEqual(["10.0.1.128"]);
  await nic(world, "b", { subnet: "narrow" });
  await refused(world, "b", "PrefixExhausted");
});

test("what is held stays held through edits of the Network, a move and lost status", async ({ world }) => {
  await network(world);
  await ipsOf(world, "web", { nodeRef: { name: "node-1" } });
  await world.edit(Network, "prod", { prefixes: ["fd00:1::/64"] });
  await world.expectStatus(NetworkInterface, "web", { ips: ["10.0.0.1", "fd00:1::1"] });
  await world.edit(Network, "prod", { prefixes: ["172.16.0.0/24"] });
  await world.edit(NetworkInterface, "web", { nodeRef: { name: "node-2" } });
  await world.patchStatus(NetworkInterface, "web", null);
  await world.expectStatus(NetworkInterface, "web", {
    observedGeneration: 2,
    ips: ["10.0.0.1", "fd00:1::1"],
  });
  await world.expectCondition(NetworkInterface, "web", "Allocated", true);
});

test("a lost block is written again from status", async ({ world }) => {
  await network(world);
  await nics(world, numbered("nic", 5));
  const before = await expectAllHave(world, "ips", 5);
  await world.remove(NetworkInterface, "nic-0");
  await world.stopOperators();
  await world.obliterate(AddressBlock, "prod.10.0.0.0-26");
  await nic(world, "a-newcomer");
  world.startOperator();
  await world.settle();
  const { "nic-0": _deleted, ...kept } = before;
  expect(await expectAllHave(world, "ips", 5)).toMatchObject(kept);
});

test("an interface with two claims keeps the one in its status, else the oldest", async ({ world }) => {
  await network(world);
  await ipsOf(world, "web");
  const withSecondClaim = async (address, status) => {
    await world.stopOperators();
    const [block] = await world.list(AddressBlock);
    const [entry] = block.spec.holders;
    const since = new Date(Date.parse(entry.since) - 1000).toISOString();
    await world.edit(AddressBlock, block.metadata.name, { holders: [entry, { ...entry, address, since }] });
    if (status !== undefined) await world.patchStatus(NetworkInterface, "web", status);
    world.startOperator();
    await world.settle();
    return (await world.list(AddressBlock))[0].spec.holders.map((holder) => holder.address);
  };
  expect(await withSecondClaim("10.0.0.7")).toEqual(["10.0.0.1"]);
  expect(await withSecondClaim("10.0.0.8", null)).toEqual(["10.0.0.8"]);
});

test("the widest prefixes cost no more than small ones", async ({ world }) => {
  await network(world, { prefixes: ["10.0.0.0/8", "fc00::/7"] });
  expect(await ipsOf(world, "web")).toEqual(["10.0.0.1", "fc00::1"]);
  expect(await world.names(AddressBlock)).toHaveLength(2);
});

test("a Network of all addresses hands out none that a host cannot have", async ({ world }) => {
  await network(world, { prefixes: ["0.0.0.0/0", "::/0"] }, "all");
  const { ips } = await addressedNic(world, "first", { networkRef: { name: "all" } });
  expect(ips).toEqual(["1.0.0.0", "::1:0:0:0"]);
});
