// Plays many seeds, or one saved story. Exits with 1 if any fails.

import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { integerFrom } from "../../src/cli/flags.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { compare, PassiveCluster } from "./replay.ts";
import { shrink } from "./shrink.ts";
import { isOnAws, linesOf, storyOf } from "./story.ts";
import { digestOf, textOf } from "./transcript.ts";
import { simulate } from "./trial.ts";

const SHOWN_PROBLEMS = 5;

const number = integerFrom(1, 2 ** 31);
const options = new Command("npm run simulate --")
  .option("--seeds <count>", "how many seeds to play", number, 200)
  .option("--from <seed>", "the first seed", number, 1)
  .option("--workers <count>", "how many processes play them", number, 1)
  .option("--no-shrink", "only name the seeds that fail")
  .option("--digest", "print a digest of each transcript")
  .option("--compare", "send each seed's requests to a real API server too, in one process")
  .option("--replay <file>", "play a saved story instead")
  .parse()
  .opts();

const totals = { seeds: 0, onAws: 0, changes: 0, requests: 0, failed: 0 };
const show = (lines) => console.log(lines.map((line) => `  ${line}`).join("\n"));

async function tell(story) {
  const { problems, transcript } = await simulate(story);
  const dir = mkdtempSync(join(tmpdir(), "netloom-story-"));
  writeFileSync(join(dir, "story.json"), JSON.stringify(story, null, 2));
  writeFileSync(join(dir, "transcript.jsonl"), textOf(transcript));
  show([
    ...linesOf(story),
    ...problems.slice(0, SHOWN_PROBLEMS).map((problem) => `=> ${problem}`),
    `Its transcript is in ${dir}. Play it again with: npm run simulate -- --replay ${dir}/story.json`,
  ]);
  return problems;
}

async function play(seeds, cluster) {
  for (const seed of seeds) {
    const story = storyOf(seed);
    const run = await simulate(story);
    const { problems, changes, transcript } = run;
    totals.seeds++;
    totals.onAws += Number(isOnAws(seed));
    totals.changes += changes.length;
    if (options.digest) console.log(`seed ${seed}: ${digestOf(transcript)}`);
    if (problems.length > 0) {
      totals.failed++;
      console.log(`FAILED seed ${seed}: ${problems[0]}`);
      if (options.shrink)
        await tell(await shrink(story, problems[0], async (one) => (await simulate(one)).problems));
    } else if (cluster) {
      const { requests, difference } = await compare(cluster, run);
      totals.requests += requests;
      if (!difference) continue;
      totals.failed++;
      // What this seed left in the cluster would fail the next.
      return console.log(`FAILED seed ${seed}: ${difference}`);
    }
  }
}

async function playAndCompare(seeds) {
  const dir = mkdtempSync(join(tmpdir(), "netloom-compare-"));
  const cluster = new PassiveCluster({ dir, programs: await ensurePrograms(CLUSTER_TOOLS, process.env) });
  try {
    await cluster.start();
    await play(seeds, cluster);
  } finally {
    await cluster.stop();
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Each worker takes a run of seeds, so that all get the same share of those on AWS. */
async function delegate(seeds) {
  const size = Math.ceil(seeds.length / options.workers);
  const work = async (from) => {
    const range = [`--from=${seeds[from]}`, `--seeds=${Math.min(size, seeds.length - from)}`, "--workers=1"];
    const worker = fork(process.argv[1], [...process.argv.slice(2), ...range]);
    worker.on("message", (counts) => {
      for (const name of Object.keys(totals)) totals[name] += counts[name];
    });
    const [code] = await once(worker, "close");
    if (code !== 0) throw new Error(`the worker for ${range.join(" ")} ended with ${code}`);
  };
  await Promise.all([...seeds.keys()].filter((at) => at % size === 0).map(work));
}

if (options.replay) {
  const problems = await tell(JSON.parse(readFileSync(options.replay, "utf8")));
  process.exit(problems.length > 0 ? 1 : 0);
}

const seeds = Array.from({ length: options.seeds }, (_, at) => options.from + at);
await (options.compare ? playAndCompare : options.workers > 1 ? delegate : play)(seeds);
if (process.send) process.send(totals, () => process.exit(0));
else {
  const compared = options.compare ? `, ${totals.requests} requests compared` : "";
  console.log(
    `${totals.seeds} seeds (${totals.onAws} on AWS), ${totals.changes} changes checked${compared}, ${totals.failed} failed, in ${Math.round(process.uptime())} s`,
  );
  process.exit(totals.failed > 0 ? 1 : 0);
}
