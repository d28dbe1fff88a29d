import { sameData } from "../util/json.ts";

/** Never null or undefined, so that a read's undefined always means that the item is absent. */
export type Selection = object | string | number | bigint | boolean;

/**
 * Gives what a reader uses of an item: it is woken only when this differs, compared as plain data.
 * An item that comes or goes always wakes the reader, whatever is selected of it.
 * It lives as long as the subscription, so for numerous readers define it at module level.
 */
export type Select<T, S extends Selection = Selection> = (item: T) => S;

export interface Subscription {
  cancel(): void;
}

export interface Waiter {
  wake(): void;
}

/** A subscription that links to the same waiter's previous one, which saves the waiter a list. */
export interface Chained extends Subscription {
  earlier: Chained | undefined;
}

/** Who to wake when the items under a key change. */
export class Subscriptions<T> {
  readonly #firstByKey = new Map<string, Subscriber<T>>();
  readonly #forEveryKey: ((key: string) => void)[] = [];

  add(key: string, waiter: Waiter, select?: Select<T>): Chained {
    return new Subscriber(this.#firstByKey, key, waiter, select);
  }

  addForEveryKey(onChange: (key: string) => void): void {
    this.#forEveryKey.push(onChange);
  }

  notify(key: string, before: T | undefined, after: T | undefined): void {
    for (const onChange of this.#forEveryKey) onChange(key);
    const first = this.#firstByKey.get(key);
    if (!first) return;
    let subscriber = first;
    do {
      if (notices(subscriber.select, before, after)) subscriber.waiter.wake();
      subscriber = subscriber.next;
    } while (subscriber !== first);
  }
}

// Those of a key form a ring. There are eight for each interface, and a Set for each key would triple their size.
class Subscriber<T> implements Chained {
  readonly waiter: Waiter;
  readonly select: Select<T> | undefined;
  earlier: Chained | undefined;
  next: Subscriber<T> = this;
  #previous: Subscriber<T> = this;
  readonly #firstByKey: Map<string, Subscriber<T>>;
  readonly #key: string;

  constructor(firstByKey: Map<string, Subscriber<T>>, key: string, waiter: Waiter, select?: Select<T>) {
    const first = firstByKey.get(key);
    this.waiter = waiter;
    this.select = select;
    this.#firstByKey = firstByKey;
    this.#key = first ? first.#key : key;
    if (!first) {
      firstByKey.set(key, this);
      return;
    }
    this.next = first;
    this.#previous = first.#previous;
    first.#previous.next = this;
    first.#previous = this;
  }

  cancel(): void {
    this.#previous.next = this.next;
    this.next.#previous = this.#previous;
    if (this.next === this) this.#firstByKey.delete(this.#key);
    else if (this.#firstByKey.get(this.#key) === this) this.#firstByKey.set(this.#key, this.next);
  }
}

function notices<T>(select: Select<T> | undefined, before: T | undefined, after: T | undefined): boolean {
  if (!select || before === undefined || after === undefined) return true;
  try {
    return !sameData(select(before), select(after));
  } catch {
    // The reader will meet the same error in its own pass, where it holds up nobody else.
    return true;
  }
}
