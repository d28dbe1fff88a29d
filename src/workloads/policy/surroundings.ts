import type { Namespace } from "../../api/builtin.ts";
import { networkKeyOf } from "../../api/member.ts";
import { podNamespaceOf } from "../../api/membership.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { keyOf, type Labels, specOf } from "../../api/object.ts";
import { labelOf } from "../../api/schema/selector.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { podInterfacesByNetwork } from "../../network/members.ts";
import { isPortLabel, numbersIn } from "../../network/policy/named-ports.ts";
import { namespacesIn } from "../../network/sharing.ts";
import { by } from "../../util/collections.ts";
import { parseAddress } from "../../util/ip/address.ts";
import { has } from "../../util/ip/intervals.ts";
import { covered } from "../../util/ip/prefix.ts";
import { readyPeersOf } from "../members.ts";
import type { PeeredPod, Surroundings } from "./translate.ts";

type Read = Reader<Namespace | Network | NetworkInterface>;

const interfacesByPortLabel = index(NetworkInterface, (nic) =>
  Object.keys(nic.metadata.labels ?? {})
    .filter(isPortLabel)
    .map((label) => `${networkKeyOf(nic)} ${label}`),
);

/** Pods are read only when a policy asks, so most Networks' policies do not wake for them. */
export function surroundingsOf(read: Read, network: Network): Surroundings {
  let peered: PeeredPod[] | undefined;
  const peeredPods = (): PeeredPod[] => (peered ??= podsOfPeers(read, network));
  return {
    namespaces: namespacesIn(read, network),
    peeredPods,
    numbersOf(label, direction) {
      const portOf = ({ metadata }: NetworkInterface): Labels => ({
        [label]: labelOf(metadata.labels, label) ?? "",
      });
      return numbersIn(label, [
        ...read.list(interfacesByPortLabel, `${keyOf(network)} ${label}`, portOf),
        ...(direction === "Egress" ? peeredPods() : []).map(({ labels }) => labels),
      ]);
    },
  };
}

function podOf(nic: NetworkInterface): { key: string; namespace?: string; labels: Labels; ips: string[] } {
  return {
    key: keyOf(nic),
    namespace: podNamespaceOf(nic),
    labels: nic.metadata.labels ?? {},
    ips: nic.status.ips ?? [],
  };
}

function podsOfPeers(read: Read, network: Network): PeeredPod[] {
  return readyPeersOf(network).flatMap(({ key, prefixes }) => {
    const peer = read.get(Network, key, specOf);
    if (!peer) return [];
    const namespaces = namespacesIn(read, peer);
    const exposed = prefixes.map((prefix) => ({ prefix, range: covered([prefix]) }));
    const prefixOf = (ip: string): string | undefined =>
      exposed.find(({ range }) => has(range, parseAddress(ip)))?.prefix;
    return read
      .list(podInterfacesByNetwork, key, podOf)
      .sort(by((pod) => pod.key))
      .flatMap(({ labels, ips, namespace: claimed }) => {
        const namespace = namespaces.find((one) => one.name === claimed);
        const reachable = ips.filter(prefixOf);
        const origin = { network: key, prefixes: reachable.flatMap((ip) => prefixOf(ip) ?? []) };
        return namespace && reachable.length > 0 ? { origin, namespace, labels, ips: reachable } : [];
      });
  });
}
