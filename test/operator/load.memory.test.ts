import { expect } from "vitest";
import { AddressBlock } from "../../src/api/address-block.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { test } from "../support/memory/world.ts";
import {
  expectAllHave,
  expectBlock,
  gateway,
  network,
  nic,
  nics,
  numbered,
  pool,
} from "../support/objects.ts";

test("with many interfaces every shard stays small, and one more rewrites one shard of each kind", async ({
  world,
}) => {
  await pool(world);
  await network(world);
  await gateway(world, "egress", { portsPerNetworkInterface: 16 });
  await nics(world, numbered("n".repeat(58), 600));
  await expectAllHave(world, "nat", 600);
  await world.settle();
  const shards = [...(await world.list(AddressBlock)), ...(await world.list(NATTable))];
  expect(shards).toHaveLength(20);
  expect(Math.max(...shards.map((shard) => JSON.stringify(shard).length))).toBeLessThan(32 * 1024);

  world.operator.written.length = 0;
  const passes = await world.operator.metric("controller_runtime_reconcile_total");
  await nic(world, "one-more");
  await expectBlock(world, "one-more");
  await world.expectStatus(NATGateway, "egress", { served: 601 });
  await world.settle();
  const ledgerWrites = world.operator.written.filter((write) => !write.endsWith("status"));
  expect(ledgerWrites).toEqual([
    expect.stringMatching(/^PUT .*\/addressblocks\//),
    expect.stringMatching(/^PUT .*\/nattables\//),
  ]);
  expect((await world.operator.metric("controller_runtime_reconcile_total")) - passes).toBeLessThan(40);
});
