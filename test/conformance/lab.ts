import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Lab } from "../../src/lab/lab.ts";
import { ensurePodTools } from "../../src/lab/pods.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { openSandbox } from "../../src/lab/sandbox.ts";

/** A lab with Pods and Services, for one run of a suite. */
export async function withSuiteLab(options, use) {
  const programs = await ensurePrograms(CLUSTER_TOOLS, process.env);
  const pods = await ensurePodTools(process.env);
  const sandbox = await openSandbox(process.env);
  const dir = mkdtempSync(join(tmpdir(), "netloom-conformance-"));
  const lab = new Lab(sandbox, { programs, pods, services: true, dir, ...options });
  try {
    await lab.start();
    return await use(lab, dir);
  } finally {
    await lab.stop();
    rmSync(dir, { recursive: true, force: true });
  }
}
