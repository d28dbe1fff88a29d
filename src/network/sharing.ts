import { Namespace } from "../api/builtin.ts";
import { admits } from "../api/membership.ts";
import { Network } from "../api/network.ts";
import { specOf } from "../api/object.ts";
import type { KindReader } from "../controller/confirm.ts";
import { labelsOf } from "./tenant-limits.ts";

/** False for a Network that does not exist. */
export function isSharedWith(
  read: Pick<KindReader<Network | Namespace>, "get">,
  networkKey: string,
  namespace: string,
): boolean {
  const network = read.get(Network, networkKey, specOf);
  return network !== undefined && admits(network, namespace, read.get(Namespace, namespace, labelsOf));
}
