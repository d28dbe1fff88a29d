import { getOrCreate } from "../../util/collections.ts";
import { type Family, familyOfText } from "../../util/ip/address.ts";
import { diffByIdentity } from "../rows.ts";
import { Memo } from "./memo.ts";
import type { Candidate } from "./objects.ts";
import { Buckets } from "./rendezvous.ts";

/** Backends that serve the same ports, and are in the same state. */
export interface BackendGroup extends Pick<Candidate, "ports" | "draining" | "isDown"> {
  key: string;
  /** Differs after every change to it. */
  version: number;
  family: Family;
  buckets: Buckets<Candidate>;
  /** How many are on each Node. */
  nodes: Map<string, number>;
  local: Set<Candidate>;
}

function groupKeyOf({ ip, isDown, draining = false, ports }: Candidate): string {
  return JSON.stringify([
    familyOfText(ip),
    isDown,
    draining,
    ports?.map(({ protocol, port }) => [protocol, port]),
  ]);
}

/** The backends of one balancer that pass its health check. */
export class Pool {
  /** The marks in the buckets of each set of groups. */
  readonly marks = new Memo<number[]>();
  readonly #groups = new Map<string, BackendGroup>();
  #changes = 0;
  #candidates: readonly Candidate[] = [];

  /** Costs what has changed since the last call. */
  groupsOf(candidates: readonly Candidate[]): BackendGroup[] {
    this.marks.sweep();
    const { gone, fresh } = diffByIdentity(this.#candidates, candidates);
    for (const at of gone) this.#count(this.#candidates[at], -1);
    for (const at of fresh) this.#count(candidates[at], 1);
    this.#candidates = candidates;
    return [...this.#groups.values()];
  }

  #count(candidate: Candidate | undefined, change: 1 | -1): void {
    if (!candidate?.passes) return;
    const { ip, node, isLocal, ports, draining, isDown } = candidate;
    const key = groupKeyOf(candidate);
    const group = getOrCreate(this.#groups, key, () => ({
      key,
      version: 0,
      family: familyOfText(ip),
      ports,
      draining,
      isDown,
      buckets: new Buckets<Candidate>(),
      nodes: new Map<string, number>(),
      local: new Set<Candidate>(),
    }));
    const { buckets, nodes, local } = group;
    group.version = ++this.#changes;
    const action = change > 0 ? "add" : "delete";
    buckets[action](candidate);
    if (isLocal) local[action](candidate);
    const count = (nodes.get(node) ?? 0) + change;
    if (count > 0) nodes.set(node, count);
    else nodes.delete(node);
    if (buckets.size === 0) this.#groups.delete(key);
  }
}
