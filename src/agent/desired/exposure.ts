import { formatAddress } from "../../util/ip/address.ts";
import { overlap } from "../../util/ip/intervals.ts";
import { formatPrefix, parseAddressOrPrefix } from "../../util/ip/prefix.ts";

/**
 * The parts of a peer's addresses and prefixes that it exposes.
 * A peer chooses its own addresses, so it never gets one that `isTaken` in the Network that sees it.
 */
export function exposedParts(
  ranges: readonly string[],
  exposed: readonly string[],
  isTaken: (address: string) => boolean,
): string[] {
  const isFree = (range: string): boolean => {
    const { first, last } = parseAddressOrPrefix(range);
    return first !== last || !isTaken(formatAddress(first));
  };
  return ranges.flatMap((text) => {
    // Of two prefixes that overlap, one holds the other, so what they share is the narrower.
    const range = parseAddressOrPrefix(text);
    const touching = exposed.map(parseAddressOrPrefix).filter((prefix) => overlap(prefix, range));
    return (
      touching.some(({ length }) => length <= range.length) ? [text] : touching.map(formatPrefix)
    ).filter(isFree);
  });
}
