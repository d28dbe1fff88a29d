import { networkKeyOf } from "../../api/member.ts";
import { index } from "../../kube/collection.ts";
import { view } from "../../kube/view.ts";
import { exposedParts } from "../desired/exposure.ts";
import { rangesHeldBy, type Site } from "../desired/objects.ts";
import { NETWORK_KINDS } from "../kinds.ts";
import type { Destination } from "../state.ts";
import { hostedNetworks, sites } from "../views.ts";
import { overlayNetworkAt, overlayNetworks, peeringsOf } from "./networks.ts";
import { podAddresses, podAddressesOf } from "./pods.ts";
import { isClusterAddress, servicePorts } from "./services.ts";

export interface SeenDestination extends Destination {
  /** The Network whose router sends there. */
  network: string;
}

export const placeInOverlay = (site: Site): Pick<Site, "index" | "isLocal"> => ({
  index: site.index,
  isLocal: site.isLocal,
});

/** Each interface that has an address and a Node, once for its own Network and once for each peer on this node. */
export const destinations = view(NETWORK_KINDS.Interface, {
  name: "destinations",
  reads: [overlayNetworks, hostedNetworks, sites, podAddresses, servicePorts],
  idOf: ({ network, isPeer }: SeenDestination) => (isPeer ? network : ""),
  derive(nic, read): SeenDestination[] {
    const node = nic.status.ips && nic.spec.nodeRef?.name;
    const site = node && read.get(sites, node, placeInOverlay);
    const network = site && overlayNetworkAt(read, networkKeyOf(nic));
    if (!node || !site || !network) return [];
    const seenFrom = (viewer: string, ranges: string[]): SeenDestination => ({
      network: viewer,
      networkId: network.id,
      node,
      nodeIndex: site.index,
      isLocal: site.isLocal,
      isPeer: viewer !== network.key,
      ranges,
    });
    const held = rangesHeldBy(nic);
    const own = site.isLocal ? [] : held.concat(podAddressesOf(read, nic).map(({ podIP }) => podIP));
    const ofPeers = peeringsOf(read, network)
      .filter(({ peer }) => read.has(hostedNetworks, peer.key))
      .map(({ peer, ours }) =>
        seenFrom(
          peer.key,
          exposedParts(held, ours, (ip) => isClusterAddress(read, peer.key, ip)),
        ),
      );
    return [seenFrom(network.key, own), ...ofPeers];
  },
});

export const destinationsByNetwork = index(destinations, ({ network }) => network);
