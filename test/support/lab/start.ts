import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PUBLIC_PREFIXES } from "../../../src/lab/fabric.ts";
import { Lab } from "../../../src/lab/lab.ts";
import { ensurePodTools } from "../../../src/lab/pods.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../../src/lab/programs.ts";
import { openSandbox } from "../../../src/lab/sandbox.ts";
import { skipLoudly } from "../skip.ts";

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
