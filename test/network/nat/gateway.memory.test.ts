import { expect } from "vitest";
import { IP } from "../../../src/api/ip.ts";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { NATTable } from "../../../src/api/nat-table.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { test } from "../../support/memory/world.ts";
import {
  addressedNic,
  allocatedIP,
  blocks,
  expectAllHave,
  expectBlock,
  expectNoBlock,
  gateway,
  network,
  nic,
  nics,
  numbered,
  pool,
} from "../../support/objects.ts";

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world, { prefixes: ["10.0.0.0/16", "fd00:1::/64"] });
});

async function blockFor(world, name, labels) {
  await nic(world, name, {}, labels);
  return expectBlock(world, name);
}

test("130 interfaces on 126 blocks: four wait until an address is added", async ({ world }) => {
  await gateway(world);
  await nics(world, numbered("nic", 130));
  await world.expectStatus(NATGateway, "egress", { requested: 130, served: 126, capacity: 126 });
  await world.expectCondition(NATGateway, "egress", "Allocated", "PortsExhausted");
  const before = await expectAllHave(world, "nat", 126);
  expect(Math.max(...Object.values(before).map(([{ endPort }]) => endPort))).toBe(65_535);
  const unserved = numbered("nic", 130).find((name) => !before[name]);
  await world.expectCondition(NetworkInterface, unserved, "Egress", "PortsExhausted", /NATGateway egress/);

  await world.edit(NATGateway, "egress", { ips: [{ name: "b" }, { name: "a" }] });
  expect(await expectAllHave(world, "nat", 130)).toMatchObject(before);
  await world.expectCondition(NATGateway, "egress", "Allocated", true);
});

test("addresses fill in the order of spec.ips", async ({ world }) => {
  const [low, high] = [await allocatedIP(world, "low"), await allocatedIP(world, "high")];
  await gateway(world, "egress", {
    ...blocks(1),
    ips: ["high", "low"].map((name) => ({ name, ipRef: { name } })),
  });
  await world.expectStatus(NATGateway, "egress", { capacity: 2 });
  expect(await blockFor(world, "a")).toMatchObject({ ip: high, port: 1024, endPort: 65_535 });
  expect((await blockFor(world, "b")).ip).toBe(low);
});

test("each family has its own gateway, which needs a private address of that family", async ({ world }) => {
  await gateway(world, "four");
  await gateway(world, "six", { ipFamily: "IPv6" });
  await nic(world, "web");
  await world.expectStatus(NetworkInterface, "web", {
    nat: [{ gateway: "four" }, { gateway: "six", ip: "2001:db8:113::1" }],
  });

  await network(world, {}, "old");
  await gateway(world, "unneeded", { networkRef: { name: "old" }, ipFamily: "IPv6" });
  await addressedNic(world, "legacy", { networkRef: { name: "old" } });
  await world.settle();
  await world.expectStatus(NATGateway, "unneeded", { requested: 0 });
  await expectNoBlock(world, "legacy");
});

test("a block follows the selector, and gives way to a public address", async ({ world }) => {
  await gateway(world, "egress", { networkInterfaceSelector: { matchLabels: { nat: "yes" } } });
  await blockFor(world, "web", { nat: "yes" });
  await world.label(NetworkInterface, "web", { nat: "no" });
  await expectNoBlock(world, "web");
  await expect.poll(() => world.names(NATTable)).toEqual([]);

  await world.edit(NATGateway, "egress", { networkInterfaceSelector: null });
  await expectBlock(world, "web");
  await world.edit(NetworkInterface, "web", { publicIPs: [{ name: "v4" }] });
  await expectNoBlock(world, "web");
  await expect.poll(() => world.names(NATTable)).toEqual([]);
  await world.edit(NetworkInterface, "web", { publicIPs: null });
  await expectBlock(world, "web");
});

test("the first gateway by priority serves, and a full one never spills", async ({ world }) => {
  await gateway(world, "unset");
  await gateway(world, "second", { priority: 200 });
  await world.settle();
  expect((await blockFor(world, "a")).gateway).toBe("second");
  await blockFor(world, "b");

  await gateway(world, "first", { ...blocks(1), priority: 100 });
  await expectBlock(world, "a", { gateway: "first" });
  await expectNoBlock(world, "b");
  await world.expectCondition(NetworkInterface, "b", "Egress", "PortsExhausted", /first/);
  await world.expectStatus(NATGateway, "second", { requested: 0, served: 0 });

  await world.remove(NATGateway, "first");
  await expectBlock(world, "a", { gateway: "second" });
  await expectBlock(world, "b", { gateway: "second" });
});

test("among equals, the gateway that serves an interface keeps it", async ({ world }) => {
  await gateway(world, "a-older", { networkInterfaceSelector: { matchLabels: { not: "yet" } } });
  await gateway(world, "b-younger");
  const block = await blockFor(world, "web");
  await world.edit(NATGateway, "a-older", { networkInterfaceSelector: null });
  await world.settle();
  expect((await blockFor(world, "next")).gateway).toBe("a-older");
  await world.patchStatus(NetworkInterface, "web", null);
  await expectBlock(world, "web", block);
});

