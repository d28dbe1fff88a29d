import { writeFileSync } from "node:fs";
import { packagePath } from "../../src/util/package.ts";
import { percentile, type Result, single } from "../results.ts";
import { drawChart, type Line, type Panel } from "./chart.ts";
import { MANY_NETWORKS, ONE_NETWORK, type Shape } from "./estate.ts";
import { buildSmallTenant, type Growth, grow, growBare, type Probe, probeSmallTenant } from "./growth.ts";
import {
  type Cost,
  churn,
  collectDependents,
  costOfOneMore,
  deleteBare,
  release,
  restart,
} from "./settled.ts";
import { type Site, withSite } from "./site.ts";

const FIRST = 2000;
const FURTHER = 18_000;
const CHURN_SECONDS = 600;

type Stages = [Growth, Growth];

export const benchOneNetwork = (): Promise<Result[]> => benchShape(ONE_NETWORK, "one-network");
export const benchManyNetworks = (): Promise<Result[]> => benchShape(MANY_NETWORKS, "many-networks");

/** Three fresh clusters grow to 20,000 interfaces: with no operator, with one, and with NAT too. */
async function benchShape(shape: Shape, name: string): Promise<Result[]> {
  console.error("A bare client...");
  const bare = await withSite(shape, false, runBare);
  console.error("The operator...");
  const plain = await withSite(shape, false, (site) => site.meter.scraping(() => runPlain(site)));
  console.error("The operator, with NAT...");
  const nat = await withSite(shape, true, (site) => site.meter.scraping(() => runWithNat(site)));

  const lines = [
    lineOf("Bare client", bare.stages),
    lineOf("Netloom", plain.stages),
    lineOf("With NAT", nat.stages),
  ];
  const panels = [{ title: "Interfaces served, by seconds", lines }, memoryPanel(nat.memory)];
  writeFileSync(packagePath(`docs/reference/${name}.svg`), drawChart(panels));

  const { neighbours, scattered } = nat.releaseSeconds;
  const slowest = (part: keyof Probe): number =>
    percentile(
      nat.probes.map((probe) => probe[part]),
      0.99,
    );
  return [
    ...convergence(bare.stages, plain.stages, nat.stages),
    ...oneMore(...nat.costs),
    single("A small tenant's interface meanwhile, p99, ms", slowest("servedMs"), 1000),
    single("Its create alone, p99, ms", slowest("createdMs")),
    single("Peak memory, MiB", Math.max(plain.meter.peakMiB, nat.meter.peakMiB), 400),
    single("Interfaces replaced a second in the churn", nat.perSecond),
    flatness(nat.memory),
    single("From a restart to new work served, s", nat.restarted.seconds, 10),
    single("Writes in a restart", nat.restarted.writes, 0),
    single(
      "Longest event loop stall, ms",
      Math.max(plain.meter.longestStallMs, nat.meter.longestStallMs),
      250,
    ),
    single("Kubernetes collects 2,000 dependents, s", bare.collectSeconds),
    single("Deleting 2,000 with no operator, against that", bare.deleteSeconds / bare.collectSeconds),
    single(
      "Deleting and releasing the newest 2,000, against that",
      neighbours.fromFirst / bare.collectSeconds,
      1,
    ),
    single("From the last of those deletions to the last release, s", neighbours.fromLast),
    single(
      "Deleting and releasing 2,000 from all over, against that",
      scattered.fromFirst / bare.collectSeconds,
      1,
    ),
    single("From the last of those deletions to the last release, s", scattered.fromLast),
  ];
}

async function settle({ estate, observer }: Site): Promise<void> {
  await estate.build();
  await observer.whenQuiet();
}

async function runBare(site: Site) {
  await site.rig.operator.daemon.stop();
  await settle(site);
  const stages: Stages = [await growBare(site, FIRST), await growBare(site, FURTHER)];
  return { stages, deleteSeconds: await deleteBare(site), collectSeconds: await collectDependents(site) };
}

async function runPlain(site: Site) {
  await settle(site);
  const stages: Stages = [await grow(site, FIRST), await grow(site, FURTHER)];
  await site.estate.reselect(() => site.observer.whenQuiet());
  await site.estate.checkCompiled();
  return { stages, meter: site.meter };
}

async function runWithNat(site: Site) {
  await buildSmallTenant(site);
  await settle(site);
  const first = await grow(site, FIRST);
  const costAtFirst = await costOfOneMore(site);
  const [further, probes] = await Promise.all([grow(site, FURTHER), probeSmallTenant(site)]);
  const stages: Stages = [first, further];
  const costs: [Cost, Cost] = [costAtFirst, await costOfOneMore(site)];
  const { memory, perSecond } = await churn(site, CHURN_SECONDS);
  const restarted = await restart(site);
  const releaseSeconds = {
    neighbours: await release(site, "neighbours"),
    scattered: await release(site, "scattered"),
  };
  await site.estate.checkCompiled();
  return { stages, costs, probes, memory, perSecond, restarted, releaseSeconds, meter: site.meter };
}

function convergence(bare: Stages, plain: Stages, nat: Stages): Result[] {
  const sizes: [string, (stages: Stages) => number][] = [
    ["2,000", ([first]) => first.seconds],
    ["20,000", ([first, further]) => first.seconds + further.seconds],
  ];
  return sizes.flatMap(([size, secondsOf]) => [
    single(`A bare client writes ${size} interfaces, s`, secondsOf(bare)),
    single(`Converging on ${size}, against that`, secondsOf(plain) / secondsOf(bare), 1.25),
    single("The same with NAT", secondsOf(nat) / secondsOf(bare), 1.8),
  ]);
}

function oneMore(small: Cost, large: Cost): Result[] {
  const parts = [
    ["latencyMs", "latency, ms"],
    ["cpuMs", "operator CPU, ms"],
    ["writes", "writes"],
  ] as const;
  return parts.flatMap(([part, label]) => [
    single(`One more interface at 2,000: ${label}`, small[part]),
    single("At 20,000, against that", large[part] / small[part], 1.5),
  ]);
}

function lineOf(name: string, [first, further]: Stages): Line {
  const times = [...first.progress, ...further.progress.map((seconds) => first.seconds + seconds)];
  return { name, points: times.map((seconds, at) => [seconds, at + 1]) };
}

function flatness(memory: readonly number[]): Result {
  const fifth = Math.floor(memory.length / 5);
  const middleOf = (from: number): number => percentile(memory.slice(from, from + fifth), 0.5);
  const growth = middleOf(4 * fifth) / middleOf(fifth);
  return single("Memory in minutes 9 and 10 of churn, against 3 and 4", growth, 1.05);
}

function memoryPanel(memory: readonly number[]): Panel {
  const lines = [{ name: "", points: [...memory.entries()] }];
  return { title: "Operator's MiB under churn, by seconds", lines };
}
