// A regular expression as a deterministic automaton, which takes one step for each byte and never backtracks.

import { LRUCache } from "lru-cache";
import { getOrCreate } from "../../util/collections.ts";
import { ACCEPT, BadPattern, Nfa } from "./nfa.ts";

const MAX_SOURCE_LENGTH = 1024;
const MAX_STATES = 512;
/** A few milliseconds of the operator's time. */
const MAX_STEPS = 200_000;

export interface Dfa {
  /** For each byte, its column. Bytes that the expression does not tell apart share one. */
  columns: number[];
  /** The first is the start. */
  states: { accepts: boolean; next: number[] }[];
}

const recent = new LRUCache<string, Dfa | BadPattern>({
  maxSize: 2 ** 21,
  sizeCalculation: (dfa) => 1024 + (dfa instanceof BadPattern ? 0 : cellsOf(dfa)),
});

export function compile(source: string, ignoresCase = false): Dfa {
  if (source.length > MAX_SOURCE_LENGTH)
    throw new BadPattern(`is longer than ${MAX_SOURCE_LENGTH} characters`);
  const result = getOrCreate<string, Dfa | BadPattern>(recent, `${ignoresCase} ${source}`, () => {
    try {
      return determinize(new Nfa(source, ignoresCase));
    } catch (error) {
      if (error instanceof BadPattern) return error;
      throw error;
    }
  });
  if (result instanceof BadPattern) throw result;
  return result;
}

export const cellsOf = ({ states }: Dfa): number => states.length * (states[0]?.next.length ?? 0);

export function accepts({ columns, states }: Dfa, text: string): boolean {
  let state = 0;
  for (const byte of Buffer.from(text)) state = states[state]?.next[columns[byte] ?? 0] ?? 0;
  return states[state]?.accepts ?? false;
}

/** The subset construction. */
function determinize({ nodes, sets, start }: Nfa): Dfa {
  const kinds = new Map<string, number>();
  const columnOf = (byte: number): number =>
    getOrCreate(kinds, sets.map((set) => Number(set[byte])).join(""), () => kinds.size);
  const columns = Array.from({ length: 256 }, (_, byte) => columnOf(byte));
  const examples = [...kinds.values()].map((column) => columns.indexOf(column));

  let steps = 0;
  const closure = (from: readonly number[], anchors: readonly string[]): number[] => {
    const reached = new Set(from);
    for (const at of reached) {
      const { set, anchor, next = [] } = nodes[at] ?? {};
      if (set === undefined && (!anchor || anchors.includes(anchor)))
        for (const one of next) reached.add(one);
    }
    steps += reached.size;
    return [...reached].sort((a, b) => a - b);
  };

  const subsets = [closure([start], ["start"])];
  const numbers = new Map<string, number>();
  const states: Dfa["states"] = [];
  for (const subset of subsets) {
    const next = examples.map((byte) => {
      const moved = subset.flatMap((at) =>
        sets[nodes[at]?.set ?? -1]?.[byte] ? (nodes[at]?.next ?? []) : [],
      );
      const target = closure(moved, []);
      steps += subset.length;
      if (steps > MAX_STEPS || subsets.length > MAX_STATES) throw new BadPattern("is too complex");
      return getOrCreate(numbers, target.join(), () => subsets.push(target) - 1);
    });
    const atEnd = closure(subset, states.length === 0 ? ["start", "end"] : ["end"]);
    states.push({ accepts: atEnd.includes(ACCEPT), next });
  }
  return { columns, states };
}
