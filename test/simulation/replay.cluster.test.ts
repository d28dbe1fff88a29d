import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { compare, PassiveCluster } from "./replay.ts";
import { storyOf } from "./story.ts";
import { simulate } from "./trial.ts";

let cluster;
beforeAll(async () => {
  const dir = mkdtempSync(join(tmpdir(), "netloom-replay-"));
  cluster = new PassiveCluster({ dir, programs: await ensurePrograms(CLUSTER_TOOLS, process.env) });
  await cluster.start();
  return () => cluster.stop().then(() => rmSync(dir, { recursive: true, force: true }));
});

test("the real API server gives a seed's requests the same answers, and a wrong answer is found", async () => {
  const run = await simulate(storyOf(Number(process.env.SEED ?? 3)));
  const { requests, difference } = await compare(cluster, run);
  expect(difference).toBeUndefined();
  expect(requests).toBeGreaterThan(300);

  const { answer } = run.transcript.find((entry) => entry.answer?.kind === "IPPool");
  answer.metadata.generation++;
  expect((await compare(cluster, run)).difference).toMatch(
    /ippools \.metadata \.generation: 2 in memory, and 1 on/,
  );
});
