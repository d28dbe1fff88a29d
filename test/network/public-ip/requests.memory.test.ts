import { expect } from "vitest";
import { IP } from "../../../src/api/ip.ts";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { test } from "../../support/memory/world.ts";
import { allocatedIP, gateway, network, nic, pool } from "../../support/objects.ts";

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world, { prefixes: ["10.0.0.0/16", "fd00:1::/64"] });
});

const using = (name) => ({ publicIPs: [{ name: "v4", ipRef: { name } }] });
const egress = (world, name, outcome, message) =>
  world.expectCondition(NetworkInterface, name, "Egress", outcome, message);

test("a request gets an IP of its own, which goes when the request goes", async ({ world }) => {
  await nic(world, "web", { publicIPs: [{ name: "v4" }, { name: "v6", ipFamily: "IPv6" }] });
  const v4 = { name: "v4", ip: "203.0.113.1" };
  expect((await egress(world, "web", true)).publicIPs).toEqual([v4, { name: "v6", ip: "2001:db8:113::1" }]);
  const [own] = await world.list(IP);
  expect(own.metadata.ownerReferences).toMatchObject([
    { kind: "NetworkInterface", name: "web", controller: true },
  ]);
  await world.expectStatus(IP, own.metadata.name, { usedBy: { kind: "NetworkInterface", name: "web" } });

  await world.edit(NetworkInterface, "web", { publicIPs: [{ name: "v4" }] });
  await world.expectStatus(NetworkInterface, "web", { publicIPs: [v4] });
  await expect.poll(() => world.names(IPAddress)).toEqual([v4.ip]);
  await expect.poll(() => world.names(IP)).toEqual([own.metadata.name]);
});

test("spelling out what a request already has keeps its address", async ({ world }) => {
  await nic(world, "web", { publicIPs: [{ name: "v4" }] });
  const [{ ip }] = (await egress(world, "web", true)).publicIPs;
  for (const more of [{ ipFamily: "IPv4" }, { poolRef: { name: "public" } }, { ip }, {}]) {
    const { metadata } = await world.edit(NetworkInterface, "web", { publicIPs: [{ name: "v4", ...more }] });
    await world.expectStatus(NetworkInterface, "web", {
      observedGeneration: metadata.generation,
      publicIPs: [{ ip }],
    });
    await world.settle();
    expect((await world.list(IP)).map((own) => own.metadata.deletionTimestamp)).toEqual([undefined]);
  }
});

test("naming another pool replaces the request's address", async ({ world }) => {
  await pool(world, "special", { prefixes: ["192.0.2.0/24"] });
  await nic(world, "web", { publicIPs: [{ name: "v4" }] });
  await egress(world, "web", true);
  await world.edit(NetworkInterface, "web", { publicIPs: [{ name: "v4", poolRef: { name: "special" } }] });
  await expect.poll(() => world.names(IPAddress)).toEqual(["192.0.2.1"]);
  await world.expectStatus(NetworkInterface, "web", { publicIPs: [{ ip: "192.0.2.1" }] });
});

test("ipRef and ip wait for the namespace's own IP", async ({ world }) => {
  const foreign = await allocatedIP(world, `${await world.newNamespace()}/theirs`);
  await nic(world, "by-name", using("mine"));
  await nic(world, "by-address", { publicIPs: [{ name: "v4", ip: "203.0.113.40" }] });
  await nic(world, "foreign", { publicIPs: [{ name: "v4", ip: foreign }] });
  for (const name of ["by-name", "by-address", "foreign"]) await egress(world, name, "IPNotFound");
  await world.expectCondition(NetworkInterface, "by-name", "Allocated", true);

  const ip = await allocatedIP(world, "mine");
  await allocatedIP(world, "pinned", { ip: "203.0.113.40" });
  await world.expectStatus(NetworkInterface, "by-name", { publicIPs: [{ ip }] });
  await world.expectStatus(NetworkInterface, "by-address", { publicIPs: [{ ip: "203.0.113.40" }] });
  await egress(world, "foreign", "IPNotFound");
});

