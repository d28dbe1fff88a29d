import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import type { ServedFunction } from "../../../api/function.ts";
import type { ConfigMap } from "../../../api/gateway-parts.ts";
import type { Package } from "../../../api/package.ts";
import { MAX_FUNCTIONS } from "../../../api/runtime.ts";
import type { Context } from "../../../controller/context.ts";
import { Manager } from "../../../controller/manager.ts";
import type { Metrics } from "../../../controller/metrics.ts";
import { task, taskFor } from "../../../controller/task.ts";
import type { Client } from "../../../kube/client.ts";
import { ALL } from "../../../kube/collection.ts";
import { view } from "../../../kube/view.ts";
import { getOrCreate } from "../../../util/collections.ts";
import type { Logger } from "../../../util/log.ts";
import type { Environment } from "../../../util/programs.ts";
import { type Dependencies, FunctionDeployment } from "./deployment.ts";
import { type Identity, kindsFor, type RuntimeKinds, type RuntimeObjects, readObjects } from "./objects.ts";
import { Packages } from "./packages.ts";
import { proposer } from "./pins.ts";
import { ownReport, reportTask } from "./report.ts";

const COMPILES_AT_ONCE = 4;

export interface ReplicaOptions extends Identity {
  dir: string;
  env: Environment;
  log: Logger;
}

/** What each Function's process depends on, by the Function's UID. */
const functionInputs = view<{ uid: string; digest: string }>("inputs of Functions");

/** Keeps one Pod's Packages and Functions as the API server has them, and reports how they stand. */
export class Replica {
  /** It has once had all that the others have. From then on it serves what it has, whatever happens. */
  isReady = false;
  readonly #manager: Manager;
  readonly #options: ReplicaOptions;
  readonly #kinds: RuntimeKinds;
  readonly #packages: Packages;
  readonly #around: Omit<Dependencies, "log">;
  /** By UID, and by name. */
  readonly #deployments = new Map<string, FunctionDeployment>();
  #named = new Map<string, FunctionDeployment>();
  readonly #finished = new AbortController();
  #wake?: () => void;

  constructor(client: Client, metrics: Metrics, options: ReplicaOptions) {
    const { dir, env, podUid } = options;
    const kinds = kindsFor(options);
    const controllers = [
      task({
        name: "replica",
        reads: [kinds.Function, kinds.Package, kinds.Part],
        run: (ctx) => this.#apply(ctx),
      }),
      taskFor(functionInputs, {
        name: "replica-function",
        // A request may be waiting for any of them. Only the compiler takes turns.
        workers: MAX_FUNCTIONS,
        run: ({ uid }, ctx) => this.#deployments.get(uid)?.reconcile(ctx.lifetime()),
      }),
      reportTask(kinds, podUid),
    ];
    this.#manager = new Manager({ ...options, client, metrics, controllers, skipPreflight: true });
    this.#options = options;
    this.#kinds = kinds;

    const onChange = (): void => this.#wake?.();
    const packagesDir = emptied(join(dir, "packages"));
    const inTurn = pLimit(COMPILES_AT_ONCE);
    this.#around = { dir: emptied(join(dir, "work")), packagesDir, env, inTurn, onChange };
    const propose = proposer(this.#manager.runtime, kinds);
    this.#packages = new Packages({
      dir: packagesDir,
      env,
      signal: this.#finished.signal,
      propose,
      onChange,
    });
  }

  find(name: string): FunctionDeployment | undefined {
    return this.#named.get(name);
  }

  /** Resolves once it has been stopped, and its processes told to end. */
  async run(): Promise<void> {
    await this.#manager.run(this.#finished.signal);
    for (const deployment of this.#deployments.values()) deployment.stop();
  }

  stop(): void {
    this.#finished.abort();
  }

  /** Without its settings it goes on with what it has. */
  async #apply(ctx: Context<ServedFunction | Package | ConfigMap, never>): Promise<void> {
    this.#wake = ctx.lifetime().wake;
    const objects = readObjects(ctx, this.#kinds, this.#options.podUid);
    if (objects) {
      this.#packages.advance(objects);
      this.#assign(objects);
    }
    const all = [...this.#deployments];
    ctx.publish(
      functionInputs,
      all.map(([uid, { inputsDigest }]) => [uid, { uid, digest: inputsDigest }]),
    );
    const standings = all.map(([uid, { standing }]) => [uid, standing] as const);
    ctx.publish(ownReport, [[ALL, Object.fromEntries([...this.#packages.standings, ...standings])]]);

    if (!objects || !all.every(([, { isSettled }]) => isSettled)) return;
    this.isReady ||= this.#packages.isComplete(objects) && !this.#lacksWhatOthersServe(objects);
    await this.#packages.sweep();
  }

  /** Gives each Function a deployment with its inputs, and stops the others. */
  #assign({ functions, settings }: RuntimeObjects): void {
    const packages = this.#packages.folders;
    this.#named = new Map(
      functions.map(({ served: { metadata, spec }, lastGood }) => {
        const inputs = { ...settings, spec, lastGood, packages };
        const deployment = getOrCreate(this.#deployments, metadata.uid, () => {
          const log = this.#options.log.child({ function: metadata.name });
          return new FunctionDeployment(inputs, { ...this.#around, log });
        });
        deployment.inputs = inputs;
        return [metadata.name, deployment];
      }),
    );
    const wanted = new Set(this.#named.values());
    for (const [uid, deployment] of this.#deployments) {
      if (wanted.has(deployment)) continue;
      this.#deployments.delete(uid);
      deployment.stop();
    }
  }

  /** Code that does not compile is the same everywhere, but a start may fail only here. */
  #lacksWhatOthersServe({ othersReports }: RuntimeObjects): boolean {
    return [...this.#deployments].some(
      ([uid, { standing, isRetrying }]) =>
        !standing.has && isRetrying && othersReports.some((report) => report[uid]?.has),
    );
  }
}

/** A container that starts again finds what the last one left. */
function emptied(dir: string): string {
  rmSync(dir, { recursive: true, force: true });
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  return dir;
}
