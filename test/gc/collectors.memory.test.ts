import { expect } from "vitest";
import { AddressBlock } from "../../src/api/address-block.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { test } from "../support/memory/world.ts";
import { allocatedIP, expectBlock, gateway, missingHolder, network, nic, pool } from "../support/objects.ts";
import { LEAKED, leak, servedInterface } from "./collectors.support.ts";

test("a deletion that the operator sees releases at once", async ({ world }) => {
  await servedInterface(world);
  await world.remove(NetworkInterface, "web");
  await expect
    .poll(async () => [...(await world.names(AddressBlock)), ...(await world.names(NATTable))])
    .toEqual([]);
});

test("a claim whose holder is of an unknown kind is never released", async ({ bare: world }) => {
  world.leavesClaims = true;
  world.startOperator({ gcGracePeriodMs: 0 });
  await leak(world, { ...missingHolder(world, "widgets"), group: "example.com" });
  await world.settle();
  expect(await world.names(IPAddress)).toEqual([LEAKED]);
});

test("deleting ledger objects by hand frees nothing that is held", async ({ world }) => {
  const before = await servedInterface(world);
  for (const kind of [NetworkID, IPAddress, AddressBlock, NATTable]) {
    for (const name of await world.names(kind)) await world.remove(kind, name);
  }
  await nic(world, "next");
  expect(await expectBlock(world, "next")).toMatchObject({ ip: before.nat[0].ip, port: 1536 });
  expect(await world.status(NetworkInterface, "web")).toEqual(before);
  await world.create(Network, "rival", { id: "200" });
  await world.expectCondition(Network, "rival", "Allocated", "IDInUse");
});

test("port blocks and IPs of a gateway that vanished are released", async ({ world }) => {
  await pool(world);
  await network(world);
  await allocatedIP(world, "mine");
  await gateway(world, "egress", { ips: [{ name: "a", ipRef: { name: "mine" } }] });
  await nic(world, "web");
  await expectBlock(world, "web");
  await world.stopOperators();
  await world.obliterate(NATGateway, "egress");
  world.startOperator({ gcGracePeriodMs: 200 });
  await expect.poll(() => world.names(NATTable)).toEqual([]);
  await expect.poll(async () => (await world.status(IP, "mine")).usedBy).toBeUndefined();
});

test("by default a leaked claim stays for five minutes, and a restart begins them again", async ({
  world,
  clock,
}) => {
  await leak(world);
  await clock.advance(290_000);
  await world.restartOperator();
  await clock.advance(290_000);
  expect(await world.names(IPAddress)).toEqual([LEAKED]);
  await world.expectGone(IPAddress, LEAKED);
});
