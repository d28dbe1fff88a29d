// Every agent matches a policy's peers against the interfaces that it has anyway, so an edit needs no operator.

import { networkKeyOf } from "../../api/member.ts";
import type { NetworkPolicy } from "../../api/network-policy.ts";
import { keyOf } from "../../api/object.ts";
import { index } from "../../kube/collection.ts";
import { view } from "../../kube/view.ts";
import { rulesOf } from "../../network/policy/rules.ts";
import { by, uniqueBy } from "../../util/collections.ts";
import { type Family, familyOfText } from "../../util/ip/address.ts";
import { holdsPod, type PeerList, PODS, peerListOf, selectsLabels } from "../desired/peer-lists.ts";
import { BY_NETWORK, NETWORK_KINDS } from "../kinds.ts";
import { within } from "./held.ts";
import { podAddresses, podAddressesOf } from "./pods.ts";

/** One address of an interface, and the IDs of the lists of peers that match it. */
export interface PolicyPeer {
  network: string;
  address: string;
  lists: string[];
}

const listsIn = ({ spec }: NetworkPolicy): PeerList[] => rulesOf(spec).map(({ peers }) => peerListOf(peers));

/** An edit that leaves these as they are, such as one of ports, looks at no interface. */
const peerLists = view(NETWORK_KINDS.Network, {
  name: "lists of peers",
  reads: [NETWORK_KINDS.Policy],
  derive(network, read) {
    const all = uniqueBy(read.list(BY_NETWORK.policies, keyOf(network), listsIn).flat(), ({ id }) => id);
    all.sort(by(({ id }) => id));
    return {
      bySelector: all.filter(({ selectors }) => selectors.length > 0),
      byBlock: all.filter(({ blocks }) => blocks.length > 0),
    };
  },
});

const bySelector = (lists: { bySelector: PeerList[] }): PeerList[] => lists.bySelector;
const byBlock = (lists: { byBlock: PeerList[] }): PeerList[] => lists.byBlock;

export const policyPeers = view(NETWORK_KINDS.Interface, {
  name: "peers of policies",
  reads: [peerLists, podAddresses],
  idOf: ({ address }: PolicyPeer) => address,
  derive(nic, read): PolicyPeer[] {
    const network = networkKeyOf(nic);
    const selecting = (read.get(peerLists, network, bySelector) ?? []).filter((list) =>
      selectsLabels(list, nic.metadata.labels),
    );
    const pods = podAddressesOf(read, nic);
    return (nic.status.ips ?? []).flatMap((ip) => {
      const pod = pods.find((one) => one.ip === ip);
      const holding = pod
        ? (read.get(peerLists, network, byBlock) ?? []).filter((list) => holdsPod(list, pod))
        : [];
      const lists = [...new Set([...selecting, ...holding].map(({ id }) => id))].concat(pod ? PODS : []);
      return lists.length === 0
        ? []
        : [ip].concat(pod?.podIP ?? []).map((address) => ({ network, address, lists }));
    });
  },
});

export const listKey = (network: string, list: string, family: Family): string =>
  within(network, `${list} ${family}`);

export const peersByNetwork = index(policyPeers, ({ network }) => network);
export const peersByList = index(policyPeers, ({ network, address, lists }) =>
  lists.map((list) => listKey(network, list, familyOfText(address))),
);
