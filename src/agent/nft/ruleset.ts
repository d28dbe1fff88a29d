import { shared } from "../../util/intern.ts";
import { TABLE } from "../names.ts";
import { type Feed, Rows } from "../rows.ts";
import type { Table } from "./table.ts";

const keyOfElement = (element: string): string => element.split(" : ", 1)[0] ?? element;

function namesIn(listing: string, kinds: string): string[] {
  return [...listing.matchAll(new RegExp(`^\\t(?:${kinds}) (\\w+) \\{`, "gm"))].map(([, name = ""]) => name);
}

/** What the kernel has of the agent's table in one namespace. Throw it away if one of its scripts fails. */
export class Ruleset {
  readonly #table: string;
  #isKnown = false;
  #counters: ReadonlySet<string>;
  /** A set that is empty, or that the kernel fills, has no rows. */
  readonly #sets = new Map<string, Rows<string> | undefined>();
  readonly #chains = new Map<string, string | undefined>();

  /** A terse listing gives names but no content, so the first script rewrites everything. */
  constructor(listing = "", name = TABLE) {
    this.#table = `inet ${name}`;
    this.#counters = new Set(namesIn(listing, "counter"));
    for (const set of namesIn(listing, "set|map")) this.#sets.set(set, undefined);
    for (const chain of namesIn(listing, "chain")) this.#chains.set(chain, undefined);
  }

  /**
   * A transaction to run first when it takes over a table that lacks some of these sets. The kernel shows a new
   * set of concatenated ranges as empty until the end of its commit, some milliseconds after the rules that use it.
   */
  preparationFor({ sets }: Table): string[] {
    if (this.#isKnown || this.#chains.size === 0) return [];
    return [...sets]
      .filter(([name, { declaration }]) => !this.#sets.has(name) && isConcatenatedRanges(declaration))
      .flatMap(([name, { kind, declaration, elements = [] }]) => [
        `add ${kind} ${this.#table} ${name} { ${declaration}; }`,
        ...elementLines("add", this.#table, name, this.#update(name, elements).fresh),
      ]);
  }

  /** The one transaction that leads to this table. It never makes the table or a base chain again, which would let packets slip through. */
  scriptFor({ counters, sets, chains }: Table): string[] {
    const table = this.#table;
    const declare = this.#isKnown ? [] : [`add table ${table}`];
    const empty: string[] = [];
    const fill: string[] = [];

    for (const name of counters) if (!this.#counters.has(name)) declare.push(`add counter ${table} ${name}`);
    for (const [name, { kind, declaration, elements }] of sets) {
      const isThere = this.#sets.has(name);
      if (!isThere || !this.#isKnown) declare.push(`add ${kind} ${table} ${name} { ${declaration}; }`);
      const isUnread = !this.#isKnown && !this.#sets.get(name);
      const { gone, fresh } = this.#update(name, elements ?? []);
      const isChanged = gone.length + fresh.length > 0;
      const refills = elements && isThere && (isUnread || (isChanged && isPlainRanges(declaration)));
      empty.push(
        ...(refills ? [`flush ${kind} ${table} ${name}`] : elementLines("delete", table, name, gone)),
      );
      fill.push(...elementLines("add", table, name, refills ? (this.#sets.get(name)?.all ?? []) : fresh));
    }
    for (const [name, { hook, rules }] of chains) {
      const isThere = this.#chains.has(name);
      if (!isThere || !this.#isKnown)
        declare.push(`add chain ${table} ${name}${hook ? ` { type ${hook}; policy accept; }` : ""}`);
      const text = rules.join("\n");
      if (this.#chains.get(name) === text) continue;
      this.#chains.set(name, shared(text));
      if (isThere) empty.push(`flush chain ${table} ${name}`);
      for (const rule of rules) fill.push(`add rule ${table} ${name} ${rule}`);
    }

    const staleChains = [...this.#chains.keys()].filter(
      (name) => !chains.has(name) && this.#chains.delete(name),
    );
    const staleSets = [...this.#sets.keys()].filter((name) => !sets.has(name) && this.#sets.delete(name));
    // One that goes out of use later stays, so that its last drops can still be scraped.
    const staleCounters = this.#isKnown ? [] : [...this.#counters].filter((name) => !counters.has(name));
    this.#counters = counters;
    this.#isKnown = true;
    return [
      ...declare,
      ...empty,
      ...staleChains.map((name) => `flush chain ${table} ${name}`),
      ...fill,
      ...staleSets.map((name) => `delete set ${table} ${name}`),
      ...staleChains.map((name) => `delete chain ${table} ${name}`),
      ...staleCounters.map((name) => `delete counter ${table} ${name}`),
    ];
  }

  #update(set: string, feeds: readonly Feed<string>[]): { gone: string[]; fresh: string[] } {
    const hasItems = feeds.some(({ items }) => items.length > 0);
    const rows = this.#sets.get(set) ?? (hasItems ? new Rows(keyOfElement) : undefined);
    this.#sets.set(set, rows);
    const changes = rows?.update(feeds) ?? [];
    return {
      gone: changes.flatMap(({ before }) => (before === undefined ? [] : keyOfElement(before))),
      fresh: changes.flatMap(({ after }) => after ?? []),
    };
  }
}

/** Older releases of nft refuse a range that overlaps one that the same transaction deletes. */
function isPlainRanges(declaration: string): boolean {
  return declaration.includes("flags interval") && !declaration.includes(" . ");
}

/** Without verdicts, which name chains that are not there yet. */
function isConcatenatedRanges(declaration: string): boolean {
  return (
    declaration.includes("flags interval") && declaration.includes(" . ") && !declaration.includes("verdict")
  );
}

function elementLines(
  verb: "add" | "delete",
  table: string,
  set: string,
  elements: readonly string[],
): string[] {
  return elements.length > 0 ? [`${verb} element ${table} ${set} { ${elements.join(", ")} }`] : [];
}
