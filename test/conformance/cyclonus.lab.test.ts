import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxOrSkip } from "../support/lab/start.ts";
import { scratchDir } from "../support/scratch.ts";
import { skipLoudly } from "../support/skip.ts";
import { runCyclonus } from "./cyclonus.ts";
import { ensureSuiteTools } from "./tools.ts";

test("a sample of Cyclonus's cases passes in a Network", { timeout: 900_000 }, async ({ skip, signal }) => {
  await (await sandboxOrSkip(skip)).close();
  await ensureSuiteTools(process.env).catch(skipLoudly(skip, "the sample of Cyclonus"));
  const log = join(scratchDir(), "cyclonus.log");
  const output = openSync(log, "w");
  // Two Pods in each namespace need less than half the probes of three.
  const flags = ["--include=ip-block-with-except,set-namespace-labels", "--pod=a,c"];
  const cases = await runCyclonus({ flags, output, signal })
    .catch(String)
    .finally(() => closeSync(output));
  expect(cases, readFileSync(log, "utf8").slice(-20_000)).toEqual(
    [
      "ipblock with except",
      "ipblock with except",
      "Update namespace so that policy applies, then again so it no longer applies",
    ].map((name) => ({
      name,
      passed: true,
    })),
  );
});
