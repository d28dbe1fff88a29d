import { POD_NAMESPACE } from "../api/annotations.ts";
import { Namespace } from "../api/builtin.ts";
import { networkOfNamespace } from "../api/membership.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { parseKey } from "../api/object.ts";
import { ServiceRouting } from "../api/service-routing.ts";
import { unique } from "../util/collections.ts";
import type { ClusterReader } from "./reader.ts";
import { Snapshot } from "./snapshot.ts";

/** The other namespaces that have the interfaces of this one's Pods. Without its label, what was derived from that tells. */
export async function networkOwnersOf(reader: ClusterReader, namespace: string): Promise<string[]> {
  const found = await reader.getIfAllowed(Namespace, namespace);
  const derived = new Snapshot();
  if (found === false)
    await Promise.all([
      reader.readIfAllowed([NetworkInterface], { labelSelector: `${POD_NAMESPACE}=${namespace}` }, derived),
      reader.readIfAllowed([ServiceRouting], namespace, derived),
    ]);
  const owners = [
    found ? networkOfNamespace(found)?.namespace : undefined,
    ...derived.all(NetworkInterface).map(({ metadata }) => metadata.namespace),
    ...derived.all(ServiceRouting).map(({ spec }) => parseKey(spec.network).namespace),
  ];
  return unique(owners.flatMap((owner) => (owner && owner !== namespace ? owner : [])));
}
