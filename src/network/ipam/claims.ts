import { AddressBlock } from "../../api/address-block.ts";
import { type Member, networkKeyOf } from "../../api/member.ts";
import { keyOf, siblingKey } from "../../api/object.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import {
  type BlockContent,
  blocksTouching,
  extentOf,
  type Holding,
  holdingsIn,
  isWide,
  rivalIn,
  wideBlocksByNetwork,
} from "./blocks.ts";

/**
 * A wide prefix and the addresses under it are in different objects, so no precondition keeps them apart.
 * The prefix is written as tentative, and is confirmed only if a later read shows nobody under it.
 * So a claim under a confirmed prefix came second and is `invalid`; under a tentative one it is `contested`.
 */
export type ClaimState = "confirmed" | "contested" | "invalid";

export interface PrivateClaim extends Holding {
  networkKey: string;
  block: string;
  state: ClaimState;
}

/** Each entry of each block on its own, so that a write to a block wakes only the holders that it concerns. */
export const privateClaims = view(AddressBlock, {
  name: "private claims",
  reads: [AddressBlock],
  idOf: ({ holder }: PrivateClaim) => `${holder.address} ${holder.kind} ${holder.name}`,
  derive(block, read): PrivateClaim[] {
    const extent = extentOf(block);
    const networkKey = networkKeyOf(block);
    const above = isWide(extent) ? [] : blocksTouching(read, wideBlocksByNetwork, networkKey, extent);
    const key = keyOf(block);
    return holdingsIn(block).map((holding) => ({
      range: holding.range,
      holder: holding.holder,
      networkKey,
      block: key,
      state: block.spec.tentative ? "contested" : standingUnder(above, holding),
    }));
  },
});

function standingUnder(wideBlocks: readonly BlockContent[], { range, holder }: Holding): ClaimState {
  const rivals = wideBlocks.filter((wide) => rivalIn([wide], range, holder));
  if (rivals.length === 0) return "confirmed";
  return rivals.every((wide) => wide.spec.tentative) ? "contested" : "invalid";
}

const claimsByHolder = index(privateClaims, ({ networkKey, holder }) => siblingKey(networkKey, holder.name));

/** The claims in this object's name, whichever UID they carry. */
export function privateClaimsOf(read: Reader<PrivateClaim>, member: Member): PrivateClaim[] {
  return read
    .list(claimsByHolder, keyOf(member))
    .filter(({ networkKey, holder }) => holder.kind === member.kind && networkKey === networkKeyOf(member));
}
