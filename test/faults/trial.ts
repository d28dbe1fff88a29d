import { Lease, Namespace } from "../../src/api/builtin.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { Client, objectPath } from "../../src/kube/client.ts";
import { isRace } from "../../src/kube/errors.ts";
import { loadAccess } from "../../src/kube/kubeconfig.ts";
import { Transport } from "../../src/kube/transport.ts";
import { LEADER_LEASE } from "../../src/operator/settings.ts";
import { inParallel, pause, pollUntil } from "../../src/util/async.ts";
import { Crew } from "./crew.ts";
import { History } from "./history.ts";
import { leftoversIn, unfinishedIn } from "./liveness.ts";
import { checkHistory } from "./safety.ts";
import { TENANTS } from "./workload.ts";

/** How long nothing may be written, to count as rest. Longer than a late write, or the grace period. */
const QUIET_MS = 700;
/** Longer than any drain in the workload, or than a pending status is held back. */
const STILL_MS = 2500;
const STILL_TRIES = 3;
/** Longer than the longest back-off, of the operator or of Kubernetes' garbage collector. */
const PATIENCE_MS = 75_000;

/** One run on an empty cluster, which it leaves empty. */
export class Trial {
  patienceMs = PATIENCE_MS;
  stillMs = STILL_MS;
  stillTries = STILL_TRIES;

  constructor({ cluster, history, client, crew }) {
    this.cluster = cluster;
    this.history = history;
    this.client = client;
    this.crew = crew;
  }

  /**
   * Plays the scenario, lets the operators finish, deletes everything, and says which promises were broken.
   * The scenario may return problems of its own.
   */
  static async run(cluster, scenario) {
    const access = loadAccess({ kubeconfig: cluster.kubeconfig, env: {} });
    const history = await History.follow(cluster.etcdUrl);
    const [client, crew] = [new Client(new Transport(access)), new Crew(cluster, access)];
    const trial = new Trial({ cluster, history, client, crew });
    try {
      await trial.remove(Lease, { namespace: "default", name: LEADER_LEASE });
      return await trial.judge(scenario);
    } finally {
      await crew.dismiss();
      await trial.#wipe();
      history.stop();
      await client.transport.close();
    }
  }

  async judge(scenario) {
    for (const name of TENANTS) await this.send(() => this.client.create(Namespace, { metadata: { name } }));
    const unfinished = await this.#play(scenario).catch((error) => [`the trial broke off: ${error.stack}`]);
    const changes = [...this.history.changes];
    return { problems: [...checkHistory(changes), ...unfinished, ...this.crew.bugs()], changes };
  }

  unfinished() {
    return unfinishedIn(this.history.state);
  }

  leftovers() {
    return leftoversIn(this.history.state);
  }

  async #play(scenario) {
    const found = (await scenario(this)) ?? [];
    const unfinished = found.length > 0 ? found : await this.rest();
    return unfinished.length > 0 ? unfinished : this.empty();
  }

  async perform({ action, kind, metadata, fixed, editable, position }) {
    if (action === "deleteAny") {
      const all = this.history.state.get(kind);
      return all.length > 0 ? this.remove(kind, all[position % all.length].metadata) : undefined;
    }
    if (action !== "apply") await this.remove(kind, metadata);
    if (action === "delete") return undefined;
    const { client } = this;
    return (
      (await this.send(() => client.create(kind, { metadata, spec: { ...fixed, ...editable } }))) ??
      this.send(() => client.patch(kind, metadata, { metadata: { labels: metadata.labels }, spec: editable }))
    );
  }

  remove(kind, ref) {
    return this.send(() => this.client.transport.request({ method: "DELETE", path: objectPath(kind, ref) }));
  }

  /** Waits until nothing is wrong and nothing is written. Returns what is still wrong if that never comes. */
  async rest(problemsIn = () => this.unfinished(), quietMs = QUIET_MS) {
    const deadline = performance.now() + this.patienceMs;
    await this.history.catchUp();
    for (;;) {
      const isQuiet = await this.#isQuietFor(quietMs);
      const isLate = performance.now() > deadline;
      if (!isQuiet && !isLate) continue;
      const problems = [...problemsIn(this.history.state), ...(isQuiet ? [] : ["writes do not cease"])];
      if (problems.length === 0 || isLate) return problems;
    }
  }

  /** A stricter and slower `rest`. A fresh operator works everything out anew, and must find nothing to change. */
  async restDeeply() {
    const unfinished = await this.rest();
    if (unfinished.length > 0) return unfinished;
    for (let tries = 1; !(await this.#isQuietFor(this.stillMs)); tries++)
      if (tries === this.stillTries) return ["writes do not cease"];

    const { changes } = this.history;
    const known = changes.length;
    await (await this.crew.hire()).whenIdle();
    await this.history.catchUp();
    return changes
      .slice(known)
      .map(({ revision }) => `at revision ${revision}, a fresh operator made a change`);
  }

  async #isQuietFor(ms) {
    const activity = () => `${this.history.changes.length} ${this.crew.writes}`;
    const before = activity();
    await pause(ms);
    await this.history.catchUp();
    return activity() === before;
  }

  async empty() {
    await this.deleteAll();
    return this.rest(() => this.leftovers(), 100);
  }

  /** Deletes what people wrote, and the addresses that they asked to retain. */
  async deleteAll(isMeant = () => true) {
    const isTheirs = (kind, { metadata, spec }) =>
      kind === IPAddress
        ? spec.reclaimPolicy === "Retain" || spec.transferTo
        : kind.role === "user" && !metadata.ownerReferences;
    const objects = this.#objects(isTheirs).filter(([kind]) => isMeant(kind));
    await inParallel(objects, ([kind, { metadata }]) => this.remove(kind, metadata));
  }

  #objects(isWanted = () => true) {
    return [...this.history.state].flatMap(([kind, all]) =>
      all.filter((object) => isWanted(kind, object)).map((object) => [kind, object]),
    );
  }

  async #wipe() {
    await pollUntil("the cluster to be empty", async () => {
      await this.history.catchUp();
      const left = this.#objects();
      await inParallel(left, async ([kind, { metadata }]) => {
        await this.remove(kind, metadata);
        await this.send(() => this.client.patch(kind, metadata, { metadata: { finalizers: null } }));
      });
      return left.length === 0;
    });
  }

  /** Tries until the server answers. Gives nothing if the object is missing or is there already, or its namespace is going. */
  async send(request) {
    const attempt = () =>
      request().then(
        (reply) => ({ reply }),
        (error) => {
          if ([400, 422].includes(error.code)) throw error;
          return (error.code === 404 || isRace(error)) && {};
        },
      );
    return (await pollUntil("the API server", attempt, { timeoutMs: PATIENCE_MS })).reply;
  }
}
