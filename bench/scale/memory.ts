import { type Result, single } from "../results.ts";
import { requireFreeMemory } from "../usage.ts";
import { HUGE_NETWORK } from "./estate.ts";
import { grow } from "./growth.ts";
import { restart } from "./settled.ts";
import { type Site, withSite } from "./site.ts";

const INTERFACES = 100_000;
const STEP = 10_000;

export const benchMemory = (): Promise<Result[]> =>
  withSite(HUGE_NETWORK, true, (site) => site.meter.scraping(() => measure(site)));

async function measure(site: Site): Promise<Result[]> {
  const { estate, observer, meter } = site;
  await estate.build();
  await observer.whenQuiet();
  let seconds = 0;
  while (estate.interfaces.size < INTERFACES) {
    requireFreeMemory();
    seconds += (await grow(site, STEP)).seconds;
    console.error(`${estate.interfaces.size} interfaces, ${Math.round(meter.residentMiB)} MiB`);
  }
  await estate.checkCompiled();
  const restarted = await restart(site);
  return [
    single("Converging on 100,000 interfaces with NAT, s", seconds),
    single("Peak memory, with two restarts, MiB", meter.peakMiB, 768),
    single("From a restart to new work served, s", restarted.seconds),
    single("Writes in a restart", restarted.writes, 0),
    single("Longest event loop stall, ms", meter.longestStallMs),
  ];
}
