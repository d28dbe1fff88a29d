// What must hold once the faults have stopped and the operator has come to rest.

import { AddressBlock } from "../../src/api/address-block.ts";
import { AddressHistory } from "../../src/api/address-history.ts";
import { ClusterNetwork } from "../../src/api/cluster-network.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { LoadBalancerRouting } from "../../src/api/load-balancer-routing.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { NodeIndex } from "../../src/api/node-index.ts";
import { auditFindings, ledgerProblems, statusProblems } from "../support/invariants.ts";
import { areNeighbours, isLive, matches, titleOf } from "./history.ts";

/** Reasons that say that the operator itself has yet to act. */
const AT_WORK = ["Allocating", "Scheduling", "Pending", "ReconcileFailed"];

export function unfinishedIn(state) {
  const objects = [...state.values()].flat();
  return [
    ...statusProblems(state),
    ...ledgerProblems(state),
    ...leaksIn(state, objects),
    ...objects.flatMap((object) =>
      whyNotDone(state, object).map((problem) => `${titleOf(object)} ${problem}`),
    ),
    ...auditFindings(state).map(({ message }) => `audit: ${message}`),
  ];
}

/** After everything that people wrote has been deleted. The ClusterNetwork comes from the cluster itself, and the history must stay. */
export function leftoversIn(state) {
  return [...state.values()]
    .flat()
    .filter(({ kind }) => kind !== ClusterNetwork.name && kind !== AddressHistory.name)
    .map((object) => `leak: ${titleOf(object)} is left`);
}

function leaksIn(state, objects) {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const all = (...kinds) => kinds.flatMap((kind) => state.get(kind));
  const isRetained = (claim) =>
    (claim.spec.reclaimPolicy === "Retain" || claim.spec.transferTo) && isLive(claim);
  const holders = [
    ...all(IPAddress, NetworkID, NodeIndex)
      .filter((claim) => !isRetained(claim))
      .map((claim) => [claim, claim.spec.claimRef]),
    ...all(IPAddress).map((claim) => [claim, claim.spec.usedBy]),
    ...all(AddressBlock, NATTable).flatMap((shard) => shard.spec.holders.map((holder) => [shard, holder])),
    ...objects.filter(isLive).map((child) => [child, child.metadata.ownerReferences?.[0]]),
  ];
  return holders
    .filter(([, holder]) => holder && !uids.has(holder.uid))
    .map(([record, { name }]) => `leak: ${titleOf(record)} names ${name}, which is gone`);
}

function whyNotDone(state, object) {
  const { kind, metadata, spec, status } = object;
  const reasons = status.conditions?.map(({ reason }) => reason) ?? [];
  const network = spec.networkRef && state.find(Network, metadata.namespace, spec.networkRef.name);
  const mayWait = ["Network", "IP"].includes(kind) && reasons.includes("InUse");
  return [
    ...AT_WORK.filter((reason) => reasons.includes(reason)).map((reason) => `is still ${reason}`),
    network && isLive(network) && reasons.includes("NetworkNotFound") && "has not found its Network",
    !isLive(object) && status.conditions && !mayWait && "is still being deleted",
    kind === LoadBalancer.name &&
      mismatch(backendsOf(state, object), selected(state, object, spec.networkInterfaceSelector)),
    kind === NetworkPolicy.name && miscount(status.targets, targetsOf(state, object)),
  ].filter(Boolean);
}

function selected(state, owner, selector) {
  // A balancer has no family, and so no backends, while all that it asks for are IPs that it does not have.
  if (owner.spec.ips?.every(({ ipRef }) => ipRef) && !owner.status.ips) return [];
  const blocks = state.get(AddressBlock).filter((block) => areNeighbours(block, owner));
  const addressed = new Set(
    blocks.flatMap(({ spec }) =>
      spec.holders
        .filter(({ address }) => owner.kind === "NetworkPolicy" || /^[\d.]+$/.test(address))
        .map(({ uid }) => uid),
    ),
  );
  return state
    .get(NetworkInterface)
    .filter((nic) => addressed.has(nic.metadata.uid) && matches(selector, nic))
    .map(({ metadata }) => metadata.name);
}

const shardsOf = (state, kind, { metadata }) =>
  state.get(kind).filter((shard) => shard.metadata.ownerReferences?.[0]?.uid === metadata.uid);
const backendsOf = (state, balancer) =>
  shardsOf(state, LoadBalancerRouting, balancer).flatMap(({ spec }) => spec.backends.map(({ name }) => name));
const targetsOf = (state, { metadata, spec }) =>
  state
    .get(NetworkInterface)
    .filter(
      (nic) =>
        nic.metadata.namespace === metadata.namespace && nic.spec.networkRef.name === spec.networkRef.name,
    )
    .filter((nic) => matches(spec.networkInterfaceSelector, nic)).length;

const miscount = (counted, expected) =>
  counted !== expected && `counts ${counted} targets and not ${expected}`;

function mismatch(listed, expected) {
  const [is, should] = [listed, expected].map((names) => names.toSorted().join());
  return is !== should && `lists [${is}] and not [${should}]`;
}
