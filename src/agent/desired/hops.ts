import { by, getOrCreate } from "../../util/collections.ts";
import type { Hop } from "../state.ts";
import type { Memo } from "./memo.ts";
import type { Dependencies, Site } from "./objects.ts";

const OWN_SLOT = 1;
const PEER_SLOTS = 32_000;

/** A hop's mark has a slot for its Network, and its Node's index. */
export function hopMark({ index }: Pick<Site, "index">, slot = OWN_SLOT): number {
  return slot * 0x10000 + index;
}

/** The routers that this one sends to. */
export class Hops {
  readonly self: Hop;
  readonly #around: Dependencies;
  readonly #memo: Memo<Hop>;
  readonly #slots = new Map<number, number>();
  readonly #hops = new Map<number, Hop>();

  constructor(networkId: number, peerIds: readonly number[], around: Dependencies, memo: Memo<Hop>) {
    this.#around = around;
    this.#memo = memo;
    this.#slots.set(networkId, OWN_SLOT);
    // Open connections remember marks, so a peer's slot follows from its ID and not from its place in a list.
    for (const id of peerIds.toSorted((a, b) => a - b)) {
      let slot = OWN_SLOT + 1 + (id % PEER_SLOTS);
      while ([...this.#slots.values()].includes(slot)) slot++;
      this.#slots.set(id, slot);
    }
    this.self = this.#at(networkId, around.self);
  }

  /** Nothing for a Node that is not part of the overlay. */
  to(networkId: number, node: string | undefined): Hop | undefined {
    const site = this.#around.siteOf(node);
    return site && this.#at(networkId, site);
  }

  get others(): Hop[] {
    return [...this.#hops.values()].filter((hop) => hop !== this.self).sort(by((hop) => hop.mark));
  }

  #at(networkId: number, site: Site): Hop {
    const mark = hopMark(site, this.#slots.get(networkId));
    return getOrCreate(this.#hops, mark, () => {
      const hop = { networkId, nodeIndex: site.index, remote: site.isLocal ? undefined : site.address, mark };
      return this.#memo.of(mark, hop, () => hop);
    });
  }
}
