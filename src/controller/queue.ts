import { getOrCreate } from "../util/collections.ts";

/** `change` overtakes `startup`, so that a person's edit never waits for the first look at everything. */
export type Priority = "change" | "startup";

export interface Work {
  key: string;
  waitedMs: number;
}

/** A tenant with no more keys waiting than this has no backlog. */
const FEW = 4;

/**
 * Keys in arrival order within each namespace, with namespaces taking turns.
 * Every other turn is for those with few keys, or a hundred backlogs would leave them a hundredth of the workers.
 */
class Lanes {
  readonly #lanes = new Map<string, Map<string, number>>();
  readonly #short = new Set<string>();
  readonly #long = new Set<string>();
  #isTurnOfShort = false;
  size = 0;

  has(key: string): boolean {
    return this.#lanes.get(tenantOf(key))?.has(key) ?? false;
  }

  push(key: string): void {
    const tenant = tenantOf(key);
    getOrCreate(this.#lanes, tenant, () => new Map()).set(key, performance.now());
    this.size++;
    this.#lineUp(tenant);
  }

  remove(key: string): void {
    const tenant = tenantOf(key);
    if (!this.#lanes.get(tenant)?.delete(key)) return;
    this.size--;
    this.#lineUp(tenant);
  }

  shift(): Work | undefined {
    this.#isTurnOfShort = this.#long.size === 0 || (!this.#isTurnOfShort && this.#short.size > 0);
    const line = this.#isTurnOfShort ? this.#short : this.#long;
    for (const tenant of line) {
      for (const [key, addedAt] of this.#lanes.get(tenant) ?? []) {
        line.delete(tenant);
        this.remove(key);
        return { key, waitedMs: performance.now() - addedAt };
      }
    }
    return undefined;
  }

  /** A tenant keeps its place in the line that it is in. */
  #lineUp(tenant: string): void {
    const waiting = this.#lanes.get(tenant)?.size ?? 0;
    if (waiting > FEW) this.#long.add(tenant);
    else this.#long.delete(tenant);
    if (waiting > 0 && waiting <= FEW) this.#short.add(tenant);
    else this.#short.delete(tenant);
    if (waiting === 0) this.#lanes.delete(tenant);
  }
}

/** The namespace part of a key. Objects of the cluster count as one tenant. */
function tenantOf(key: string): string {
  return key.slice(0, key.indexOf("/") + 1);
}

/**
 * The keys that need a pass. A key waits at most once, and is never out twice at the same time.
 * Tenants take turns, so that one with 10,000 objects does not hold up one with two.
 */
export class Queue {
  readonly #waiting: Record<Priority, Lanes> = { change: new Lanes(), startup: new Lanes() };
  /** The keys that are out, and whether each was added again meanwhile. */
  readonly #out = new Map<string, boolean>();

  depth(priority: Priority): number {
    return this.#waiting[priority].size;
  }

  get idle(): boolean {
    return this.#out.size + this.depth("change") + this.depth("startup") === 0;
  }

  /** Returns false if the key was due for a pass already. */
  add(key: string, priority: Priority = "change"): boolean {
    const { change, startup } = this.#waiting;
    const addedAgain = this.#out.get(key);
    if (addedAgain !== undefined) {
      this.#out.set(key, true);
      return !addedAgain;
    }
    if (change.has(key)) return false;
    const wasWaiting = startup.has(key);
    if (wasWaiting && priority === "startup") return false;
    startup.remove(key);
    this.#waiting[priority].push(key);
    return !wasWaiting;
  }

  take(): Work | undefined {
    const work = this.#waiting.change.shift() ?? this.#waiting.startup.shift();
    if (work) this.#out.set(work.key, false);
    return work;
  }

  done(key: string): void {
    const addedAgain = this.#out.get(key);
    this.#out.delete(key);
    if (addedAgain) this.add(key);
  }
}
