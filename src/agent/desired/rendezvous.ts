// Rendezvous hashing: every node picks the same winner, and a change of candidates moves only what it must.

import { memoize } from "../../util/collections.ts";
import { hashOf, mixed } from "../../util/hash.ts";

interface Named {
  name: string;
}

export interface Winner<T> {
  candidate: T;
  score: number;
}

const hashOfName = memoize(({ name }: Named) => hashOf(name));
const scoreOf = (hash: number, key: number): number => mixed(hash ^ mixed(key + 1));

export function beats<T extends Named>(score: number, candidate: T, other: Winner<T> | undefined): boolean {
  return !other || score > other.score || (score === other.score && candidate.name < other.candidate.name);
}

export function winnerOf<T extends Named>(candidates: Iterable<T>, key: number): T | undefined {
  let best: Winner<T> | undefined;
  for (const candidate of candidates) {
    const score = scoreOf(hashOfName(candidate), key);
    if (beats(score, candidate, best)) best = { candidate, score };
  }
  return best?.candidate;
}

/** The winners of the keys from 0 up, kept current as candidates come and go. */
export class Buckets<T extends Named> {
  /** Each with the hash of its name. */
  readonly #candidates = new Map<T, number>();
  readonly #winners: (Winner<T> | undefined)[] = [];

  get size(): number {
    return this.#candidates.size;
  }

  add(candidate: T): void {
    const hash = hashOf(candidate.name);
    this.#candidates.set(candidate, hash);
    this.#winners.forEach((winner, key) => {
      const score = scoreOf(hash, key);
      if (winner && beats(score, candidate, winner)) this.#winners[key] = { candidate, score };
    });
  }

  delete(candidate: T): void {
    this.#candidates.delete(candidate);
    this.#winners.forEach((winner, key) => {
      if (winner?.candidate === candidate) this.#winners[key] = undefined;
    });
  }

  /** Works out only those that are not known. */
  winners(count: number): readonly (Winner<T> | undefined)[] {
    this.#winners.length = count;
    let [candidates, hashes]: [T[], number[]] = [[], []];
    for (let key = 0; key < count; key++) {
      if (this.#winners[key]) continue;
      if (hashes.length === 0)
        [candidates, hashes] = [[...this.#candidates.keys()], [...this.#candidates.values()]];
      const salt = mixed(key + 1);
      let best: Winner<T> | undefined;
      for (let at = 0; at < hashes.length; at++) {
        const score = mixed((hashes[at] ?? 0) ^ salt);
        const candidate = best && score < best.score ? undefined : candidates[at];
        if (candidate && beats(score, candidate, best)) best = { candidate, score };
      }
      this.#winners[key] = best;
    }
    return this.#winners;
  }
}
