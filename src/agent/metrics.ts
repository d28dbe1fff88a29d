import type { Counter, Gauge, Histogram } from "prom-client";
import { parseKey } from "../api/object.ts";
import type { Metrics } from "../controller/metrics.ts";
import { isRace } from "../kube/errors.ts";
import { groupBy } from "../util/collections.ts";
import { attempt } from "../util/errors.ts";
import { inSlices } from "../util/turns.ts";
import type { HealthChecks } from "./health/checks.ts";
import { failedInserts } from "./linux/conntrack.ts";
import { NETLINK } from "./linux/netlink.ts";
import type { Netns } from "./linux/netns.ts";
import { counters } from "./linux/nftables.ts";
import type { NetworkRouter } from "./network-router.ts";
import { DENIED } from "./nft/policy.ts";
import { SPOOFED } from "./nft/router.ts";
import type { Routers } from "./routers.ts";

const SYNC_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const NETWORK = ["namespace", "network"];

/** The data plane's metrics. None has a series for each interface. */
export class AgentMetrics {
  readonly #time: Histogram;
  readonly #errors: Counter;
  readonly #repairs: Counter;
  readonly #denied: Counter;
  readonly #spoofed: Counter;
  readonly #exhausted: Counter;
  readonly #backends: Gauge;

  constructor(metrics: Metrics, routers: Routers, health: HealthChecks) {
    this.#time = metrics.histogram(
      "netloom_agent_sync_duration_seconds",
      "Time to program a Network.",
      [],
      SYNC_BUCKETS,
    );
    this.#errors = metrics.counter("netloom_agent_sync_errors_total", "Syncs that failed.", []);
    this.#repairs = metrics.counter(
      "netloom_agent_repairs_total",
      "Routers repaired after something else changed them.",
      [],
    );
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
    metrics.onScrape(() => this.#sample(routers.all, health));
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

  repaired(): void {
    this.#repairs.inc();
  }

  async #sample(networks: readonly NetworkRouter[], health: HealthChecks): Promise<void> {
    const counts = new Map<NetworkRouter, Map<string, number>>();
    await inSlices(networks, (network) => {
      // A router that is just being made or removed has nothing to tell.
      const found = attempt(() => countersIn(network.netns));
      if (found) counts.set(network, found);
    });

    for (const metric of [this.#denied, this.#spoofed, this.#exhausted, this.#backends]) metric.reset();
    for (const [{ status }, count] of counts) {
      const { namespace = "", name: network } = parseKey(status.network);
      const labels = { namespace, network };
      for (const [direction, name] of Object.entries(DENIED))
        this.#denied.inc({ ...labels, direction: direction.toLowerCase() }, count.get(name) ?? 0);
      this.#spoofed.inc(labels, count.get(SPOOFED) ?? 0);
      this.#exhausted.inc(labels, count.get(NOT_INSERTED) ?? 0);
      for (const [balancer, checks] of groupBy(health.checksOf(status.network), (check) => check.balancer)) {
        const healthy =
          status.synced?.inForce.balancers.find(({ name }) => name === balancer)?.healthy.length ?? 0;
        this.#backends.set({ ...labels, load_balancer: balancer, state: "healthy" }, healthy);
        this.#backends.set(
          { ...labels, load_balancer: balancer, state: "unhealthy" },
          Math.max(checks.length - healthy, 0),
        );
      }
    }
  }
}

/** With no free port, NAT picks one that is in use, and the flow then cannot be tracked. */
const NOT_INSERTED = "insert_failed";

function countersIn(netns: Netns): Map<string, number> {
  const socket = netns.socket(NETLINK.NETFILTER);
  try {
    return counters(socket).set(NOT_INSERTED, failedInserts(socket));
  } finally {
    socket.close();
  }
}
