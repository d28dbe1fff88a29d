import { KINDS } from "../../src/api/kinds.ts";
import { connect } from "../../src/controller/connect.ts";
import { Manager } from "../../src/controller/manager.ts";
import { Metrics } from "../../src/controller/metrics.ts";
import { allControllers, selectControllers } from "../../src/operator/controllers.ts";
import { exportInventory } from "../../src/operator/monitoring/inventory.ts";
import { DEFAULT_SETTINGS } from "../../src/operator/settings.ts";
import { createLogger } from "../../src/util/log.ts";

/** The real controllers, run in this process so that tests can see when they are idle. */
export class TestOperator {
  logs = [];
  stopped = false;
  /** Each write that it has sent, Lease renewals and access reviews aside. */
  written = [];
  #abort = new AbortController();

  constructor({ access, client, namespace, proxy, only = ["*"], controllers, election, ...settings }) {
    const write = (line) => {
      this.logs.push(JSON.parse(line));
      if (process.env.NETLOOM_TEST_LOG) process.stderr.write(line);
    };
    this.proxy = proxy;
    // Tests of the kernel bring controllers of their own, which keep no ledger and may fail on purpose.
    this.isReal = !controllers;
    this.isComplete = !controllers && only.join() === "*";
    const metrics = new Metrics();
    this.manager = new Manager({
      client: client ?? connect(proxy?.access ?? access, {}, metrics),
      metrics,
      log: createLogger({ level: "debug", encoding: "json", write }),
      controllers:
        controllers ?? selectControllers(allControllers({ ...DEFAULT_SETTINGS, ...settings }), only),
      election,
      namespace,
    });
    exportInventory(this.manager);
    const { transport } = this.manager.runtime.client;
    const request = transport.request.bind(transport);
    transport.request = (sent) => {
      if (sent.method !== "GET" && !/\/leases|accessreviews/.test(sent.path))
        this.written.push(`${sent.method} ${sent.path}`);
      return request(sent);
    };
    this.finished = this.manager.run(this.#abort.signal).finally(() => (this.stopped = true));
    this.finished.catch(() => undefined);
  }

  async stop() {
    this.#abort.abort();
    await this.finished.catch(() => undefined);
  }

  async metric(name, labels = {}) {
    await this.manager.runtime.metrics.render();
    const { values } = await this.manager.runtime.metrics.registry.getSingleMetric(name).get();
    const matching = values.filter((sample) =>
      Object.entries(labels).every(([key, value]) => sample.labels[key] === value),
    );
    return matching.reduce((sum, { value }) => sum + value, 0);
  }

  async writes() {
    return this.written.length;
  }

  /** Netloom's objects as its cache has them. */
  cached() {
    const { kinds, runtime } = this.manager;
    const watched = KINDS.filter((kind) => kinds.includes(kind) && runtime.cache.store(kind).isSynced);
    return new Map(watched.map((kind) => [kind, [...runtime.cache.store(kind).items.values()]]));
  }

  /** Whether it has seen exactly these objects of the kinds that it watches. */
  hasSeen(snapshot) {
    const versions = (list) =>
      list
        .map(({ metadata }) => metadata.resourceVersion)
        .sort()
        .join();
    return [...this.cached()].every(([kind, objects]) => versions(objects) === versions(snapshot.get(kind)));
  }
}
