import type { Kind, KubeObject } from "../api/object.ts";
import type { Store } from "./store.ts";
import type { Waiter } from "./subscriptions.ts";

/** A watch of one scope of a kind, which runs for as long as any reader holds it. */
export class SharedWatch<T extends KubeObject> {
  readonly kind: Kind<T>;
  readonly #store: Store<T>;
  readonly #stop: () => void;
  readonly #readers = new Set<Waiter>();

  constructor(kind: Kind<T>, store: Store<T>, stop: () => void) {
    this.kind = kind;
    this.#store = store;
    this.#stop = stop;
    void store.whenSynced().then(() => this.#readers.forEach((reader) => reader.wake()));
  }

  /** The kind to read it by. There is none until the first list is in, which wakes the reader. */
  acquire(reader: Waiter): Kind<T> | undefined {
    this.#readers.add(reader);
    return this.#store.isSynced ? this.#store.kind : undefined;
  }

  release(reader: Waiter): void {
    if (this.#readers.delete(reader) && this.#readers.size === 0) this.#stop();
  }
}
