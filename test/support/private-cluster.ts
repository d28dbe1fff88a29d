import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Cluster } from "../../src/lab/cluster.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { UPSTREAM_CRDS } from "./upstream.ts";

/** A fixture: an API server that has other projects' CRDs too, for all of one file's tests. */
export const privateCluster = [
  async ({}, use) => {
    const dir = mkdtempSync(join(tmpdir(), "netloom-test-"));
    const programs = await ensurePrograms(CLUSTER_TOOLS, process.env);
    const cluster = new Cluster({ dir, programs, crds: UPSTREAM_CRDS });
    try {
      await cluster.start();
      await use(cluster);
    } finally {
      await cluster.stop();
      rmSync(dir, { recursive: true, force: true });
    }
  },
  { scope: "file" },
];
