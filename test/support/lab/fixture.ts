import { test as base, expect } from "vitest";
import { OUTSIDE_HOST } from "../../../src/lab/fabric.ts";
import { network } from "../objects.ts";
import { QUICK_ELECTION } from "../operator-process.ts";
import { startLab } from "./start.ts";
import { LabWorld } from "./world.ts";

export const OUT4 = OUTSIDE_HOST.IPv4;
export const OUT6 = OUTSIDE_HOST.IPv6;
export const DUAL_STACK = { prefixes: ["10.0.0.0/16", "fd00:1::/64"] };

/** Gives a test its LabWorld, with the dual-stack Network `prod`. */
async function useWorld(lab, task, use) {
  const world = new LabWorld(lab);
  const before = world.agentErrors();
  world.namespace = await world.newNamespace();
  try {
    await network(world, DUAL_STACK);
    await use(world);
    const errors = world.agentErrors().filter((line) => !before.includes(line));
    if (task.result?.state === "fail") console.error(errors.join("\n"));
    else if (!world.expectsErrors) expect(errors).toEqual([]);
  } finally {
    await world.close();
  }
}

/** A `test` whose `world` is in one lab, which starts on first use and lasts for the scope. */
export function testInLab(scope, options) {
  return base.extend({
    shared: [
      async ({}, use) => {
        const shared = {};
        await use(shared);
        await shared.lab?.close();
      },
      { scope },
    ],
    world: async ({ shared, skip, task }, use) => {
      shared.lab ??= await startLab(skip, options);
      await useWorld(shared.lab, task, use);
    },
  });
}

export const test = testInLab("worker", {
  agentFlags: ["--lease-duration=5s"],
  operatorFlags: QUICK_ELECTION,
});

export const testWithPods = testInLab("file", { pods: true });
