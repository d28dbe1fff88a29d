import { Namespace } from "../api/builtin.ts";
import { admits } from "../api/membership.ts";
import { Network } from "../api/network.ts";
import { specOf } from "../api/object.ts";
import type { KindReader } from "../controller/confirm.ts";
import { labelsOf } from "./tenant-limits.ts";

type Read = Pick<KindReader<Network | Namespace>, "get">;

/** False for a Network that does not exist. */
export function isSharedWith(read: Read, networkKey: string, namespace: string): boolean {
  const network = read.get(Network, networkKey, specOf);
  return network !== undefined && admits(network, namespace, read.get(Namespace, namespace, labelsOf));
}

/** They count against the owner's limits and come from its pools, so they need a consent of their own. */
export function sharesPublicAddresses(read: Read, networkKey: string): boolean {
  return read.get(Network, networkKey, ({ spec }) => spec.sharedWith?.publicAddresses === true) === true;
}
