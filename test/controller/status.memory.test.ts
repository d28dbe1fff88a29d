import { expect } from "vitest";
import { Network } from "../../src/api/network.ts";
import { met, waiting } from "../../src/controller/condition-result.ts";
import { controller } from "../../src/controller/controller.ts";
import { ALL } from "../../src/kube/collection.ts";
import { view } from "../../src/kube/view.ts";
import { test } from "../support/memory/world.ts";
import { network } from "../support/objects.ts";

const PROGRAMMING = { ...waiting("Programming", "not yet"), transient: true };

test("a transient result is written only if it lasts, or comes with another change", async ({
  bare: world,
  clock,
}) => {
  const results = view("results");
  const reporter = controller(Network, {
    name: "reporter",
    reads: [results],
    conditions: ["Allocated"],
    reconcile: (_network, ctx) => ({
      status: {},
      conditions: { Allocated: ctx.get(results, ALL) ?? met("Done") },
    }),
  });
  const { cache } = world.startOperator({ controllers: [reporter] }).manager.runtime;
  const reasonAfter = async (result, ms) => {
    cache.published(results).publish(ALL, result);
    await clock.advance(ms);
    return (await world.status(Network, "prod")).conditions[0].reason;
  };
  await network(world);
  await world.expectCondition(Network, "prod", "Ready", true);

  expect([await reasonAfter(PROGRAMMING, 1500), await reasonAfter(undefined, 3000)]).toEqual([
    "Ready",
    "Ready",
  ]);
  expect([await reasonAfter(PROGRAMMING, 2500), await reasonAfter(undefined, 10)]).toEqual([
    "Programming",
    "Ready",
  ]);
  await reasonAfter(PROGRAMMING, 10);
  await world.edit(Network, "prod", { prefixes: ["10.0.0.0/15"] });
  expect(await reasonAfter(PROGRAMMING, 10)).toBe("Programming");
});
