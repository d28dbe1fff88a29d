// Runs many seeds in one lab. Exits with 1 if any fails.

import { copyFileSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { integerFrom } from "../../../src/cli/flags.ts";
import { Site } from "./site.ts";
import { runSeed, storyOf } from "./trial.ts";

const number = integerFrom(1, 2 ** 31);
const { seeds, from, repeat } = new Command("npm run soak:packets --")
  .option("--seeds <count>", "run only this many seeds", number, 200)
  .option("--from <number>", "the first seed", number, 1)
  .option("--repeat <times>", "run each that often, since timing varies", number, 1)
  .parse()
  .opts();

const site = await Site.start((why) => Promise.reject(new Error(why)));

/** The logs of every process and container, and the objects. */
async function keepEvidence() {
  const { cluster } = site.lab;
  const kept = mkdtempSync(join(tmpdir(), "netloom-evidence-"));
  for (const path of readdirSync(cluster.path(""), { recursive: true }).filter((one) => one.endsWith(".log")))
    copyFileSync(cluster.path(path), join(kept, path.replaceAll("/", "_")));
  const kinds = "netloom,nlreport,pods,services,gateways,httproutes,configmaps,secrets";
  writeFileSync(join(kept, "objects.yaml"), await cluster.kubectl(["get", kinds, "-A", "-o=yaml"]));
  return kept;
}

const interrupted = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());
const totals = { trials: 0, failed: 0 };
try {
  for (let run = 0; run < seeds * repeat && !interrupted.signal.aborted; run++) {
    const [seed, startedAt] = [from + Math.floor(run / repeat), performance.now()];
    const outcome = await runSeed(site, seed);
    const {
      problems,
      counts,
      faults: [main],
    } = outcome;
    const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
    console.log(
      `${problems.length > 0 ? "FAILED" : "ok"} seed ${seed}, ${main.target} ${main.name}: ${JSON.stringify(counts)} in ${seconds} s`,
    );
    if (problems.length + counts.mixed + counts.resyncs > 0) console.log(storyOf(outcome));
    for (const [name, count] of Object.entries({ trials: 1, failed: Math.sign(problems.length), ...counts }))
      totals[name] = (totals[name] ?? 0) + count;
  }
} catch (error) {
  console.log(error.message);
  totals.failed++;
} finally {
  console.log(JSON.stringify(totals));
  if (totals.failed > 0) console.log(`The evidence is in ${await keepEvidence().catch(String)}`);
  await site.close();
}
process.exitCode = totals.failed > 0 ? 1 : 0;