test("an IP has one user; the next waits, keeping what else it holds", async ({ world }) => {
  const ip = await allocatedIP(world, "shared");
  await nic(world, "z-first", using("shared"));
  await egress(world, "z-first", true);
  await gateway(world, "egress", { ips: [{ name: "own" }, { name: "shared", ipRef: { name: "shared" } }] });
  await world.expectCondition(NATGateway, "egress", "Allocated", "IPInUse", /NetworkInterface z-first/);
  await world.expectStatus(NATGateway, "egress", { ips: [{ name: "own" }] });

  await world.remove(NetworkInterface, "z-first");
  await world.expectStatus(NATGateway, "egress", { ips: [{ name: "own" }, { name: "shared", ip }] });
  await world.expectStatus(IP, "shared", { usedBy: { kind: "NATGateway", name: "egress" } });
});

test("two interfaces can swap their IPs", async ({ world }) => {
  const [a, b] = [await allocatedIP(world, "a"), await allocatedIP(world, "b")];
  await Promise.all([nic(world, "one", using("a")), nic(world, "two", using("b"))]);
  await Promise.all([egress(world, "one", true), egress(world, "two", true)]);
  await Promise.all([
    world.edit(NetworkInterface, "one", using("b")),
    world.edit(NetworkInterface, "two", using("a")),
  ]);
  await world.expectStatus(NetworkInterface, "one", { publicIPs: [{ ip: b }] });
  await world.expectStatus(NetworkInterface, "two", { publicIPs: [{ ip: a }] });
});

test("deleting an IP in use waits until it is let go, and nobody new gets it", async ({ world }) => {
  const ip = await allocatedIP(world, "mine");
  await nic(world, "web", using("mine"));
  await egress(world, "web", true);
  await world.remove(IP, "mine");
  await world.expectCondition(IP, "mine", "Ready", "InUse", /NetworkInterface web/);
  await nic(world, "next", using("mine"));
  await egress(world, "next", "IPNotFound", /being deleted/);
  expect((await world.status(NetworkInterface, "web")).publicIPs).toEqual([{ name: "v4", ip }]);

  await world.edit(NetworkInterface, "web", { publicIPs: null });
  await world.expectGone(IP, "mine");
  expect(await world.names(IPAddress)).toEqual([]);
});

test("a request whose own IP is on its way out names the user that holds it up", async ({ world }) => {
  await nic(world, "web", { publicIPs: [{ name: "v4" }] });
  const [{ ip }] = (await egress(world, "web", true)).publicIPs;
  const [own] = await world.names(IP);
  const { uid } = (await nic(world, "next", using(own))).metadata;

  // As if the address had passed on in a moment when "web" did not ask for it.
  await world.stopOperators();
  await world.patchStatus(NetworkInterface, "web", { publicIPs: null });
  await world.edit(IPAddress, ip, { usedBy: { name: "next", uid } });
  await world.remove(IP, own);
  world.startOperator();
  await egress(world, "web", "IPInUse", /NetworkInterface next/);
  await world.remove(NetworkInterface, "next");
  await egress(world, "web", true);
});

test("why the request's own IP waits shows on the user", async ({ world }) => {
  await nic(world, "web", { publicIPs: [{ name: "v4", poolRef: { name: "later" } }] });
  await egress(world, "web", "NoPool", /IPPool later/);
  await pool(world, "later", { prefixes: ["192.0.2.0/24"] });
  await egress(world, "web", true);
});

test("a family that only the referenced IP reveals is checked too", async ({ world }) => {
  await allocatedIP(world, "a");
  await allocatedIP(world, "b");
  await allocatedIP(world, "six", { ipFamily: "IPv6" });
  await nic(world, "web", { publicIPs: ["a", "b"].map((name) => ({ name, ipRef: { name } })) });
  expect(
    (await world.expectStalled(NetworkInterface, "web", "DuplicateFamily")).publicIPs?.length ?? 0,
  ).toBeLessThan(2);
  await gateway(world, "egress", { ips: [{ name: "a", ipRef: { name: "six" } }] });
  await world.expectStalled(NATGateway, "egress", "FamilyMismatch");
});

test("a public address of a family that the interface lacks is reported", async ({ world }) => {
  await network(world, {}, "four");
  await nic(world, "web", { networkRef: { name: "four" }, publicIPs: [{ name: "v6", ipFamily: "IPv6" }] });
  await egress(world, "web", "NoPrivateAddress");
});
