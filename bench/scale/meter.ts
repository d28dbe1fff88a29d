import { pause } from "../../src/util/async.ts";
import { type Rig, sumOf } from "../rig.ts";
import { cpuMs, memoryMiB } from "../usage.ts";

const SCRAPE_EVERY_MS = 15_000;

/** What the operator's process costs. The worst figures carry over from one process to the next. */
export class Meter {
  peakMiB = 0;
  longestStallMs = 0;
  readonly #rig: Rig;

  constructor(rig: Rig) {
    this.#rig = rig;
  }

  get residentMiB(): number {
    return memoryMiB(this.#pids, "VmRSS");
  }

  get cpuMs(): number {
    return cpuMs(this.#pids);
  }

  /** Each scrape tells of the longest stall since the last, so all of them must go through here. */
  async scrape(): Promise<{ writes: number; busy: number }> {
    const metrics = await (await fetch(this.#rig.operator.metricsUrl)).text();
    const sum = (pattern: RegExp): number => sumOf(metrics, (line) => pattern.test(line));
    this.longestStallMs = Math.max(this.longestStallMs, 1000 * sum(/^nodejs_eventloop_lag_max_seconds /));
    this.peakMiB = Math.max(this.peakMiB, memoryMiB(this.#pids, "VmHWM"));
    return {
      writes: sum(/^rest_client_requests_total(?!.*method="GET")/),
      busy: sum(/^(workqueue_depth|controller_runtime_active_workers)\{/),
    };
  }

  /** Scrapes as Prometheus would, while `use` runs. */
  async scraping<R>(use: () => Promise<R>): Promise<R> {
    const stop = new AbortController();
    const scrapes = async (): Promise<void> => {
      while (!stop.signal.aborted) {
        await pause(SCRAPE_EVERY_MS, stop.signal);
        // The operator may be restarting.
        await this.scrape().catch(() => undefined);
      }
    };
    const [result] = await Promise.all([use().finally(() => stop.abort()), scrapes()]);
    await this.scrape();
    return result;
  }

  get #pids(): number[] {
    return [this.#rig.operator.daemon.pid ?? 0];
  }
}
