import { SHARD_ENTRIES } from "../api/compiled.ts";
import type { Change } from "../kube/journal.ts";
import { sameData } from "../util/json.ts";

export interface Packing<S, T> {
  entriesOf: (shard: S) => readonly T[];
  idOf: (entry: T) => string;
  /** How many of a shard's places the entry takes. The default is 1. */
  weigh?: (entry: T) => number;
}

interface Stored<S> {
  shard: S;
  /** Set while the shard is known to hold just what it should. */
  room?: number;
}

/**
 * Spreads entries over shards, moving none that is there already, so that a change to one entry changes one shard.
 * It looks only into the shards that a change concerns. Shards may end up empty.
 */
export class Packer<S, T> {
  readonly #packing: Required<Packing<S, T>>;
  readonly #wanted = new Map<string, T>();
  /** The number of the shard that each stored entry is in. */
  readonly #homes = new Map<string, number>();
  readonly #homeless = new Set<string>();
  readonly #stored: (Stored<S> | undefined)[] = [];

  constructor(packing: Packing<S, T>) {
    this.#packing = { weigh: () => 1, ...packing };
  }

  /** Applies a change to the entries that are wanted. */
  apply({ before, after }: Change<T>): void {
    const entry = after ?? before;
    if (entry === undefined) return;
    const id = this.#packing.idOf(entry);
    if (after === undefined) this.#wanted.delete(id);
    else this.#wanted.set(id, after);

    const home = this.#stored[this.#homes.get(id) ?? -1];
    if (home) home.room = undefined;
    else if (after === undefined) this.#homeless.delete(id);
    else this.#homeless.add(id);
  }

  /** Given the shards by number, the entries of those that must change or be made. The others are undefined. */
  plan(shards: readonly (S | undefined)[]): (T[] | undefined)[] {
    this.#store(shards);
    const plan = Array.from(shards, (_shard, number) => this.#corrected(number));
    const room = plan.map((entries, number) => this.#stored[number]?.room ?? this.#roomBeside(entries ?? []));
    for (const id of this.#homeless) {
      const entry = this.#wanted.get(id);
      if (entry === undefined) continue;
      const weight = this.#packing.weigh(entry);
      const found = room.findIndex((left) => left >= weight);
      const number = found < 0 ? room.length : found;
      (plan[number] ??= this.#kept(number)).push(entry);
      room[number] = (room[number] ?? SHARD_ENTRIES) - weight;
    }
    return plan;
  }

  #store(shards: readonly (S | undefined)[]): void {
    const numbers = Array.from({ length: Math.max(shards.length, this.#stored.length) }, (_, at) => at);
    const changed = numbers.filter((number) => shards[number] !== this.#stored[number]?.shard);
    for (const number of changed) {
      for (const id of this.#idsIn(number)) {
        if (this.#homes.get(id) !== number) continue;
        this.#homes.delete(id);
        if (this.#wanted.has(id)) this.#homeless.add(id);
      }
      const shard = shards[number];
      this.#stored[number] = shard === undefined ? undefined : { shard };
    }
    // Those that were in doubt already may have a second copy of an entry, which is now the only one.
    for (const number of numbers.filter((one) => this.#stored[one]?.room === undefined)) {
      for (const id of this.#idsIn(number)) this.#settle(id, number);
    }
  }

  /** Of two copies the lowest stays, whichever was seen first. Otherwise two operators could each delete one. */
  #settle(id: string, number: number): void {
    this.#homeless.delete(id);
    const home = this.#homes.get(id);
    if (home !== undefined && home <= number) return;
    this.#homes.set(id, number);
    const former = this.#stored[home ?? -1];
    if (former) former.room = undefined;
  }

  #corrected(number: number): T[] | undefined {
    const stored = this.#stored[number];
    if (!stored || stored.room !== undefined) return undefined;
    const kept = this.#kept(number);
    if (!sameData(kept, this.#packing.entriesOf(stored.shard))) return kept;
    stored.room = this.#roomBeside(kept);
    return undefined;
  }

  /** The shard's entries that are still wanted there, as they should read. */
  #kept(number: number): T[] {
    return [...new Set(this.#idsIn(number))]
      .filter((id) => this.#homes.get(id) === number)
      .flatMap((id) => this.#wanted.get(id) ?? []);
  }

  #idsIn(number: number): string[] {
    const stored = this.#stored[number];
    return stored ? this.#packing.entriesOf(stored.shard).map(this.#packing.idOf) : [];
  }

  #roomBeside(entries: readonly T[]): number {
    return entries.reduce((left, entry) => left - this.#packing.weigh(entry), SHARD_ENTRIES);
  }
}
