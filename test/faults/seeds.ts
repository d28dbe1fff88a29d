import { SHARD_ENTRIES } from "../../src/api/compiled.ts";
import { KINDS } from "../../src/api/kinds.ts";
import { pause, pollUntil } from "../../src/util/async.ts";
import { isWrite } from "./crew.ts";
import { Dice } from "./dice.ts";
import { forecast } from "./weather.ts";
import { workload } from "./workload.ts";

const STEPS = 70;

/** Who runs, and what befalls them beyond bad weather. Seeds take these in turn. */
const PLOTS = [
  { name: "two operators, etcd restarts", operators: 2, midway: ({ cluster }) => cluster.restartEtcd() },
  { name: "two operators", operators: 2 },
  { name: "one operator", operators: 1 },
  { name: "a frozen leader", processes: 2, midway: freezeLeader },
  { name: "two operators, a crowd", operators: 2, crowd: SHARD_ENTRIES + 10 },
  { name: "one operator, the API server restarts", operators: 1, midway: restartApiServer },
  { name: "two operators", operators: 2 },
  { name: "one operator", operators: 1 },
  { name: "three operators", operators: 3 },
  { name: "two operators", operators: 2 },
];

export const plotOf = (seed) => PLOTS[seed % PLOTS.length];

/** The seed fixes the workload and the faults. How they interleave with the operator's work is up to the machine. */
export const seeded = (seed) => async (trial) => {
  const { crew } = trial;
  const { operators = 0, processes = 0, crowd = 0, midway } = plotOf(seed);
  for (let at = 0; at < operators; at++) await crew.hire();
  for (let at = 0; at < processes; at++) await crew.hireProcess();
  await crew.whenLed();

  const dice = new Dice(seed, "mishaps");
  const underway = [];
  crew.weather = badWeather(new Dice(seed, "weather"));
  for (const [at, step] of workload(new Dice(seed, "workload"), STEPS, crowd).entries()) {
    if (at === STEPS / 2) underway.push(midway?.(trial));
    if (dice.percent(20)) underway.push(mishap(dice, crew));
    await trial.perform(step);
    await pause(dice.pick(0, 0, 10, 30, 150));
  }
  await Promise.all(underway);
  crew.calm();
};

function badWeather(dice) {
  return async (request) => {
    const { delayMs, ...verdict } = forecast(dice, request);
    if (delayMs) await pause(delayMs);
    return verdict;
  };
}

async function mishap(dice, crew) {
  const [which, what, writes, lagMs] = [dice.below(6), dice.below(10), 1 + dice.below(10), dice.below(1500)];
  const lagging = KINDS.filter(() => dice.percent(25)).map(({ plural }) => plural);
  const member = crew.members[which % crew.members.length];
  if (!member) return;
  if (what === 0) return member.proxy.cutWatches();
  // A process takes too long to start for it to be killed often.
  if (what <= 2 && !member.daemon) return crew.killAfter(member, writes);
  const catchUp = member.proxy.holdWatches(...lagging);
  await pause(lagMs);
  catchUp();
}

async function restartApiServer({ cluster }) {
  await cluster.stopApiServer();
  await cluster.startApiServer();
}

/** It stops with requests on their way, which arrive once another leads and has written. */
async function freezeLeader({ crew }) {
  const frozen = await crew.whenLed();
  const { release } = frozen.proxy.gate(isWrite);
  await pause(200);
  frozen.daemon.signal("SIGSTOP");
  await pollUntil("another to lead", async () =>
    crew.members.some((one) => one !== frozen && crew.leads(one)),
  );
  await pause(500);
  release();
  frozen.daemon.signal("SIGCONT");
}
