import { expect } from "vitest";
import { Network } from "../../../src/api/network.ts";
import { NetworkID } from "../../../src/api/network-id.ts";
import { test } from "../../support/world.ts";
import { expectPeerings, peered, READY, to } from "./peering.support.ts";

test("it needs both sides, tells nothing until then, and either side can withdraw", async ({ world }) => {
  const namespace = await world.newNamespace();
  await peered(world, "prod", "10.0.0.0/16", to("shared", { namespace, exposes: ["10.0.1.0/24"] }));
  const { peerings } = await expectPeerings(world, "prod", { state: "Pending" });
  await peered(world, `${namespace}/shared`, "10.0.0.0/8", to("prod"));
  await world.settle();
  expect((await world.status(Network, "prod")).peerings).toEqual(peerings);

  const consent = { prefixes: ["10.1.0.0/16"], peerings: [to("prod", { namespace: world.namespace })] };
  await world.edit(Network, `${namespace}/shared`, consent);
  await expectPeerings(world, "prod", { ...READY, prefixes: ["10.1.0.0/16"] });
  await expectPeerings(world, `${namespace}/shared`, { ...READY, prefixes: ["10.0.1.0/24"] });

  await world.edit(Network, `${namespace}/shared`, { peerings: null });
  await expect.poll(async () => (await world.status(Network, "prod")).peerings).toEqual(peerings);
  await world.edit(Network, `${namespace}/shared`, consent);
  await expectPeerings(world, "prod", READY);
  await world.remove(Network, `${namespace}/shared`);
  await expectPeerings(world, "prod", { state: "Pending" });
  await expect
    .poll(async () => (await world.list(NetworkID)).map(({ spec }) => spec.peers))
    .toEqual([undefined]);
});
