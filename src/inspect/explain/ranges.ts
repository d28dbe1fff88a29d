import { parseAddress } from "../../util/ip/address.ts";
import { overlap, single } from "../../util/ip/intervals.ts";
import { parseAddressOrPrefix } from "../../util/ip/prefix.ts";

/** The first of these addresses and prefixes that holds the address. */
export function around(address: string, ranges: readonly string[] = []): string | undefined {
  const wanted = single(parseAddress(address));
  return ranges.find((range) => overlap(parseAddressOrPrefix(range), wanted));
}
