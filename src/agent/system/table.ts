import { messageOf } from "../../util/errors.ts";
import type { Netns } from "../linux/netns.ts";
import { nft } from "../linux/nftables.ts";
import { TABLE } from "../names.ts";
import { Ruleset } from "../nft/ruleset.ts";
import type { Table } from "../nft/table.ts";

/** Empty if the namespace does not have the agent's table. */
export function listTable(netns: Netns): Promise<string> {
  return nft(netns, [`list table inet ${TABLE}`]).catch((error: unknown) => {
    if (messageOf(error).includes("No such file or directory")) return "";
    throw error;
  });
}

/** The agent's nftables table in one namespace. */
export class KernelTable {
  readonly #netns: Netns;
  #ruleset?: Ruleset;

  constructor(netns: Netns) {
    this.#netns = netns;
  }

  get isKnown(): boolean {
    return this.#ruleset !== undefined;
  }

  /** The next `apply` rewrites it whole, as does the one after a failure. */
  distrust(): void {
    this.#ruleset = undefined;
  }

  /** Changes what differs, in one transaction. Resolves false if nothing does. */
  async apply(table: Table): Promise<boolean> {
    const known = this.#ruleset;
    this.distrust();
    const ruleset = known ?? new Ruleset(await listTable(this.#netns));
    const script = ruleset.scriptFor(table);
    if (script.length > 0) await nft(this.#netns, script);
    this.#ruleset = ruleset;
    return script.length > 0;
  }
}
