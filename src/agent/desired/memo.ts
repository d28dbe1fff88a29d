import { sameData } from "../../util/json.ts";

/** Results that one sync leaves for the next. It changes what a sync costs, and never its outcome. */
export class Memo<Result> {
  readonly #entries = new Map<string | number, { input: unknown; result: Result; isUsed: boolean }>();

  /** The last result under this key, if its input was equal. */
  of(key: string | number, input: unknown, compute: () => Result): Result {
    const known = this.#entries.get(key);
    const entry = known && sameData(known.input, input) ? known : { input, result: compute(), isUsed: true };
    entry.isUsed = true;
    if (entry !== known) this.#entries.set(key, entry);
    return entry.result;
  }

  /** Forgets what has not been asked for since the last call. */
  sweep(): void {
    for (const [key, entry] of this.#entries) {
      if (!entry.isUsed) this.#entries.delete(key);
      entry.isUsed = false;
    }
  }
}
