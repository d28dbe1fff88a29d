import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Namespace } from "../src/api/builtin.ts";
import { IPPool } from "../src/api/ip-pool.ts";
import type { Kind } from "../src/api/object.ts";
import { Client, listPath } from "../src/kube/client.ts";
import { loadAccess } from "../src/kube/kubeconfig.ts";
import { Transport } from "../src/kube/transport.ts";
import { Cluster, type ClusterOptions } from "../src/lab/cluster.ts";
import { type LaunchedOperator, launchOperator } from "../src/lab/operator.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../src/lab/programs.ts";
import { pause, pollUntil } from "../src/util/async.ts";

/** Requests in flight, for Netloom and its peers alike. */
export const CONCURRENCY = 32;

const QUIET_MS = 2400;

export const names = (count: number): string[] => Array.from({ length: count }, (_, at) => `object-${at}`);

/** A private cluster with the built operator, and a client to load it. */
export class Rig {
  readonly cluster: Cluster;
  readonly client: Client;
  operator: LaunchedOperator;
  #namespaces = 0;

  constructor(cluster: Cluster, operator: LaunchedOperator) {
    this.cluster = cluster;
    this.operator = operator;
    this.client = new Client(new Transport(loadAccess({ kubeconfig: cluster.kubeconfig, env: {} })));
  }

  async newNamespace(): Promise<string> {
    const name = `bench-${++this.#namespaces}`;
    await this.client.create(Namespace, { metadata: { name } });
    return name;
  }

  async addPool(prefixes = ["203.0.113.0/24"]): Promise<void> {
    await this.client.create(IPPool, { metadata: { name: "public" }, spec: { prefixes, autoAssign: true } });
  }

  async removeAll(kind: Kind, namespace?: string): Promise<void> {
    await this.client.transport.request({
      method: "DELETE",
      path: listPath(kind, namespace),
      timeoutMs: 600_000,
    });
    await pollUntil(
      `${kind.plural} to go`,
      async () => (await this.client.list(kind, { namespace })).items.length === 0,
    );
  }

  /**
   * Calls back with the JSON text of each change to a kind while `use` runs.
   * It is left unparsed, since the observer shares its cores with what it measures.
   */
  async watching<R>(
    kind: Kind,
    namespace: string | undefined,
    onLine: (line: string) => void,
    use: () => Promise<R>,
  ): Promise<R> {
    let { resourceVersion } = await this.client.list(kind, { namespace: "default" });
    const { transport } = this.client;
    const stop = new AbortController();
    const follow = async (): Promise<never> => {
      // The API server drops a watcher that falls behind in a burst.
      for (;;) {
        const query = { watch: "true", resourceVersion };
        const request = { path: listPath(kind, namespace), query, signal: stop.signal, timeoutMs: 0 };
        for await (const lines of transport.lines({ method: "GET", ...request })) {
          if (lines.some((line) => line.startsWith('{"type":"ERROR"'))) throw new Error(lines.join());
          lines.forEach(onLine);
          resourceVersion = /"resourceVersion":"(\d+)"/.exec(lines.at(-1) ?? "")?.[1] ?? resourceVersion;
        }
      }
    };
    return Promise.race([follow(), use()]).finally(() => stop.abort());
  }

  /** Calls `start`, and times when the first and the last object reach the state in which their JSON has `marker`. */
  async timeUntilAll(
    kind: Kind,
    namespace: string,
    count: number,
    marker: string,
    start: () => Promise<unknown>,
  ): Promise<{ startedAt: number; firstAt: number; lastAt: number }> {
    const done = new Set<string | undefined>();
    const times = { startedAt: 0, firstAt: 0, lastAt: 0 };
    const onLine = (line: string): void => {
      if (!line.includes(marker)) return;
      times.firstAt ||= performance.now();
      if (done.add(/"name":"(object-\d+)"/.exec(line)?.[1]).size === count)
        times.lastAt ||= performance.now();
    };
    return this.watching(kind, namespace, onLine, async () => {
      times.startedAt = performance.now();
      await start();
      await pollUntil(`${count} ${kind.plural}`, async () => times.lastAt, { timeoutMs: 600_000 });
      return times;
    });
  }

  /** The operator's requests other than reads so far, by its own count. Failed ones and Events are included. */
  async operatorWrites(): Promise<number> {
    const metrics = await (await fetch(this.operator.metricsUrl)).text();
    return sumOf(
      metrics,
      (line) => line.startsWith("rest_client_requests_total") && !line.includes('method="GET"'),
    );
  }

  /** Writes to Netloom's objects and to Events so far, by the API server's own count. */
  async serverWrites(): Promise<number> {
    const isWrite = (line: string): boolean =>
      /^apiserver_request_total.*group="(netloom.dev|events.k8s.io)"/.test(line) &&
      !/verb="(GET|LIST|WATCH)"/.test(line);
    const metrics = await this.client.transport.request({ method: "GET", path: "/metrics" });
    const writes = sumOf(String(metrics), isWrite);
    if (writes === 0) throw new Error("the API server's request metrics were not found");
    return writes;
  }

  /** Waits until the operator has written nothing for longer than it holds a status back. */
  async quiet(): Promise<void> {
    let [writes, since] = [Number.NaN, 0];
    while (Number.isNaN(writes) || performance.now() - since < QUIET_MS) {
      const now = await this.operatorWrites();
      if (now !== writes) [writes, since] = [now, performance.now()];
      await pause(QUIET_MS / 3);
    }
  }
}

export function sumOf(metrics: string, isWanted: (line: string) => boolean): number {
  const values = metrics
    .split("\n")
    .filter(isWanted)
    .map((line) => Number(line.slice(line.lastIndexOf(" "))));
  return values.reduce((sum, value) => sum + value, 0);
}

export async function withRig<R>(
  use: (rig: Rig) => Promise<R>,
  more: Pick<ClusterOptions, "controllers" | "crds"> = {},
): Promise<R> {
  const dir = mkdtempSync(join(tmpdir(), "netloom-bench-"));
  const cluster = new Cluster({
    untuned: true,
    dir,
    ...more,
    programs: await ensurePrograms(CLUSTER_TOOLS, process.env),
  });
  try {
    await cluster.start();
    const rig = new Rig(cluster, await launchOperator(cluster));
    await rig.operator.ready();
    return await use(rig).finally(() => rig.client.transport.close());
  } finally {
    await cluster.stop();
    rmSync(dir, { recursive: true, force: true });
  }
}
