import type { Postings } from "../kube/board.ts";
import { Tracker } from "../kube/reader.ts";

interface Posted {
  post(key: string, value: undefined): void;
}

/** What one controller keeps for one object between passes: its reads, and these. */
export class Slot extends Tracker {
  uid = "";
  /** The controller's own. */
  memory: unknown;
  /** Since when its status has been held back. */
  pendingSince: number | undefined;
  timer: NodeJS.Timeout | undefined;
  /** How often it has been woken. */
  wakes = 0;
  failures = 0;
  lastError: string | undefined;
  #posted: Map<Posted, string[]> | undefined;
  #life: AbortController | undefined;
  #isEnded = false;

  /** Made on first use, since few controllers need one. */
  get life(): AbortController {
    this.#life ??= new AbortController();
    if (this.#isEnded) this.#life.abort();
    return this.#life;
  }

  post<T>(postings: Postings<T>, entries: ReadonlyMap<string, T>): void {
    this.#posted ??= new Map();
    for (const key of this.#posted.get(postings) ?? []) if (!entries.has(key)) postings.post(key, undefined);
    for (const [key, value] of entries) postings.post(key, value);
    this.#posted.set(postings, [...entries.keys()]);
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
    for (const [postings, keys] of this.#posted ?? []) for (const key of keys) postings.post(key, undefined);
  }

  override wake(): void {
    this.wakes++;
    super.wake();
  }

  /** Nothing will wake it any more. */
  override forget(): void {
    super.forget();
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
