import type { Kind, KubeObject, Scope } from "../api/object.ts";
import { backoffMs, pause } from "../util/async.ts";
import { messageOf } from "../util/errors.ts";
import type { Logger } from "../util/log.ts";
import type { Client, WatchEvent } from "./client.ts";
import { ApiError } from "./errors.ts";

type State = { next: "list" } | { next: "watch"; resourceVersion: string };

/** What a watcher keeps current. */
export interface Mirror<T extends KubeObject> {
  readonly kind: Kind<T>;
  /** Starts afresh, and gives the version to watch from. */
  load(client: Client, scope?: Scope): Promise<string>;
  apply(event: WatchEvent<T>): void;
}

export interface WatcherOptions {
  scope?: Scope;
  /** Watches are short, because their end is the only proof that a quiet socket is alive. */
  timeoutSeconds?: number;
  /** After each list and each watch: nothing if it went well, else the error. */
  onStep?: (error?: unknown) => void;
}

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 5000;
const HEALTHY_AFTER_MS = 1000;

/** Keeps a store equal to the server: a paged list, then watches from there, and a list again if that fails. */
export class Watcher<T extends KubeObject> {
  readonly #client: Client;
  readonly #store: Mirror<T>;
  readonly #log: Logger;
  readonly #options: WatcherOptions;
  #state: State = { next: "list" };
  #failures = 0;

  constructor(client: Client, store: Mirror<T>, log: Logger, options: WatcherOptions = {}) {
    this.#client = client;
    this.#store = store;
    this.#log = log.child({ kind: store.kind.name });
    this.#options = options;
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#step(signal);
        this.#options.onStep?.();
      } catch (error) {
        if (signal.aborted) return;
        this.#recover(error);
        this.#options.onStep?.(error);
        await pause(backoffMs(this.#failures, FIRST_RETRY_MS, MAX_RETRY_MS), signal);
      }
    }
  }

  async #step(signal: AbortSignal): Promise<void> {
    const { kind } = this.#store;
    const { scope, timeoutSeconds = 20 + Math.floor(Math.random() * 10) } = this.#options;
    if (this.#state.next === "list") {
      this.#state = { next: "watch", resourceVersion: await this.#store.load(this.#client, scope) };
      return;
    }

    const startedAt = performance.now();
    const { resourceVersion } = this.#state;
    await this.#client.watch(kind, { ...scope, resourceVersion, timeoutSeconds, signal }, (event) => {
      this.#store.apply(event);
      this.#state = { next: "watch", resourceVersion: event.object.metadata.resourceVersion };
      this.#failures = 0;
    });
    const madeProgress = this.#state.resourceVersion !== resourceVersion;
    if (!madeProgress && performance.now() - startedAt < HEALTHY_AFTER_MS)
      throw new Error("the watch ended at once");
    this.#failures = 0;
  }

  #recover(error: unknown): void {
    this.#failures++;
    const lostPlace =
      error instanceof ApiError && (error.code === 410 || error.hasCause("ResourceVersionTooLarge"));
    // An event that cannot be read would come again on every new watch.
    if (lostPlace || error instanceof SyntaxError) this.#state = { next: "list" };

    // One warning for an outage: not for each attempt, nor for a single hiccup.
    const level = this.#failures === 3 ? "warn" : "debug";
    this.#log[level]({ error: messageOf(error) }, "cannot watch; trying again");
  }
}
