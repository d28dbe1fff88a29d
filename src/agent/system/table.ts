import { messageOf } from "../../util/errors.ts";
import type { Netns } from "../linux/netns.ts";
import { nft } from "../linux/nftables.ts";
import { TABLE } from "../names.ts";
import { Ruleset } from "../nft/ruleset.ts";
import type { Table } from "../nft/table.ts";

/** Empty if the namespace does not have the agent's table. */
export function listTable(netns: Netns, name = TABLE): Promise<string> {
  return nft(netns, [`list table inet ${name}`]).catch((error: unknown) => {
    if (messageOf(error).includes("No such file or directory")) return "";
    throw error;
  });
}

/** One of the agent's nftables tables in one namespace. */
export class KernelTable {
  readonly #netns: Netns;
  readonly #name: string;
  #ruleset?: Ruleset;

  constructor(netns: Netns, name = TABLE) {
    this.#name = name;
    this.#netns = netns;
  }

  get isKnown(): boolean {
    return this.#ruleset !== undefined;
  }

  /** The next `apply` rewrites it whole, as does the one after a failure. */
  distrust(): void {
    this.#ruleset = undefined;
  }

  /** Changes what differs, with all rules in one transaction. Resolves with the number of transactions. */
  async apply(table: Table): Promise<number> {
    const known = this.#ruleset;
    this.distrust();
    const ruleset = known ?? new Ruleset(await listTable(this.#netns, this.#name), this.#name);
    const scripts = [ruleset.preparationFor(table), ruleset.scriptFor(table)].filter(
      ({ length }) => length > 0,
    );
    for (const script of scripts) await nft(this.#netns, script);
    this.#ruleset = ruleset;
    return scripts.length;
  }
}
