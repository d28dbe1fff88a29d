import { sameData } from "../../util/json.ts";
import type { Timing } from "../timing.ts";

const TURNS_A_REFRESH = 5;

/** Listeners and targets cannot be listed in bulk. Their owners at rest take turns, so that calls do not grow with them. */
export class Rota {
  #lastTurnAt = 0;

  book({ refreshMs }: Timing, now: number): number {
    this.#lastTurnAt = Math.max(now + refreshMs, this.#lastTurnAt + refreshMs / TURNS_A_REFRESH);
    return this.#lastTurnAt;
  }
}

/** When one owner's wiring is read next. */
export class Inspection<Wiring> {
  dueAt = 0;
  readonly #rota: Rota;
  #inForce?: Wiring;
  #turnAt = 0;

  constructor(rota: Rota) {
    this.#rota = rota;
  }

  /** Calls `mend` if the wiring has changed, or its time has come. That says whether to look again soon. */
  async ensure(wiring: Wiring, timing: Timing, mend: () => Promise<boolean>): Promise<void> {
    if (Date.now() < this.dueAt && sameData(wiring, this.#inForce)) return;
    this.#inForce = undefined;
    const isSettling = await mend();
    const now = Date.now();
    if (this.#turnAt <= now) this.#turnAt = this.#rota.book(timing, now);
    this.#inForce = wiring;
    this.dueAt = isSettling ? now + timing.pollMs : this.#turnAt;
  }
}
