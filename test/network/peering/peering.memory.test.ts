import { expect } from "vitest";
import { IPPool } from "../../../src/api/ip-pool.ts";
import { Network } from "../../../src/api/network.ts";
import { NetworkID } from "../../../src/api/network-id.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { test } from "../../support/memory/world.ts";
import { addressedNic, nic, pool } from "../../support/objects.ts";
import { expectPeerings, peered, READY, to } from "./peering.support.ts";

const error = (message) => ({ state: "Error", message: expect.stringMatching(message) });

test.for([
  ["lies outside its own prefixes", "10.1.0.0/16", ["10.2.0.0/24"], /outside spec.prefixes/],
  ["overlaps a pool", "203.0.113.0/24", undefined, /overlaps IPPool public/],
  ["overlaps the other Network", "10.0.0.0/8", ["10.0.1.0/24"], /overlaps/],
])("what a side exposes is an error if it %s", async ([, prefix, exposes, message], { world }) => {
  await pool(world);
  await peered(world, "a", "10.0.0.0/16", to("b", { exposes: [] }));
  await peered(world, "b", prefix, to("a", { exposes }));
  await expectPeerings(world, "b", error(message));
  await expectPeerings(world, "a", error(/other side/));
});

test("a newcomer's overlap never breaks a Ready peering, even with status lost", async ({ world }) => {
  await peered(world, "a-newcomer", "10.1.0.0/16");
  await peered(world, "hub", "10.0.0.0/16", to("a-newcomer"), to("first"));
  await peered(world, "first", "10.1.0.0/24", to("hub"));
  await expectPeerings(world, "hub", { state: "Pending" }, READY);
  await world.edit(Network, "a-newcomer", { peerings: [to("hub")] });
  await expectPeerings(world, "hub", error(/overlaps the peering first/), READY);
  await expectPeerings(world, "a-newcomer", error(/or one of its peers/));

  await pool(world, "late", { prefixes: ["10.1.0.0/28"] });
  await world.settle();
  await expectPeerings(world, "first", READY);
  await world.remove(IPPool, "late");

  await world.stopOperators();
  for (const name of await world.names(Network)) await world.patchStatus(Network, name, { peerings: null });
  world.startOperator();
  await expectPeerings(world, "hub", error(/first/), READY);
  await world.remove(Network, "first");
  await expectPeerings(world, "hub", READY, { state: "Pending" });
});

test("of two overlapping peers that arrive together, exactly one gets in", async ({ world }) => {
  await peered(world, "x", "10.1.0.0/16", to("hub"));
  await peered(world, "y", "10.1.0.0/16", to("hub"));
  await peered(world, "hub", "10.0.0.0/16", to("y"), to("x"));
  await expectPeerings(world, "hub", error(/peering x/), READY);
  await expectPeerings(world, "x", READY);
});

/** What agents route: for each Network, the prefixes that it has admitted. */
async function routed(world) {
  const claims = (await world.settle()).get(NetworkID);
  return Object.fromEntries(
    claims.map(({ spec }) => [spec.claimRef.name, spec.peers?.flatMap(({ prefixes }) => prefixes)]),
  );
}

test("a Network that is widened over its peer keeps the peering, and gives out none of the peer's addresses", async ({
  world,
}) => {
  await peered(world, "prod", "10.0.1.0/24", to("peer"));
  await peered(world, "peer", "10.0.0.0/24", to("prod"));
  await expectPeerings(world, "prod", READY);
  const before = await routed(world);

  await world.edit(Network, "prod", { prefixes: ["10.0.0.0/16"] });
  await world.expectCondition(Network, "prod", "Ready", "PeeringConflict", /peering peer .* 10.0.0.0\/24/);
  expect((await addressedNic(world, "any")).ips).toEqual(["10.0.1.0"]);
  await nic(world, "pinned", { ips: ["10.0.0.7"] });
  await world.expectCondition(NetworkInterface, "pinned", "Allocated", "AddressOutsideNetwork");
  await world.restartOperator();
  expect(await routed(world)).toEqual(before);
  await expectPeerings(world, "peer", { ...READY, prefixes: ["10.0.1.0/24"] });
  await world.expectCondition(Network, "peer", "Ready", true);

  await world.edit(Network, "peer", { peerings: null });
  await world.expectCondition(Network, "prod", "Ready", true);
  await world.expectStatus(NetworkInterface, "pinned", { ips: ["10.0.0.7"] });
});

test.for([
  ["another peer's range", { prefixes: ["10.1.0.0/16", "10.2.0.0/24"] }, "10.1.0.0/16"],
  ["a pool", { prefixes: ["10.1.0.0/16", "203.0.113.0/24"] }, "10.1.0.0/16"],
  [
    "what is not its own",
    { peerings: [to("hub", { exposes: ["10.1.5.0/24", "10.9.0.0/24"] })] },
    "10.1.5.0/24",
  ],
])(
  "an edit that would expose %s waits, and what it still exposes stays",
  async ([, edit, kept], { world }) => {
    await pool(world);
    await peered(world, "hub", "10.0.0.0/16", to("x"), to("y"));
    await peered(world, "x", "10.1.0.0/16", to("hub"));
    await peered(world, "y", "10.2.0.0/16", to("hub"));
    await expectPeerings(world, "hub", READY, READY);
    await world.edit(Network, "x", edit);
    await world.expectCondition(Network, "x", "Ready", "PeeringConflict");
    expect(await routed(world)).toEqual({
      hub: [kept, "10.2.0.0/16"],
      x: ["10.0.0.0/16"],
      y: ["10.0.0.0/16"],
    });
  },
);

test("of two peers that grow into one range together, neither loses what it had", async ({ world }) => {
  await peered(world, "hub", "10.0.0.0/16", to("x"), to("y"));
  await peered(world, "x", "10.1.0.0/16", to("hub"));
  await peered(world, "y", "10.2.0.0/16", to("hub"));
  await expectPeerings(world, "hub", READY, READY);
  await world.stopOperators();
  await world.edit(Network, "x", { prefixes: ["10.1.0.0/16", "10.3.0.0/16"] });
  await world.edit(Network, "y", { prefixes: ["10.2.0.0/16", "10.3.0.0/16"] });
  world.startOperator();
  await world.expectCondition(Network, "y", "Ready", "PeeringConflict");
  expect((await routed(world)).hub).toEqual(["10.1.0.0/16", "10.3.0.0/16", "10.2.0.0/16"]);
});
