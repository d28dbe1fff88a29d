/** After this many requests in a row without a reply, a peer counts as dead. */
const MAX_MISSES = 4;

/** Which of the peers that this node pings have fallen silent. It counts rounds, so a stall of its own blames nobody. */
export class Silence {
  /** Only peers that have replied once, since a firewall may keep a live one from ever replying. */
  readonly #misses = new Map<string, number>();
  readonly #dead = new Set<string>();

  /** How often it has heard its peers again after hearing none for long enough to be taken for dead. */
  returns = 0;
  #quietRounds = 0;

  get dead(): ReadonlySet<string> {
    return this.#dead;
  }

  /** Takes in one round. */
  record(asked: ReadonlySet<string>, replied: ReadonlySet<string>): void {
    const isAnyHeard = [...asked].some((peer) => replied.has(peer));
    if (isAnyHeard && this.#quietRounds >= MAX_MISSES - 1) this.returns++;
    this.#quietRounds = isAnyHeard || this.#misses.size === 0 ? 0 : this.#quietRounds + 1;
    for (const peer of this.#misses.keys()) if (!asked.has(peer)) this.#forget(peer);
    for (const peer of asked) {
      const misses = this.#misses.get(peer);
      if (replied.has(peer)) {
        this.#forget(peer);
        this.#misses.set(peer, 0);
      } else if (misses !== undefined) {
        // If nobody replies, it is this node that is cut off, and it must not draw everybody's traffic.
        this.#misses.set(peer, isAnyHeard ? misses + 1 : 0);
        if (isAnyHeard && misses + 1 >= MAX_MISSES) this.#dead.add(peer);
      }
    }
  }

  #forget(peer: string): void {
    this.#misses.delete(peer);
    this.#dead.delete(peer);
  }
}
