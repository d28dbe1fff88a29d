import type { Counter, Gauge, Histogram } from "prom-client";
import { z } from "zod";
import { parseKey } from "../api/object.ts";
import type { Metrics } from "../controller/metrics.ts";
import { isRace } from "../kube/errors.ts";
import { inParallel } from "../util/async.ts";
import type { NetworkRouter } from "./network-router.ts";
import { DENIED } from "./nft/policy.ts";
import { SPOOFED } from "./nft/router.ts";
import type { Routers } from "./routers.ts";
import type { Netns } from "./system/netns.ts";

const SYNC_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const NETWORK = ["namespace", "network"];

const counterListing = z.object({
  nftables: z.array(z.object({ counter: z.object({ name: z.string(), packets: z.number() }).optional() })),
});

/** The data plane's metrics. None has a series for each interface. */
export class AgentMetrics {
  readonly #time: Histogram;
  readonly #errors: Counter;
  readonly #denied: Counter;
  readonly #spoofed: Counter;
  readonly #exhausted: Counter;
  readonly #backends: Gauge;

  constructor(metrics: Metrics, routers: Routers) {
    this.#time = metrics.histogram(
      "netloom_agent_sync_duration_seconds",
      "Time to program a Network.",
      [],
      SYNC_BUCKETS,
    );
    this.#errors = metrics.counter("netloom_agent_sync_errors_total", "Syncs that failed.", []);
    this.#denied = metrics.counter("netloom_agent_policy_drops_total", "Packets that policy dropped.", [
      ...NETWORK,
      "direction",
    ]);
    this.#spoofed = metrics.counter(
      "netloom_agent_spoofed_drops_total",
      "Packets with a source that is not their sender's.",
      NETWORK,
    );
    this.#exhausted = metrics.counter(
      "netloom_agent_nat_exhausted_total",
      "Packets of new flows that found no free port.",
      NETWORK,
    );
    this.#backends = metrics.gauge("netloom_agent_backends", "Checked backends on this node.", [
      ...NETWORK,
      "load_balancer",
      "state",
    ]);
    metrics.onScrape(() => this.#sample(routers.all));
  }

  async timeSync(sync: () => Promise<void>): Promise<void> {
    const stop = this.#time.startTimer();
    try {
      await sync();
      stop();
    } catch (error) {
      if (!isRace(error)) this.syncFailed();
      throw error;
    }
  }

  syncFailed(): void {
    this.#errors.inc();
  }

  async #sample(networks: readonly NetworkRouter[]): Promise<void> {
    const counts = new Map<NetworkRouter, Map<string, number>>();
    // A router that is just being made or removed has nothing to tell.
    await inParallel(
      networks,
      async (network) => counts.set(network, await countersIn(network.netns)),
      2,
    ).catch(() => undefined);

    for (const metric of [this.#denied, this.#spoofed, this.#exhausted, this.#backends]) metric.reset();
    for (const [{ status, health }, count] of counts) {
      const { namespace = "", name: network } = parseKey(status.network);
      const labels = { namespace, network };
      for (const [direction, name] of Object.entries(DENIED))
        this.#denied.inc({ ...labels, direction: direction.toLowerCase() }, count.get(name) ?? 0);
      this.#spoofed.inc(labels, count.get(SPOOFED) ?? 0);
      this.#exhausted.inc(labels, count.get(NOT_INSERTED) ?? 0);
      for (const { balancer, backend } of health.checks) {
        const isHealthy = health.isHealthy(balancer, backend);
        this.#backends.inc({ ...labels, load_balancer: balancer, state: "healthy" }, isHealthy ? 1 : 0);
        this.#backends.inc({ ...labels, load_balancer: balancer, state: "unhealthy" }, isHealthy ? 0 : 1);
      }
    }
  }
}

/** With no free port, NAT picks one that is in use, and the flow then cannot be tracked. */
const NOT_INSERTED = "insert_failed";

async function countersIn(netns: Netns): Promise<Map<string, number>> {
  const { nftables } = counterListing.parse(
    JSON.parse(await netns.run("nft", ["--json", "list", "counters"])),
  );
  const perCpu = [...(await netns.run("conntrack", ["--stats"])).matchAll(/insert_failed=(\d+)/g)];
  return new Map([
    ...nftables.flatMap(({ counter }) => (counter ? [[counter.name, counter.packets] as const] : [])),
    [NOT_INSERTED, perCpu.reduce((sum, [, count]) => sum + Number(count), 0)],
  ]);
}
