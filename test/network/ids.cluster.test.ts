import { expect } from "vitest";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { test } from "../support/world.ts";

async function idOf(world, key, spec) {
  await world.create(Network, key, spec);
  return (await world.expectCondition(Network, key, "Ready", true)).id;
}

test("a Network gets the first ID of the range, recorded in the ledger", async ({ world }) => {
  expect(await idOf(world, "prod")).toBe("200");

  const { metadata, spec } = await world.get(Network, "prod");
  const claim = await world.get(NetworkID, "200");
  const claimRef = {
    group: "netloom.dev",
    resource: "networks",
    namespace: world.namespace,
    name: "prod",
    uid: metadata.uid,
  };
  expect(claim.spec).toEqual({ claimRef });
  expect(claim.metadata.finalizers).toEqual(["netloom.dev/ledger"]);
  expect({ spec, generation: metadata.generation }).toEqual({ spec: {}, generation: 1 });
  await expect.poll(() => world.events("prod")).toEqual(["Normal Allocated"]);
});
