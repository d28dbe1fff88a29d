import { isOfKind, type KubeObject, type Source } from "../api/object.ts";
import { hasStatus } from "../api/schema/status.ts";
import { isKind } from "../kube/cache.ts";
import { ApiError, isRace } from "../kube/errors.ts";
import { OwnKeys } from "../kube/own-keys.ts";
import type { Subscription } from "../kube/subscriptions.ts";
import { backoffMs } from "../util/async.ts";
import { messageOf } from "../util/errors.ts";
import { debounce } from "./debounce.ts";
import { KeyState } from "./key-state.ts";
import type { ControllerMetrics } from "./metrics.ts";
import { Pass, type Subject } from "./pass.ts";
import { type Priority, Queue, type Work } from "./queue.ts";
import type { Runtime } from "./runtime.ts";

export interface RunnerSettings<T> {
  name: string;
  /** How many passes may run at once. The default is 8. */
  workers?: number;
  /** After a pass that wrote, the key waits at least this long, so that a burst of changes becomes one write. */
  debounceMs?: number;
  /** The longest wait before a pass that failed runs again. The default is a minute. */
  maxRetryMs?: number;
  /** The other objects of the kind cost it no pass and no memory. */
  only?(object: T): boolean;
}

type Reconcile<T> = (object: T, pass: Pass) => Promise<void>;

const FIRST_RETRY_MS = 5;
const MAX_RETRY_MS = 60_000;
/** A key that keeps losing races is in a busy place, and must not be left behind when that calms down. */
const MAX_RETRY_AFTER_RACE_MS = 2000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs one controller: a pass for each key that is due, with retries that back off for that key alone. */
export class Runner<T> {
  readonly #runtime: Runtime;
  readonly #source: Source<T>;
  readonly #settings: RunnerSettings<T> & { workers: number; debounceMs: number };
  readonly #reconcile: Reconcile<T>;
  readonly #queue = new Queue();
  readonly #keyStates = new Map<string, KeyState>();
  readonly #ownKeys = new OwnKeys(this.#keyStates);
  readonly #owing = new Set<string>();
  readonly #metrics: ControllerMetrics;
  #subscription?: Subscription;
  #active = 0;

  constructor(runtime: Runtime, source: Source<T>, settings: RunnerSettings<T>, reconcile: Reconcile<T>) {
    const { name, workers = 8, debounceMs = 0 } = settings;
    this.#runtime = runtime;
    this.#source = source;
    this.#settings = { ...settings, workers, debounceMs };
    this.#reconcile = reconcile;
    this.#metrics = runtime.metrics.forController(name, workers, this.#queue);
  }

  get idle(): boolean {
    return this.#queue.idle && this.#owing.size === 0;
  }

