import { AddressBlock, type AddressHolder } from "../../api/address-block.ts";
import { Network } from "../../api/network.ts";
import { keyOf } from "../../api/object.ts";
import { type ConditionResult, waiting } from "../../controller/condition-result.ts";
import { view } from "../../kube/view.ts";
import { by } from "../../util/collections.ts";
import { covers } from "../../util/ip/intervals.ts";
import { covered } from "../../util/ip/prefix.ts";
import { listSome } from "../../util/text.ts";
import { blocksByNetwork, extentOf, holdingsIn } from "./blocks.ts";

/** Those who keep an address that an edit has taken out of the Network. A cloud's subnets allow no such edit. */
export function strandedIn({ spec }: Network, blocks: readonly AddressBlock[]): AddressHolder[] {
  const whole = covered(spec.prefixes);
  // Without prefixes, interfaces bring their own addresses.
  if (whole.length === 0 || spec.className !== undefined) return [];
  return blocks
    .filter((block) => !covers(whole, extentOf(block)))
    .flatMap(holdingsIn)
    .filter(({ range }) => !covers(whole, range))
    .sort(
      by(
        ({ range }) => range.first,
        ({ holder }) => holder.address,
      ),
    )
    .map(({ holder }) => holder);
}

/** What a Network says while it has stranded addresses. */
export const strandings = view(Network, {
  name: "stranded addresses",
  reads: [AddressBlock],
  derive(network, read): ConditionResult | undefined {
    const whole = covered(network.spec.prefixes);
    const ifOutside = (block: AddressBlock): AddressBlock | false => !covers(whole, extentOf(block)) && block;
    const blocks = read.list(blocksByNetwork, keyOf(network), ifOutside).filter((block) => block !== false);
    const stranded = strandedIn(network, blocks);
    if (stranded.length === 0) return undefined;
    const holders = listSome(stranded.map(({ address, kind, name }) => `${address} of ${kind} ${name}`));
    return waiting(
      "AddressesStranded",
      `spec.prefixes no longer cover ${holders}; put the prefix back, or make each holder again`,
    );
  },
});
