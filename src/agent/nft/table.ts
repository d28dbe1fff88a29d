import { unique } from "../../util/collections.ts";
import { type Feed, listed } from "../rows.ts";

interface NftSet {
  kind: "set" | "map";
  declaration: string;
  /** Absent for a set that the kernel fills. A map's elements read `key : value`. */
  elements?: readonly Feed<string>[];
}

interface Chain {
  hook?: string;
  rules: readonly string[];
}

/** The agent's one nftables table in a namespace. Nothing in it is text that a user wrote. */
export class Table {
  readonly counters = new Set<string>();
  readonly sets = new Map<string, NftSet>();
  readonly chains = new Map<string, Chain>();

  /** Each of these returns how a rule refers to what it declares. */
  counter(name: string): string {
    this.counters.add(name);
    return `counter name "${name}"`;
  }

  set(name: string, declaration: string, elements?: Iterable<string>): string {
    return this.fed("set", name, declaration, elements && [listed(unique(elements))]);
  }

  map(
    name: string,
    declaration: string,
    entries?: Iterable<readonly [string | number, string | number]>,
  ): string {
    const elements = entries && Array.from(new Map(entries), ([key, value]) => `${key} : ${value}`);
    return this.fed("map", name, declaration, elements && [listed(elements)]);
  }

  /** For a set or map that grows with the Network. */
  fed(kind: NftSet["kind"], name: string, declaration: string, elements?: readonly Feed<string>[]): string {
    this.sets.set(name, { kind, declaration, elements });
    return `@${name}`;
  }

  chain(name: string, rules: readonly string[], hook?: string): string {
    this.chains.set(name, { rules, hook });
    return name;
  }
}
