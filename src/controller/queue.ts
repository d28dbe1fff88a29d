import { getOrCreate } from "../util/collections.ts";

/** `change` overtakes `startup`, so that a person's edit never waits for the first look at everything. */
export type Priority = "change" | "startup";

export interface Work {
  key: string;
  waitedMs: number;
}

/** Lanes with no more keys than this count as equally short. */
const FEW = 4;

/** One namespace's keys, each with the time at which it was added. */
type Lane = Map<string, number>;

/**
 * Keys in arrival order within each namespace, with namespaces taking turns.
 * Every other turn is for the shortest lane, or a hundred backlogs would leave it a hundredth of the workers.
 */
class Lanes {
  /** In the order of their turns. */
  readonly #lanes = new Map<string, Lane>();
  readonly #byLength = new Map<number, Set<Lane>>();
  #isTurnOfShortest = false;
  size = 0;

  has(key: string): boolean {
    return this.#lanes.get(tenantOf(key))?.has(key) ?? false;
  }

  push(key: string): void {
    const lane = getOrCreate(this.#lanes, tenantOf(key), () => new Map());
    this.#resize(lane, () => lane.set(key, performance.now()));
  }

  remove(key: string): void {
    const lane = this.#lanes.get(tenantOf(key));
    if (!lane?.has(key)) return;
    this.#resize(lane, () => lane.delete(key));
    if (lane.size === 0) this.#lanes.delete(tenantOf(key));
  }

  shift(): Work | undefined {
    const [first] = (this.#isTurnOfShortest ? this.#shortest() : this.#nextInTurn()) ?? [];
    if (!first) return undefined;
    const [key, addedAt] = first;
    this.#isTurnOfShortest = !this.#isTurnOfShortest;
    this.remove(key);
    return { key, waitedMs: performance.now() - addedAt };
  }

  #shortest(): Lane | undefined {
    const [lane] = this.#byLength.get(Math.min(...this.#byLength.keys())) ?? [];
    return lane;
  }

  #nextInTurn(): Lane | undefined {
    const [next] = this.#lanes;
    if (!next) return undefined;
    const [tenant, lane] = next;
    this.#lanes.delete(tenant);
    this.#lanes.set(tenant, lane);
    return lane;
  }

  #resize(lane: Lane, change: () => void): void {
    const before = lane.size;
    const peers = this.#byLength.get(lengthOf(lane));
    peers?.delete(lane);
    if (peers?.size === 0) this.#byLength.delete(lengthOf(lane));
    change();
    if (lane.size > 0) getOrCreate(this.#byLength, lengthOf(lane), () => new Set()).add(lane);
    this.size += lane.size - before;
  }
}

function lengthOf(lane: Lane): number {
  return Math.max(lane.size, FEW);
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
