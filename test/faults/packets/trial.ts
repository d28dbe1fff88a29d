import { pause, pollUntil } from "../../../src/util/async.ts";
import { Dice } from "../dice.ts";
import { begin, faultsOf } from "./faults.ts";
import { judge } from "./judge.ts";
import { checkRest, resyncStaleServices } from "./rest.ts";
import { opening, steps } from "./steps.ts";

const STEPS = 12;
const OBSERVE_MS = 100;
/** Long, since a resync also wakes Netloom, and could hide an event that it missed. */
const RESYNC_MS = 30_000;

/** Waits until the latest version of everything is in force, and gives the probes that showed it. */
async function rest(site, resyncs, timeoutMs = 90_000) {
  let last;
  let resyncAt = Date.now() + RESYNC_MS;
  const isAtRest = async () => {
    if (Date.now() > resyncAt) {
      resyncAt += RESYNC_MS;
      resyncs.push(...(await resyncStaleServices(site)));
    }
    return (last = await checkRest(site)).problems.length === 0;
  };
  await pollUntil("rest", isAtRest, { timeoutMs }).catch((error) => {
    throw new Error(`${error.message}: ${last?.problems.join("; ")}`);
  });
  return last.probes;
}

async function observeUntil(site, signal) {
  while (!signal.aborted) {
    // The API server may be down.
    await site.observe().catch(() => undefined);
    await pause(OBSERVE_MS, signal);
  }
}

/** Brings the tenants to the opening, and then probes while `play` runs, until the product has caught up. */
export async function runTrial(site, firstSteps, play) {
  const { tenants, prober } = site;
  // A workload is made with its label.
  const isLabel = ({ key }) => key.includes("/app/");
  for (const group of [firstSteps.filter(isLabel), firstSteps.filter((step) => !isLabel(step))])
    await Promise.all(group.map((step) => tenants.perform(step)));
  const resyncs = [];
  const reachable = (await rest(site, resyncs))
    .filter(({ isAnswered, protocol, path }) => isAnswered && protocol === "TCP" && !path)
    .map(({ from, host, protocol, port }) => ({ from, host, protocol, port }));
  const timeline = (tenants.timeline = tenants.timeline.settled());
  await site.observe();

  await prober.do("start", reachable);
  const ended = new AbortController();
  const observing = observeUntil(site, ended.signal);
  const unfinished = await play(site)
    .then(() => rest(site, resyncs))
    .then(
      () => [],
      (error) => [{ text: error.message, at: Date.now() }],
    );
  ended.abort();
  await observing;
  const { problems, counts, ...found } = judge(timeline, await prober.do("probes"));
  await prober.do("stop");
  tenants.timeline = timeline.settled();
  return {
    ...found,
    problems: [...problems, ...unfinished],
    counts: { ...counts, resyncs: resyncs.length },
    resyncs,
    writes: timeline.writes,
  };
}

/** The seed fixes the opening, the steps and the faults. How they interleave with the product's work is up to the machine. */
export async function runSeed(site, seed) {
  const faults = faultsOf(seed, new Dice(seed, "faults"), STEPS);
  const dice = new Dice(seed, "pauses");
  const outcome = await runTrial(site, opening(new Dice(seed, "opening")), async () => {
    const nic = await site.proxy();
    const suffer = async (fault) => {
      fault.begunAt = Date.now();
      const end = await begin(site, { ...fault, nic });
      await pause(fault.lastsMs);
      await end();
      fault.endedAt = Date.now();
    };
    const underway = [];
    for (const [at, step] of steps(new Dice(seed, "steps"), STEPS).entries()) {
      underway.push(...faults.filter((fault) => fault.at === at).map(suffer));
      await site.tenants.perform(step);
      await pause(dice.pick(0, 20, 100, 400));
    }
    await Promise.all(underway);
  });
  return { ...outcome, faults };
}

/** The opening, and then the steps, faults and problems in order of time. */
export function storyOf({ writes, faults = [], problems, mixtures, resyncs }) {
  const events = [
    ...writes.flatMap(({ key, value, sentAt, confirmedAt }) => [
      ...(sentAt > 0 || value ? [[sentAt, `${key} = ${JSON.stringify(value)}`]] : []),
      ...(sentAt > 0 && Number.isFinite(confirmedAt) ? [[confirmedAt, `${key} is said to be in force`]] : []),
    ]),
    ...faults.flatMap(({ target, name, resources = [], begunAt, endedAt }) => [
      [begunAt, `FAULT ${target} is ${name} ${resources.join()}`],
      [endedAt, `FAULT ${target} is no longer ${name}`],
    ]),
    ...problems.map(({ text, at }) => [at, `BROKEN ${text}`]),
    ...mixtures.map(({ text, at }) => [at, `MIXED ${text}`]),
    ...resyncs.map(({ text, at }) => [at, `RESYNC ${text}`]),
  ].sort(([a], [b]) => a - b);
  const [start] = events.find(([at]) => at > 0);
  return events.map(([at, text]) => `${String(at ? at - start : "").padStart(6)} ${text}`).join("\n");
}
