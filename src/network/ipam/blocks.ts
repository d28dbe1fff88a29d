import { AddressBlock, type AddressHolder } from "../../api/address-block.ts";
import { SHARD_SIZE } from "../../api/ledger.ts";
import { networkKeyOf } from "../../api/member.ts";
import type { WithMeta } from "../../api/object.ts";
import { type Index, index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { by, memoize } from "../../util/collections.ts";
import { addressName, bitsOf, familyOf } from "../../util/ip/address.ts";
import { type Interval, type IntervalSet, intervalSet, overlap } from "../../util/ip/intervals.ts";
import { type Prefix, parseAddressOrPrefix, parsePrefix, prefixAround } from "../../util/ip/prefix.ts";
import { indexByNetwork } from "../members.ts";

export type HolderName = Pick<AddressHolder, "kind" | "name">;

export interface Holding {
  range: Prefix;
  holder: AddressHolder;
}

const BLOCK_BITS = Math.log2(SHARD_SIZE);

export function isWide(range: Interval): boolean {
  return range.last - range.first >= BigInt(SHARD_SIZE);
}

/** The run that records a claim: the 64 addresses around it, or the claim itself if that is wider. */
export function blockPrefixFor(range: Prefix): Prefix {
  return isWide(range) ? range : prefixAround(range.first, bitsOf(familyOf(range.first)) - BLOCK_BITS);
}

/** Everyone who claims an address must write the same object, so its name follows from the address alone. */
export function blockNameFor(network: string, range: Prefix): string {
  const { first, length } = blockPrefixFor(range);
  return `${network}.${addressName(first)}-${length}`;
}

export type BlockContent = WithMeta<"name"> & Pick<AddressBlock, "spec">;

// By spec, which a block shares with what is selected from it.
const parseExtent = memoize(({ prefix }: AddressBlock["spec"]): Prefix => parsePrefix(prefix));

export const extentOf = ({ spec }: BlockContent): Prefix => parseExtent(spec);
export const holdingsIn = ({ spec }: BlockContent): Holding[] =>
  spec.holders.map((holder) => ({ range: parseAddressOrPrefix(holder.address), holder }));

export const takenIn = memoize(
  (block: AddressBlock): IntervalSet => intervalSet(holdingsIn(block).map(({ range }) => range)),
);

export function isRouted(address: string): boolean {
  return address.includes("/");
}

export function sameHolder(a: HolderName, b: HolderName): boolean {
  return a.kind === b.kind && a.name === b.name;
}

/** Someone other than `self` who holds part of the range. A holder's own claims may overlap. */
export function rivalAmong(
  holdings: readonly Holding[],
  range: Interval,
  self: HolderName,
): Holding | undefined {
  return holdings.find((holding) => overlap(holding.range, range) && !sameHolder(holding.holder, self));
}

/** The same one in whatever order the blocks come, or two operators would each write their own into status. */
export function rivalIn(
  blocks: readonly BlockContent[],
  range: Interval,
  self: HolderName,
): Holding | undefined {
  const touched = blocks.filter((block) => overlap(extentOf(block), range));
  for (const block of touched.sort(by(({ metadata }) => metadata.name))) {
    const rival = rivalAmong(holdingsIn(block), range, self);
    if (rival) return rival;
  }
  return undefined;
}

/** The blocks that touch a range. Changes to the others wake nobody. */
export function blocksTouching(
  read: Reader<AddressBlock>,
  blocks: Index<AddressBlock>,
  networkKey: string,
  range: Interval,
): BlockContent[] {
  const ifTouching = (block: AddressBlock): BlockContent | false =>
    overlap(extentOf(block), range) ? { metadata: { name: block.metadata.name }, spec: block.spec } : false;
  return read.list(blocks, networkKey, ifTouching).filter((block) => block !== false);
}

export const blocksByNetwork = indexByNetwork(AddressBlock);
export const wideBlocksByNetwork = index(AddressBlock, (block) =>
  isWide(extentOf(block)) ? networkKeyOf(block) : undefined,
);
