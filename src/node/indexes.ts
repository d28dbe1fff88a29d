import { MAX_NODE_INDEX } from "../api/limits.ts";
import { Node } from "../api/node.ts";
import { NodeIndex } from "../api/node-index.ts";
import { keyOf } from "../api/object.ts";
import type { Context } from "../controller/context.ts";
import {
  claimRefTo,
  holderKey,
  newClaimMetadata,
  planConfirmation,
  settleClaims,
} from "../controller/ledger/claims.ts";
import { ALL, everything, index } from "../kube/collection.ts";
import { nextFree } from "../util/ip/intervals.ts";

const indexesByNode = index(NodeIndex, (claim) => holderKey(claim, Node));

/** Gives each Node that has an address a number of its own, which its routers' MACs and marks are made from. */
export class NodeIndexes {
  #cursor?: bigint;

  async of(node: Node, ctx: Context<NodeIndex, NodeIndex>): Promise<number | undefined> {
    const confirmFirst = planConfirmation(ctx, NodeIndex, () => ctx.list(indexesByNode, keyOf(node)));
    const claim = await this.#claim(node, ctx);
    if (claim && node.status.index === undefined) await confirmFirst(claim);
    return claim && Number(claim.metadata.name);
  }

  async #claim(node: Node, ctx: Context<NodeIndex, NodeIndex>): Promise<NodeIndex | undefined> {
    const claimRef = claimRefTo(Node, node);
    const inStatus = node.status.index?.toString();
    const held = await settleClaims(ctx, NodeIndex, ctx.list(indexesByNode, keyOf(node)), {
      uid: node.metadata.uid,
      inStatus,
      fits: () => true,
      stamp: (claim) => ({ ...claim, spec: { claimRef } }),
    });
    if (held || !node.spec.address) return held;

    const claims = ctx.members(everything(NodeIndex), ALL, keyOf);
    const range = { first: 1n, last: BigInt(MAX_NODE_INDEX) };
    this.#cursor = nextFree([range], this.#cursor, (value) =>
      claims.has(String(value)) ? value : undefined,
    );
    const name = inStatus && !claims.has(inStatus) ? inStatus : this.#cursor?.toString();
    if (!name) throw new Error(`all ${MAX_NODE_INDEX} Node indexes are held`);
    return ctx.create(NodeIndex, { metadata: newClaimMetadata(name, claimRef), spec: { claimRef } });
  }
}