  start(): void {
    this.#subscription = this.#runtime.cache.collection(this.#source).listen((key, before, after) => {
      if (this.#isOwn(before) || this.#isOwn(after)) this.#add(key);
    });
    this.resync();
  }

  /** Starts no more passes. Those that are running go on. */
  stop(): void {
    this.#subscription?.cancel();
    this.#subscription = undefined;
    for (const keyState of this.#keyStates.values()) keyState.end();
    this.#keyStates.clear();
    this.#owing.clear();
  }

  resync(): void {
    if (!this.#subscription) return;
    for (const [key, object] of this.#runtime.cache.collection(this.#source).items)
      if (this.#isOwn(object))
        this.#add(key, isUnanswered(this.#subjectOf(object)?.object) ? "change" : "startup");
  }

  #isOwn(object: T | undefined): object is T {
    return object !== undefined && this.#settings.only?.(object) !== false;
  }

  #subjectOf(object: T | undefined): Subject | undefined {
    const kind = this.#source;
    return isKind(kind) && isOfKind<KubeObject>(kind, object) ? { kind, object } : undefined;
  }

  readonly #wake = (key: string): void => this.#add(key);

  #add(key: string, priority?: Priority): void {
    if (this.#queue.add(key, priority)) this.#metrics.added();
    this.#schedulePump();
  }

  // Passes that write nothing never yield by themselves, so each batch waits for a turn of the event loop.
  #schedulePump(): void {
    this.#runtime.cache.turns.add(this.#pump);
  }

  readonly #pump = (): void => {
    for (let free = this.#settings.workers - this.#active; this.#subscription && free > 0; free--) {
      const work = this.#queue.take();
      if (!work) return;
      const running = this.#work(work).finally(() => this.#runtime.running.delete(running));
      this.#runtime.running.add(running);
    }
  };

  async #work({ key, waitedMs }: Work): Promise<void> {
    this.#owing.delete(key);
    const cached = this.#runtime.cache.collection(this.#source).items.get(key);
    const object = this.#isOwn(cached) ? cached : undefined;
    const subject = this.#subjectOf(object);
    const uid = subject?.object.metadata.uid;
    if (object === undefined || this.#keyStates.get(key)?.uid !== uid) this.#drop(key);
    if (object === undefined) return this.#release(key);

    const keyState = this.#keyStates.get(key) ?? this.#open(key, uid);
    keyState.forget();
    const pass = new Pass(this.#runtime, this.#settings.name, keyState, subject);
    const finished = this.#metrics.started(waitedMs);
    this.#active++;
    try {
      await this.#reconcile(object, pass);
      keyState.releaseUnused();
      keyState.failures = 0;
      keyState.lastError = undefined;
      finished(Number.isFinite(pass.nextAt) ? "requeue_after" : "success");
    } catch (error) {
      finished(isRace(error) ? "requeue" : "error");
      this.#fail(keyState, pass, error);
    }
    this.#active--;
    this.#finish(keyState, pass);
  }

  #fail(keyState: KeyState, pass: Pass, error: unknown): void {
    keyState.failures++;
    const maxMs = isRace(error) ? MAX_RETRY_AFTER_RACE_MS : (this.#settings.maxRetryMs ?? MAX_RETRY_MS);
    pass.wakeAt(Date.now() + backoffMs(keyState.failures, FIRST_RETRY_MS, maxMs));
    const message = messageOf(error);
    if (isRace(error) || message === keyState.lastError || !this.#subscription) {
      pass.log.debug({ error: message }, "trying again");
      return;
    }
    keyState.lastError = message;
    const isBug = error instanceof TypeError || error instanceof RangeError;
    pass.log.error(
      { error: message, stack: isBug ? error.stack : undefined },
      "reconcile failed; trying again",
    );
    // A quota or an admission policy is something that the object's owner can act on.
    if (error instanceof ApiError) pass.event({ type: "Warning", reason: "ReconcileFailed", note: message });
  }

  #finish(keyState: KeyState, pass: Pass): void {
    if (this.#subscription && Number.isFinite(pass.nextAt)) {
      const delay = Math.min(Math.max(pass.nextAt - Date.now(), 1), MAX_TIMER_MS);
      keyState.timer = setTimeout(this.#wake, delay, keyState.key).unref();
    }
    if (this.#subscription && pass.owesWrite) this.#owing.add(keyState.key);
    const { debounceMs } = this.#settings;
    if (pass.writes > 0 && debounceMs > 0) debounce(keyState, debounceMs, () => this.#release(keyState.key));
    else this.#queue.done(keyState.key);
    this.#schedulePump();
  }

  #release(key: string): void {
    this.#queue.done(key);
    this.#schedulePump();
  }

  #open(key: string, uid: string | undefined): KeyState {
    const keyState = new KeyState(this.#runtime.cache, this.#wake, key, this.#ownKeys);
    keyState.uid = uid;
    this.#keyStates.set(key, keyState);
    return keyState;
  }

  #drop(key: string): void {
    this.#keyStates.get(key)?.close();
    this.#keyStates.delete(key);
  }
}

/** It was made or edited while no operator ran, so someone is waiting for it. */
function isUnanswered(object: KubeObject | undefined): boolean {
  return (
    object !== undefined &&
    hasStatus(object) &&
    object.status.observedGeneration < (object.metadata.generation ?? 0)
  );
}
