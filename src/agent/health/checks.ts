import type { LoadBalancer } from "../../api/load-balancer.ts";
import type { InForce } from "../../api/node-report.ts";
import { pause } from "../../util/async.ts";
import { sameData } from "../../util/json.ts";
import { routedBackends } from "../desired/balancers.ts";
import type { SharedObjects } from "../desired/objects.ts";
import type { Probes } from "./probes.ts";

export interface Check extends NonNullable<LoadBalancer["spec"]["healthCheck"]> {
  balancer: string;
  backend: string;
  host: string;
}

const MAX_TIMEOUT_MS = 5000;

const keyOfCheck = (balancer: string, backend: string): string => `${balancer}/${backend}`;

/** The checks of a Network's backends on one Node. A backend with two addresses is checked on the first. */
export function checksFor(objects: SharedObjects, node: string): Check[] {
  return objects.balancers.flatMap((balancer) => {
    const { healthCheck } = balancer.spec;
    return routedBackends(objects, balancer).flatMap(({ name, ips: [host], node: home }) =>
      healthCheck && host && home === node
        ? { ...healthCheck, balancer: balancer.metadata.name, backend: name, host }
        : [],
    );
  });
}

/** Runs health checks. One pass makes a backend healthy, and `failureThreshold` failures in a row end that. */
export class HealthChecks {
  readonly #probes: Pick<Probes, "send" | "stop">;
  readonly #onChange: () => void;
  readonly #running = new Map<string, { check: Check; stop: AbortController }>();
  readonly #healthy: Set<string>;

  /** It starts from the node's last report, so that a restart takes no backend out. */
  constructor(probes: Pick<Probes, "send" | "stop">, reported: InForce | undefined, onChange: () => void) {
    this.#probes = probes;
    this.#onChange = onChange;
    this.#healthy = new Set(
      reported?.balancers.flatMap(({ name, healthy }) => healthy.map((backend) => keyOfCheck(name, backend))),
    );
  }

  readonly isHealthy = (balancer: string, backend: string): boolean =>
    this.#healthy.has(keyOfCheck(balancer, backend));

  get checks(): Check[] {
    return [...this.#running.values()].map(({ check }) => check);
  }

  run(checks: readonly Check[]): void {
    const wanted = new Map(checks.map((check) => [keyOfCheck(check.balancer, check.backend), check]));
    for (const [key, { check, stop }] of this.#running) {
      if (sameData(wanted.get(key), check)) continue;
      stop.abort();
      this.#running.delete(key);
    }
    for (const key of this.#healthy) {
      if (!wanted.has(key)) this.#record(key, false);
    }
    for (const [key, check] of wanted) {
      if (this.#running.has(key)) continue;
      const stop = new AbortController();
      this.#running.set(key, { check, stop });
      void this.#repeat(key, check, stop.signal);
    }
    if (wanted.size === 0) this.#probes.stop();
  }

  async #repeat(
    key: string,
    { host, port, path, intervalSeconds, failureThreshold }: Check,
    signal: AbortSignal,
  ): Promise<void> {
    const intervalMs = intervalSeconds * 1000;
    let failures = 0;
    while (!signal.aborted) {
      const interval = pause(intervalMs, signal);
      const passed = await this.#probes.send({
        host,
        port,
        path,
        timeoutMs: Math.min(intervalMs, MAX_TIMEOUT_MS),
      });
      if (passed !== undefined && !signal.aborted) {
        failures = passed ? 0 : failures + 1;
        if (passed || failures >= failureThreshold) this.#record(key, passed);
      }
      await interval;
    }
  }

  #record(key: string, healthy: boolean): void {
    if (this.#healthy.has(key) === healthy) return;
    if (healthy) this.#healthy.add(key);
    else this.#healthy.delete(key);
    this.#onChange();
  }
}
