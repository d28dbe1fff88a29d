import { AddressBlock } from "../../api/address-block.ts";
import { networkKeyOf } from "../../api/member.ts";
import { Network } from "../../api/network.ts";
import { keyOf } from "../../api/object.ts";
import { index } from "../../kube/collection.ts";
import { view } from "../../kube/view.ts";
import { attempt } from "../../util/errors.ts";
import { covers, type IntervalSet, union } from "../../util/ip/intervals.ts";
import { Coverage } from "../coverage.ts";
import { blockNameFor, extentOf, isWide, takenIn } from "./blocks.ts";

export interface Space {
  taken: IntervalSet;
}

/** Its name keeps every other such block away from its addresses. A wide block has no such proof, nor one edited by hand. */
function isExclusive(block: AddressBlock): boolean {
  const extent = extentOf(block);
  if (isWide(extent) || block.metadata.name !== blockNameFor(block.spec.networkRef.name, extent))
    return false;
  return attempt(() => takenIn(block))?.every((run) => covers([extent], run)) ?? false;
}

const exclusiveBlocks = index(AddressBlock, (block) =>
  isExclusive(block) ? networkKeyOf(block) : undefined,
);
const otherBlocks = index(AddressBlock, (block) => (isExclusive(block) ? undefined : networkKeyOf(block)));

export const spaces = view(Network, {
  name: "address spaces",
  reads: [AddressBlock],
  memory: () => new Coverage(exclusiveBlocks, takenIn),
  derive(network, read, exclusive): Space {
    const key = keyOf(network);
    const [most, others] = [exclusive.read(read, key), read.list(otherBlocks, key, takenIn)];
    return { taken: others.length > 0 ? union(most, others.flat()) : most };
  },
});
