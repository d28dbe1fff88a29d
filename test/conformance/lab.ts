import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Lab } from "../../src/lab/lab.ts";
import { ensurePodTools } from "../../src/lab/pods.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { openSandbox } from "../../src/lab/sandbox.ts";

/** Runs a suite in a new folder. Unless the run has `passed`, the folder stays, since it has the lab's logs. */
export async function inSuiteDir(run, passed) {
  const dir = mkdtempSync(join(tmpdir(), "netloom-conformance-"));
  let result;
  try {
    result = await run(dir);
    return result;
  } finally {
    if (result && passed(result)) rmSync(dir, { recursive: true, force: true });
    else console.error(`The lab's logs are in ${dir}`);
  }
}

/** A lab with Pods and Services, for one run of a suite. */
export async function withSuiteLab({ passed, ...options }, use) {
  const programs = await ensurePrograms(CLUSTER_TOOLS, process.env);
  const pods = await ensurePodTools(process.env);
  const sandbox = await openSandbox(process.env);
  return inSuiteDir(async (dir) => {
    const lab = new Lab(sandbox, { programs, pods, services: true, dir, ...options });
    try {
      await lab.start();
      return await use(lab, dir);
    } finally {
      await lab.stop();
    }
  }, passed);
}
