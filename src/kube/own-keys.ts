import type { Subscriptions, Waiter } from "./subscriptions.ts";

/** More would not fit into a small integer. */
const MAX_BITS = 30;

export interface OwnKeyReader extends Waiter {
  /** The bits of the places where it has read its own key. */
  readonly ownKeyBits: number;
}

/**
 * Wakes the readers of one controller or view that have read their own key somewhere, as nearly half of all reads do.
 * Their owner can find them by that key already, so such a read costs a bit, and not a subscription of 120 bytes.
 */
export class OwnKeys {
  readonly #readers: ReadonlyMap<string, OwnKeyReader>;
  readonly #bits = new Map<object, number>();

  constructor(readers: ReadonlyMap<string, OwnKeyReader>) {
    this.#readers = readers;
  }

  /** 0 if none is left. */
  bitFor<T>(place: Subscriptions<T>): number {
    const known = this.#bits.get(place);
    if (known !== undefined || this.#bits.size === MAX_BITS) return known ?? 0;
    const bit = 1 << this.#bits.size;
    this.#bits.set(place, bit);
    place.addForEveryKey((key) => {
      const reader = this.#readers.get(key);
      if (reader && reader.ownKeyBits & bit) reader.wake();
    });
    return bit;
  }
}
