import type { Demand } from "../kube/demand.ts";
import { Tracker } from "../kube/reader.ts";
import type { Published } from "../kube/view.ts";

interface Unpublisher {
  publish(key: string, value: undefined): void;
}

/** What one controller keeps for one object between passes: its reads, and these. */
export class KeyState extends Tracker {
  uid: string | undefined;
  /** The controller's own. */
  memory: unknown;
  /** Since when its status has been held back. */
  pendingSince: number | undefined;
  timer: NodeJS.Timeout | undefined;
  /** How often it has been woken. */
  wakes = 0;
  failures = 0;
  lastError: string | undefined;
  #published: Map<Unpublisher, string[]> | undefined;
  /** The watches that it holds, and whether the current pass has asked for each. */
  #watches: Map<Demand, boolean> | undefined;
  #life: AbortController | undefined;
  #isEnded = false;

  /** Made on first use, since few controllers need one. */
  get life(): AbortController {
    this.#life ??= new AbortController();
    if (this.#isEnded) this.#life.abort();
    return this.#life;
  }

  publish<T>(view: Published<T>, entries: ReadonlyMap<string, T>): void {
    this.#published ??= new Map();
    for (const key of this.#published.get(view) ?? []) if (!entries.has(key)) view.publish(key, undefined);
    for (const [key, value] of entries) view.publish(key, value);
    this.#published.set(view, [...entries.keys()]);
  }

  use(watch: Demand): boolean {
    (this.#watches ??= new Map()).set(watch, true);
    return watch.acquire(this);
  }

  /** Releases the watches that it has not asked for since `forget`. */
  releaseUnused(): void {
    for (const [watch, isUsed] of this.#watches ?? []) {
      if (isUsed) continue;
      this.#watches?.delete(watch);
      watch.release(this);
    }
  }

  /** It gets no more passes. */
  end(): void {
    this.forget();
    this.#isEnded = true;
    this.#life?.abort();
  }

  /** Its object is gone. */
  close(): void {
    this.end();
    this.releaseUnused();
    for (const [view, keys] of this.#published ?? []) for (const key of keys) view.publish(key, undefined);
  }

  override wake(): void {
    this.wakes++;
    super.wake();
  }

  /** Nothing will wake it any more. */
  override forget(): void {
    super.forget();
    for (const watch of this.#watches?.keys() ?? []) this.#watches?.set(watch, false);
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
