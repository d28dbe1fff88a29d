// A regular expression as a nondeterministic automaton over bytes, by Thompson's construction.

import { type AST, RegExpParser } from "@eslint-community/regexpp";
import { getOrCreate } from "../../util/collections.ts";

/** It is no regular expression, or not one that an automaton of a modest size can match. */
export class BadPattern extends Error {}

const MAX_NODES = 2048;
const BYTES = Array.from({ length: 256 }, (_, byte) => String.fromCharCode(byte));
/** These mean something to RE2 or PCRE, and would silently mean something else here. */
const FOREIGN_ESCAPE = /^\\[ACEGHKNPQRVXZaehpz]$/;

export interface Node {
  /** The place of the bytes that it takes among the automaton's sets. Without it, it takes none. */
  set?: number;
  anchor?: "start" | "end";
  next: number[];
}

export const ACCEPT = 0;

export class Nfa {
  readonly nodes: Node[] = [{ next: [] }];
  /** For each, whether it has each byte. */
  readonly sets: boolean[][] = [];
  readonly start: number;
  readonly #setsByText = new Map<string, number>();
  readonly #flags: string;
  #visits = 0;

  constructor(source: string, ignoresCase: boolean) {
    const body = source.replace(/^\(\?i\)/, "");
    this.#flags = ignoresCase || body !== source ? "is" : "s";
    this.start = this.#either(parse(body).alternatives, ACCEPT);
  }

  #add(node: Node): number {
    return this.nodes.push(node) - 1;
  }

  #either(alternatives: readonly AST.Alternative[], then: number): number {
    const starts = alternatives.map(({ elements }) =>
      elements.reduceRight((next, element) => this.#element(element, next), then),
    );
    return this.#add({ next: starts });
  }

  #element(element: AST.Element, then: number): number {
    if (++this.#visits > MAX_NODES) throw new BadPattern("repeats too much");
    if (element.type === "Quantifier") return this.#repeated(element, then);
    if (element.type === "CapturingGroup" || (element.type === "Group" && !element.modifiers))
      return this.#either(element.alternatives, then);
    if (element.type === "Assertion" && (element.kind === "start" || element.kind === "end"))
      return this.#add({ anchor: element.kind, next: [then] });
    if (!["Character", "CharacterSet", "CharacterClass"].includes(element.type))
      throw new BadPattern("has a back-reference, a lookaround, a word boundary or inline flags");
    return this.#add({ set: this.#setOf(element.raw), next: [then] });
  }

  #repeated({ element, min, max }: AST.Quantifier, then: number): number {
    let first = then;
    if (max === Number.POSITIVE_INFINITY) {
      const loop: Node = { next: [then] };
      first = this.#add(loop);
      loop.next.push(this.#element(element, first));
    } else {
      for (let count = min; count < max; count++)
        first = this.#add({ next: [then, this.#element(element, first)] });
    }
    for (let count = 0; count < min; count++) first = this.#element(element, first);
    return first;
  }

  #setOf(text: string): number {
    return getOrCreate(this.#setsByText, text, () => {
      if (
        text.match(/\\./g)?.some((escape) => FOREIGN_ESCAPE.test(escape)) ||
        text === "\\" ||
        /.\[:/.test(text)
      )
        throw new BadPattern(`has ${text}, which ECMAScript reads differently`);
      const one = new RegExp(text, this.#flags);
      return this.sets.push(BYTES.map((byte) => one.test(byte))) - 1;
    });
  }
}

function parse(source: string): AST.Pattern {
  if (!/^[ -~]*$/.test(source)) throw new BadPattern("has characters outside ASCII");
  try {
    return new RegExpParser().parsePattern(source);
  } catch (error) {
    throw new BadPattern(
      `is not valid (${error instanceof SyntaxError ? error.message.replace(/.*: /, "") : "too deep"})`,
    );
  }
}
