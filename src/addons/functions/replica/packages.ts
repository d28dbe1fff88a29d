import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Package } from "../../../api/package.ts";
import { backoffMs } from "../../../util/async.ts";
import { getOrCreate } from "../../../util/collections.ts";
import { messageOf } from "../../../util/errors.ts";
import type { Environment } from "../../../util/programs.ts";
import { type Fault, type Pin, pinId, requestOf, type Settings, type Standing } from "../wire.ts";
import { install, type Order } from "./npm.ts";
import type { RuntimeObjects } from "./objects.ts";
import type { Propose } from "./pins.ts";
import { faultOf } from "./report.ts";

/** Each takes a Node.js process. */
const AT_ONCE = 2;
const [FIRST_RETRY_MS, MAX_RETRY_MS] = [2000, 120_000];

interface Holding {
  name: string;
  installed?: { dir: string; pin: Pin };
  fault?: Fault;
  /** For each pin or request that has failed: how often, and when to try again. */
  failed: Map<string, { failures: number; retryAt: number }>;
  isBusy?: boolean;
}

export interface PackagesOptions {
  dir: string;
  env: Environment;
  signal: AbortSignal;
  propose: Propose;
  onChange: () => void;
}

/** The Packages of one replica. Each is installed apart, two at a time, so one that fails holds up no other. */
export class Packages {
  readonly #options: PackagesOptions;
  readonly #held = new Map<string, Holding>();
  readonly #spent: string[] = [];
  #serial = 0;
  #running = 0;

  constructor(options: PackagesOptions) {
    this.#options = options;
  }

  /** The folder of each package that can be imported, by its name. */
  get folders(): Map<string, string> {
    return new Map(
      [...this.#held.values()].flatMap(({ name, installed }) =>
        installed ? [[name, join(installed.dir, "node_modules", name)]] : [],
      ),
    );
  }

  get standings(): [string, Standing][] {
    return [...this.#held].map(([uid, { installed, fault }]) => [
      uid,
      { has: installed && pinId(installed.pin), fault },
    ]);
  }

  /** It has what the other replicas have. */
  isComplete({ packages }: RuntimeObjects): boolean {
    return packages.every(
      ({ wanted, pin }) => !pin || pin.lock === this.#held.get(wanted.metadata.uid)?.installed?.pin.lock,
    );
  }

  /** Starts what is due, and returns at once. */
  advance({ packages, settings }: RuntimeObjects): void {
    for (const [uid, { installed }] of this.#held) {
      if (packages.some(({ wanted }) => wanted.metadata.uid === uid)) continue;
      this.#held.delete(uid);
      if (installed) this.#spent.push(installed.dir);
    }
    for (const { wanted, pin } of packages) {
      const fresh = (): Holding => ({ name: wanted.spec.name, failed: new Map() });
      this.#advanceOne(wanted, pin, getOrCreate(this.#held, wanted.metadata.uid, fresh), settings);
    }
  }

  /** Call it only while nothing is being compiled. */
  async sweep(): Promise<void> {
    for (const dir of this.#spent.splice(0)) await rm(dir, { recursive: true, force: true });
  }

  #advanceOne(wanted: Package, pin: Pin | undefined, held: Holding, settings: Settings): void {
    const request = requestOf(wanted, settings.registry);
    // The pinned version comes first, even an earlier one: it serves while a new one cannot be had.
    const goals: { id: string; pinned?: Pin }[] = [
      ...(pin && pin.lock !== held.installed?.pin.lock ? [{ id: pinId(pin), pinned: pin }] : []),
      ...(pin?.request === request ? [] : [{ id: request }]),
    ];
    for (const id of held.failed.keys()) if (!goals.some((one) => one.id === id)) held.failed.delete(id);
    if (held.failed.size === 0) held.fault = undefined;
    const goal = goals.find(({ id }) => Date.now() >= (held.failed.get(id)?.retryAt ?? 0));
    if (!goal || held.isBusy || this.#running >= AT_ONCE) return;

    held.isBusy = true;
    this.#running++;
    void this.#fetch(wanted, held, { ...wanted.spec, ...goal.pinned, ...settings }, { request, pin })
      .catch((error: unknown) => {
        const failures = (held.failed.get(goal.id)?.failures ?? 0) + 1;
        const waitMs = backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS);
        held.failed.set(goal.id, { failures, retryAt: Date.now() + waitMs });
        held.fault = faultOf(request, "InstallFailed", messageOf(error));
        setTimeout(this.#options.onChange, waitMs + 10).unref();
      })
      .finally(() => {
        held.isBusy = false;
        this.#running--;
        this.#options.onChange();
      });
  }

  /** What it has resolved itself is used only once it is the pin. */
  async #fetch(
    wanted: Package,
    held: Holding,
    order: Order,
    { request, pin }: { request: string; pin?: Pin },
  ): Promise<void> {
    const { env, signal, propose } = this.#options;
    // The pin was lost, and what has been serving is still right.
    if (!pin && held.installed?.pin.request === request) {
      await propose(wanted, held.installed.pin, pin);
      return;
    }

    const dir = join(this.#options.dir, String(++this.#serial));
    let spent: string | undefined = dir;
    try {
      const found = await install(dir, order, env, signal);
      const agreed = order.lock ? pin : await propose(wanted, { ...found, request }, pin);
      if (agreed?.lock !== found.lock || this.#held.get(wanted.metadata.uid) !== held) return;
      spent = held.installed?.dir;
      held.installed = { dir, pin: agreed };
    } finally {
      if (spent) this.#spent.push(spent);
    }
  }
}
