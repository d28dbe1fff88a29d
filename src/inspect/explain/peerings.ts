import type { Network, Peering } from "../../api/network.ts";
import { keyOf, refKey } from "../../api/object.ts";
import { peerOf } from "../../network/peering/link.ts";
import { around } from "./ranges.ts";

/** The Ready peering whose other side exposes the address. */
export function peeringTo({ spec, status }: Network, address: string): Peering | undefined {
  const ready = status.peerings?.find(
    ({ state, prefixes }) => state === "Ready" && around(address, prefixes),
  );
  return spec.peerings?.find(({ name }) => name === ready?.name);
}

export function peeringWith(network: Network, peerKey: string): Peering | undefined {
  return network.spec.peerings?.find((one) => refKey(peerOf(network, one)) === peerKey);
}

/** Nothing for a peering that is Ready. */
export function whyNotInEffect({ status }: Network, peering: Peering): string | undefined {
  const { state = "Pending", message = "not looked at yet" } =
    status.peerings?.find(({ name }) => name === peering.name) ?? {};
  return state === "Ready" ? undefined : `${peering.name} is ${state}: ${message}`;
}

export function whyNotPeered(network: Network, peerKey: string): string | undefined {
  const peering = peeringWith(network, peerKey);
  if (!peering) return `that is not peered with ${keyOf(network)}`;
  const cause = whyNotInEffect(network, peering);
  return cause && `the peering ${cause}`;
}
