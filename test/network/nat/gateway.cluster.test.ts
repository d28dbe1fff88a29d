import { expect } from "vitest";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { expectBlock, gateway, network, nic, pool } from "../../support/objects.ts";
import { test } from "../../support/world.ts";

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world, { prefixes: ["10.0.0.0/16", "fd00:1::/64"] });
});

async function blockFor(world, name, labels) {
  await nic(world, name, {}, labels);
  return expectBlock(world, name);
}

test("blocks start at 1024, and the lowest free one goes first", async ({ world }) => {
  await gateway(world, "egress", { portsPerNetworkInterface: 64 });
  expect(await blockFor(world, "a")).toEqual({
    gateway: "egress",
    ip: "203.0.113.1",
    port: 1024,
    endPort: 1087,
  });
  expect((await blockFor(world, "b")).port).toBe(1088);
  await world.remove(NetworkInterface, "a");
  await world.settle();
  expect((await blockFor(world, "c")).port).toBe(1024);

  const ips = [{ name: "a", ip: "203.0.113.1", state: "Active" }];
  await world.expectStatus(NATGateway, "egress", { ips, requested: 2, served: 2, capacity: 1008 });
  await world.expectCondition(NATGateway, "egress", "Allocated", true);
  await world.expectCondition(NATGateway, "egress", "Programmed", "NoProvider");
  const journal = world.operator.logs.filter((line) => line.interface === "a").map(({ msg }) => msg);
  expect(journal).toEqual(["port block assigned", "port block released"]);
});
