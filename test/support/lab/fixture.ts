import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "vitest";
import { OUTSIDE_HOST, PUBLIC_PREFIXES } from "../../../src/lab/fabric.ts";
import { Lab } from "../../../src/lab/lab.ts";
import { ensurePodTools } from "../../../src/lab/pods.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../../src/lab/programs.ts";
import { openSandbox } from "../../../src/lab/sandbox.ts";
import { network } from "../objects.ts";
import { QUICK_ELECTION } from "../operator-process.ts";
import { skipLoudly } from "../skip.ts";
import { LabWorld } from "./world.ts";

export const OUT4 = OUTSIDE_HOST.IPv4;
export const OUT6 = OUTSIDE_HOST.IPv6;
export const DUAL_STACK = { prefixes: ["10.0.0.0/16", "fd00:1::/64"] };

/** Where there can be no sandbox, a test is skipped loudly, or fails under CI. */
export function sandboxOrSkip(skip, rootless, beside) {
  return openSandbox(process.env, rootless, beside).catch(skipLoudly(skip, "a test with real packets"));
}

/** Starts a lab that has a pool. */
export async function startLab(skip, { rootless, pods, prefixes = PUBLIC_PREFIXES, ...options } = {}) {
  const sandbox = await sandboxOrSkip(skip, rootless, options.beside);
  const dir = mkdtempSync(join(tmpdir(), "netloom-lab-"));
  const lab = new Lab(sandbox, {
    dir,
    programs: await ensurePrograms(CLUSTER_TOOLS, process.env),
    nodes: 3,
    pods: pods && (await ensurePodTools(process.env, options.functions)),
    ...options,
  });
  const close = async () => {
    await lab.stop();
    rmSync(dir, { recursive: true, force: true });
  };
  try {
    await lab.start();
    await lab.cluster.kubectl(["apply", "-f", "-"], {
      input: JSON.stringify({
        apiVersion: "netloom.dev/v1alpha1",
        kind: "IPPool",
        metadata: { name: "public" },
        spec: { prefixes },
      }),
    });
  } catch (error) {
    await close();
    throw error;
  }
  return Object.assign(lab, { close });
}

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
