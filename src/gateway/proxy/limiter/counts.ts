// The requests that a Gateway's proxies have admitted. Every proxy has a copy, and copies merge in any order.

import { z } from "zod";
import { getOrCreate } from "../../../util/collections.ts";

/** Requests leave a window in this many groups, each with its last, so a limit may admit 5% too few. */
const SLOTS = 20;
/** Past these, the callers who were admitted longest ago are forgotten. */
export const MAX_CALLERS = { ofARate: 100_000, inAll: 500_000 };
/** A Map is slow to find its first entry after many single deletions there. */
const FORGOTTEN_AT_ONCE = 100;

/** One rate of one limit, for one caller. */
export const check = z.object({
  table: z.string(),
  seconds: z.int().positive(),
  limit: z.int(),
  caller: z.string(),
});
export type Check = z.output<typeof check>;
const checkList = z.array(check);

/** As the lines of `limitLines` put them together. */
export function parseChecks(line: string): Check[] | undefined {
  const parts = line.trim().split("/");
  const found = parts.map((part) => {
    const [table, seconds, limit, caller] = part.split(":");
    return { table, seconds: Number(seconds), limit: Number(limit), caller };
  });
  return checkList.safeParse(found).data;
}

/** What one process admitted in one slot of time. Only that process adds to it, so the larger count is the later. */
const cell = z.object({ origin: z.string(), slot: z.int(), count: z.int(), until: z.number() });
type Cell = z.output<typeof cell>;

export const entry = z.object({ table: z.string(), caller: z.string(), cells: z.array(cell) });
export type Entry = z.output<typeof entry>;

export class Counts {
  readonly #origin: string;
  /** Each has its callers in the order of their last request. */
  readonly #tables = new Map<string, Map<string, Cell[]>>();
  readonly #changes = new Map<string, Entry>();
  #size = 0;

  constructor(origin: string) {
    this.#origin = origin;
  }

  /** How many seconds a request must wait, or 0, where only this share of each limit may be used. */
  waitFor(checks: readonly Check[], share: number, now: number): number {
    const isSpent = ({ table, caller, limit }: Check): boolean =>
      this.#cellsOf(table, caller, now).reduce((sum, { count }) => sum + count, 0) >=
      Math.ceil(limit * share);
    return checks.find(isSpent)?.seconds ?? 0;
  }

  add(checks: readonly Check[], now: number): void {
    const origin = this.#origin;
    for (const { table, caller, seconds } of checks) {
      const slot = Math.floor((now * SLOTS) / (seconds * 1000));
      const own = this.#cellsOf(table, caller, now).find((one) => one.origin === origin && one.slot === slot);
      const cells = [{ origin, slot, count: (own?.count ?? 0) + 1, until: now + seconds * 1000 }];
      this.merge({ table, caller, cells }, now);
      this.#changes.set(`${table} ${caller} ${slot}`, { table, caller, cells });
    }
  }

  merge({ table, caller, cells }: Entry, now: number): void {
    const merged = this.#cellsOf(table, caller, now);
    for (const news of cells) {
      const at = merged.findIndex(({ origin, slot }) => origin === news.origin && slot === news.slot);
      if (news.count > (merged[at]?.count ?? 0)) merged[at < 0 ? merged.length : at] = news;
    }
    const callers = getOrCreate(this.#tables, table, () => new Map<string, Cell[]>());
    if (!callers.delete(caller)) this.#size++;
    callers.set(caller, merged);
    // One that is within an even share loses nothing to another's flood.
    const isCrowding = this.#size > MAX_CALLERS.inAll && callers.size > MAX_CALLERS.inAll / this.#tables.size;
    if (!isCrowding && callers.size <= MAX_CALLERS.ofARate) return;
    const target = Math.max(callers.size - FORGOTTEN_AT_ONCE, 1);
    this.#forgetWhile(callers, () => callers.size > target);
  }

  /** What has been added here since the last call. */
  takeChanges(): Entry[] {
    const changes = [...this.#changes.values()];
    this.#changes.clear();
    return changes;
  }

  get entries(): Entry[] {
    return [...this.#tables].flatMap(([table, callers]) =>
      [...callers].map(([caller, cells]) => ({ table, caller, cells })),
    );
  }

  expire(now: number): void {
    for (const [table, callers] of this.#tables) {
      this.#forgetWhile(callers, (cells) => cells.every(({ until }) => until <= now));
      if (callers.size === 0) this.#tables.delete(table);
    }
  }

  #cellsOf(table: string, caller: string, now: number): Cell[] {
    return (this.#tables.get(table)?.get(caller) ?? []).filter(({ until }) => until > now);
  }

  #forgetWhile(callers: Map<string, Cell[]>, holds: (cells: readonly Cell[]) => boolean): void {
    for (const [caller, cells] of callers) {
      if (!holds(cells)) return;
      callers.delete(caller);
      this.#size--;
    }
  }
}
