import { expect } from "vitest";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { NATTable } from "../../../src/api/nat-table.ts";
import { test } from "../../support/memory/world.ts";
import { expectBlock, expectNoBlock, gateway, network, nic, pool } from "../../support/objects.ts";

test("a block of an address that its gateway has lost stays in the ledger until status drops it", async ({
  world,
  clock,
}) => {
  await pool(world);
  await network(world);
  await gateway(world);
  await nic(world, "a");
  const { ip } = await expectBlock(world, "a");

  // An operator that lags can leave this: a table on an address that the gateway does not use.
  await world.stopOperators();
  await world.edit(NATGateway, "egress", { ips: [{ name: "b", ipRef: { name: "missing" } }] });
  await world.edit(IPAddress, ip, { usedBy: null });
  world.startOperator({ only: ["nat-addresses"] });
  await clock.advance(2000);
  expect(await world.list(NATTable)).toMatchObject([{ spec: { holders: [{ name: "a" }] } }]);

  await world.restartOperator();
  await expectNoBlock(world, "a");
  await expect.poll(() => world.list(NATTable)).toEqual([]);
});