test("an address taken out of spec.ips drains across a restart, and is then released", async ({ world }) => {
  await gateway(world, "egress", { ips: [{ name: "a" }, { name: "b" }], drainSeconds: 600 });
  await world.expectStatus(NATGateway, "egress", { capacity: 252 });
  const old = await blockFor(world, "web");
  await world.edit(NATGateway, "egress", { ips: [{ name: "b" }] });
  const ips = [
    { name: "b", state: "Active" },
    { name: "a", ip: old.ip, state: "Draining" },
  ];
  await world.expectStatus(NATGateway, "egress", { ips, capacity: 126, served: 1 });
  await expectBlock(world, "web", { ip: expect.not.stringMatching(old.ip) });

  const { drainUntil } = (await world.get(IPAddress, old.ip)).spec.usedBy;
  await world.patchStatus(NATGateway, "egress", null);
  await world.restartOperator();
  await world.settle();
  expect((await world.get(IPAddress, old.ip)).spec.usedBy.drainUntil).toBe(drainUntil);
  expect((await world.get(NATTable, `${old.ip}-1024`)).spec.holders).toMatchObject([{ name: "web" }]);

  const shortenedAt = Date.now();
  await world.edit(NATGateway, "egress", { drainSeconds: 1 });
  await world.expectGone(IPAddress, old.ip);
  expect(Date.now() - shortenedAt).toBeGreaterThanOrEqual(1000);
  await world.expectStatus(NATGateway, "egress", { ips: [{ name: "b" }] });
  await expect.poll(() => world.names(IP)).toHaveLength(1);
});

test("putting a draining address back gives its blocks back", async ({ world }) => {
  await gateway(world);
  const block = await blockFor(world, "web");
  await world.edit(NATGateway, "egress", { ips: [] });
  await world.expectCondition(NetworkInterface, "web", "Egress", "PortsExhausted");
  await world.edit(NATGateway, "egress", { ips: [{ name: "a" }] });
  await expectBlock(world, "web", block);
});

test("deleting a gateway frees its blocks and hands its IP on", async ({ world }) => {
  const ip = await allocatedIP(world, "shared");
  const ips = [{ name: "a", ipRef: { name: "shared" } }];
  await gateway(world, "old", { ips });
  await blockFor(world, "web");
  await gateway(world, "new", { ips, portsPerNetworkInterface: 1000, priority: 1 });
  await world.expectCondition(NATGateway, "new", "Allocated", "IPInUse");
  await world.remove(NATGateway, "old");
  await expectBlock(world, "web", { gateway: "new", ip, port: 1024, endPort: 2023 });
  await world.expectGone(NATGateway, "old");
});

test("a gateway waits for its Network", async ({ world }) => {
  await gateway(world, "early", { networkRef: { name: "later" } });
  await world.expectCondition(NATGateway, "early", "Allocated", "NetworkNotFound");
  await network(world, {}, "later");
  await world.expectCondition(NATGateway, "early", "Allocated", true);
});

test("interfaces get their own blocks back when the table is forced away", async ({ world }) => {
  await gateway(world);
  for (const name of ["gap", "z", "a"]) {
    await nic(world, name);
    await expectBlock(world, name);
  }
  await world.remove(NetworkInterface, "gap");
  const before = await expectAllHave(world, "nat", 2);
  await world.settle();
  await world.stopOperators();
  await world.obliterate(NATTable, (await world.names(NATTable))[0]);

  world.startOperator();
  await expect.poll(() => world.names(NATTable)).toHaveLength(1);
  await world.settle();
  expect(await expectAllHave(world, "nat", 2)).toEqual(before);
});

test("a selected interface without a private address has no egress yet", async ({ world }) => {
  await gateway(world);
  await nic(world, "lost", { subnet: "missing" });
  await world.expectCondition(NetworkInterface, "lost", "Egress", "NoPrivateAddress");
});

test("a drain that lands late does not take a requested address out of status", async ({ world }) => {
  await gateway(world);
  await world.expectStatus(NATGateway, "egress", { ips: [{ ip: "203.0.113.1", state: "Active" }] });
  await world.restartOperator({ only: ["nat-gateway"] });
  const claim = await world.get(IPAddress, "203.0.113.1");
  const usedBy = { ...claim.spec.usedBy, drainUntil: "2020-01-01T00:00:00Z" };
  await world.edit(IPAddress, "203.0.113.1", { usedBy });
  await world.expectStatus(NATGateway, "egress", { ips: [{ ip: "203.0.113.1", state: "Draining" }] });

  await world.restartOperator();
  await world.expectStatus(NATGateway, "egress", { ips: [{ ip: "203.0.113.1", state: "Active" }] });
});
