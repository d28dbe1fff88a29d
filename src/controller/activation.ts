import { hasFinalizer } from "../api/object.ts";
import { kindsOf } from "../kube/cache.ts";
import type { Controller, Running } from "./controller.ts";
import type { Runtime } from "./runtime.ts";

/** Takes one controller from off to running: it waits until that is enabled, its cache is full, and the process leads. */
export class Activation {
  readonly #controller: Controller;
  readonly #runtime: Runtime;
  readonly runner: Running;
  #state: "off" | "syncing" | "synced" = "off";
  #isLeading = false;

  constructor(controller: Controller, runtime: Runtime) {
    this.#controller = controller;
    this.#runtime = runtime;
    this.runner = controller.prepare(runtime);
  }

  get idle(): boolean {
    return this.#state !== "syncing" && this.runner.idle;
  }

  /** Resolves once its cache is full, or it has turned out to be off for now. */
  watch(): Promise<void> {
    return new Promise((resolve) => void this.#watch(resolve).then(resolve));
  }

  start(): void {
    this.#isLeading = true;
    if (this.#state === "synced") this.runner.start();
  }

  stop(): void {
    this.#isLeading = false;
    this.runner.stop();
  }

  async #watch(onOff: () => void): Promise<void> {
    const { group, enabledWhen, finalizer } = this.#controller;
    const { cache, watches } = this.#runtime;
    if (group?.crds) await watches.discovery.whenServed(group.crds, onOff);
    if (enabledWhen) {
      await watches.sync(kindsOf([enabledWhen, finalizer?.kind ?? enabledWhen]));
      const awaited = cache.collection(enabledWhen);
      awaited.refresh();
      // An object that has its finalizer enables it too, or that could never go.
      const isHeld =
        finalizer &&
        [...cache.store(finalizer.kind).items.values()].some((one) => hasFinalizer(one, finalizer.name));
      if (!isHeld && awaited.items.size === 0) {
        onOff();
        await awaited.whenChanged();
      }
    }
    this.#state = "syncing";
    // It may not run before every list is in, or it would give away what it has not seen yet.
    await watches.sync(this.#controller.watches);
    this.#state = "synced";
    if (this.#isLeading) this.runner.start();
  }
}
