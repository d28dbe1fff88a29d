import { expect } from "vitest";
import { AddressBlock } from "../../../src/api/address-block.ts";
import { test } from "../../support/memory/world.ts";
import { addressedNic, inProd, network } from "../../support/objects.ts";

test("a wide prefix is tentative at first, even in a block that its last holder left empty", async ({
  bare: world,
}) => {
  const prefix = "10.0.1.0/24";
  await world.create(AddressBlock, "prod.10.0.1.0-24", { ...inProd, prefix, holders: [] });
  world.startOperator({ only: ["*", "-address-block-gc"] });
  await network(world);
  await addressedNic(world, "router", { prefixes: [prefix] });

  const filled = [];
  world.server.storage.follow(1, ({ after }) => {
    if (after?.spec?.prefix === prefix && after.spec.holders.length > 0) filled.push(after.spec.tentative);
  })();
  expect([filled[0], filled.at(-1)]).toEqual([true, undefined]);
});
