// The namespaces that a label puts into a Network, and what keeps their Pods out of it.

import { AddressBlock } from "../../api/address-block.ts";
import { NETWORK } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { LoadBalancerRouting } from "../../api/load-balancer-routing.ts";
import { networkKeyOf } from "../../api/member.ts";
import { admits, networkOfNamespace } from "../../api/membership.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { isTerminating, keyOf, type ObjectRef, refKey } from "../../api/object.ts";
import { Pod } from "../../api/workloads.ts";
import { asksForNetwork, hasEnded } from "../../workloads/pod-plan.ts";
import { originOf } from "../names.ts";
import type { ClusterReader } from "../reader.ts";
import type { Cause, NotReady } from "../readiness.ts";
import { networkOwnersOf } from "../shared-networks.ts";
import { Snapshot } from "../snapshot.ts";

export interface LabelledNamespace {
  name: string;
  network: string;
  /** The Network is in a namespace that the caller may not read. */
  networkHidden?: true;
}

export interface Membership {
  namespaces: LabelledNamespace[];
  problems: NotReady[];
  /** The kinds that the caller may not read. */
  hidden: string[];
}

/** Also adds to the snapshot what this namespace has in another one's Network. */
export async function readMembership(
  reader: ClusterReader,
  namespace: string | undefined,
  snapshot: Snapshot,
): Promise<Membership> {
  const hidden = new Set<string>();
  const unread = new Set<string>();
  if (!(await readNamespaces(reader, namespace, snapshot))) hidden.add(Namespace.name);
  if (namespace !== undefined)
    for (const owner of await networkOwnersOf(reader, namespace))
      if (!(await readShare(reader, namespace, owner, snapshot))) unread.add(owner);

  await Promise.all(
    snapshot
      .all(Namespace)
      .filter(networkOfNamespace)
      .map(async ({ metadata }) => {
        if (!(await reader.readIfAllowed([Pod], metadata.name, snapshot))) hidden.add(Pod.name);
      }),
  );
  return { ...membershipOf(snapshot, unread), hidden: [...hidden] };
}

async function readNamespaces(
  reader: ClusterReader,
  name: string | undefined,
  into: Snapshot,
): Promise<boolean> {
  if (name === undefined) return reader.readIfAllowed([Namespace], { labelSelector: NETWORK }, into);
  const found = await reader.getIfAllowed(Namespace, name);
  if (found) into.put(Namespace, found);
  return found !== false;
}

async function readShare(
  reader: ClusterReader,
  guest: string,
  owner: string,
  into: Snapshot,
): Promise<boolean> {
  const theirs = new Snapshot();
  const kinds = [Network, AddressBlock, NetworkInterface, NetworkPolicy, LoadBalancer, LoadBalancerRouting];
  if (!(await reader.readIfAllowed(kinds, owner, theirs))) return false;
  const labelled = into.all(Namespace).flatMap((one) => networkOfNamespace(one) ?? []);
  const keys = new Set(labelled.map(refKey));
  for (const nic of theirs.all(NetworkInterface).filter((one) => originOf(one)?.namespace === guest)) {
    into.put(NetworkInterface, nic);
    keys.add(networkKeyOf(nic));
  }
  for (const policy of theirs.all(NetworkPolicy))
    if (originOf(policy)?.namespace === guest) into.put(NetworkPolicy, policy);
  for (const balancer of theirs.all(LoadBalancer))
    if (originOf(balancer)?.namespace === guest) into.put(LoadBalancer, balancer);
  for (const routing of theirs.all(LoadBalancerRouting))
    if (into.get(LoadBalancer, { namespace: owner, ...routing.spec.loadBalancerRef }))
      into.put(LoadBalancerRouting, routing);
  for (const network of theirs.all(Network)) if (keys.has(keyOf(network))) into.put(Network, network);
  for (const block of theirs.all(AddressBlock))
    if (keys.has(networkKeyOf(block))) into.put(AddressBlock, block);
  return true;
}

/** `unread` has the namespaces whose Networks are not known. */
export function membershipOf(snapshot: Snapshot, unread: ReadonlySet<string>): Omit<Membership, "hidden"> {
  const labelled = snapshot.all(Namespace).flatMap((namespace) => {
    const ref = networkOfNamespace(namespace);
    return ref && !isTerminating(namespace) ? { namespace, ref, name: namespace.metadata.name } : [];
  });
  const names = new Set<string | undefined>(labelled.map(({ name }) => name));
  const ofLabels = labelled.flatMap(({ namespace, ref, name }) => {
    const cause = unread.has(ref.namespace)
      ? undefined
      : whyNotIn(namespace, ref, snapshot.get(Network, ref));
    return cause ? { kind: Namespace.name, name, ...cause } : [];
  });
  const ofPods = snapshot
    .all(Pod)
    .filter(
      (pod) =>
        names.has(pod.metadata.namespace) && !asksForNetwork(pod) && !hasEnded(pod) && !isTerminating(pod),
    )
    .map(({ metadata: { namespace, name }, spec }) => ({
      kind: Pod.name,
      namespace,
      name,
      reason: "PredatesLabel",
      message: spec.hostNetwork
        ? `was created before its namespace got the label ${NETWORK}, and has hostNetwork, which cannot join; move it to another namespace`
        : `was created before its namespace got the label ${NETWORK}, so it is outside the Network; restart it`,
      stalled: true,
    }));
  return {
    namespaces: labelled.map(({ name, ref }) => ({
      name,
      network: refKey(ref),
      networkHidden: unread.has(ref.namespace) || undefined,
    })),
    problems: [...ofLabels, ...ofPods],
  };
}

function whyNotIn({ metadata }: Namespace, ref: ObjectRef, network: Network | undefined): Cause | undefined {
  const label = `its label ${NETWORK} names Network ${refKey(ref)}`;
  if (!network)
    return {
      reason: "NetworkNotFound",
      message: `${label}, which does not exist, so its Pods wait; create it`,
      stalled: false,
    };
  if (admits(network, metadata.name, metadata.labels)) return undefined;
  const advice = "the owner must select this namespace in spec.sharedWith";
  return {
    reason: "NotShared",
    message: `${label}, which is not shared with it, so its Pods wait; ${advice}`,
    stalled: false,
  };
}
