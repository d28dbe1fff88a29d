import type { LoadBalancer } from "../../api/load-balancer.ts";
import { sameData } from "../../util/json.ts";
import type { NetworkObjects } from "../desired/objects.ts";
import type { Probe } from "./probes.ts";
import { checkKey } from "./results.ts";

export interface Check extends NonNullable<LoadBalancer["spec"]["healthCheck"]> {
  balancer: string;
  backend: string;
  host: string;
}

/** Undefined says nothing about the backend. */
export type Send = (probe: Probe) => Promise<boolean | undefined>;

interface Running {
  check: Check;
  send: Send;
  /** Infinite while a probe is out. */
  dueAt: number;
  failures: number;
}

const MAX_TIMEOUT_MS = 5000;
/** Probes that are due go out together, since waking up costs more than a probe does. */
const TICK_MS = 250;

/** The checks of a Network's backends on this node. */
export function checksFor({ balancers }: NetworkObjects): Check[] {
  return balancers.flatMap(({ metadata, spec: { healthCheck }, local }) =>
    local.flatMap(({ name: backend, ip: host, isChecked }) =>
      healthCheck && isChecked ? { ...healthCheck, balancer: metadata.name, backend, host } : [],
    ),
  );
}

/** Runs the node's health checks. One pass makes a backend healthy, and `failureThreshold` failures in a row end that. */
export class HealthChecks {
  readonly #publish: (key: string, isHealthy: boolean | undefined) => void;
  readonly #byNetwork = new Map<string, Map<string, Running>>();
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS).unref();

  constructor(publish: (key: string, isHealthy: boolean | undefined) => void) {
    this.#publish = publish;
  }

  checksOf(network: string): Check[] {
    return Array.from(this.#byNetwork.get(network)?.values() ?? [], ({ check }) => check);
  }

  /** These take the place of the Network's checks. A new one starts at once. */
  run(network: string, checks: readonly Check[], send: Send): void {
    const earlier = this.#byNetwork.get(network);
    const wanted = new Map(
      checks.map((check) => {
        const key = checkKey(network, check.balancer, check.backend);
        const known = earlier?.get(key);
        return [key, known && sameData(known.check, check) ? known : { check, send, dueAt: 0, failures: 0 }];
      }),
    );
    this.#byNetwork.set(network, wanted);
    for (const key of earlier?.keys() ?? []) if (!wanted.has(key)) this.#publish(key, undefined);
    for (const [key, running] of wanted) if (running.dueAt === 0) void this.#probe(network, key, running);
  }

  forget(network: string): void {
    for (const key of this.#byNetwork.get(network)?.keys() ?? []) this.#publish(key, undefined);
    this.#byNetwork.delete(network);
  }

  stop(): void {
    clearInterval(this.#ticker);
  }

  #tick(): void {
    const now = performance.now() + TICK_MS / 2;
    for (const [network, checks] of this.#byNetwork)
      for (const [key, running] of checks) if (running.dueAt <= now) void this.#probe(network, key, running);
  }

  async #probe(network: string, key: string, running: Running): Promise<void> {
    const { host, port, path, intervalSeconds, failureThreshold } = running.check;
    const dueAt = performance.now() + intervalSeconds * 1000;
    running.dueAt = Number.POSITIVE_INFINITY;
    const timeoutMs = Math.min(intervalSeconds * 1000, MAX_TIMEOUT_MS);
    const passed = await running.send({ host, port, path, timeoutMs });
    running.dueAt = dueAt;
    if (passed === undefined || this.#byNetwork.get(network)?.get(key) !== running) return;
    running.failures = passed ? 0 : running.failures + 1;
    if (passed || running.failures >= failureThreshold) this.#publish(key, passed);
  }
}
