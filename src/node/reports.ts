// What the operator learns from the agents' reports.

import { IPAddress } from "../api/ip-address.ts";
import { type InForce, NodeReport } from "../api/node-report.ts";
import { type KubeObject, parseKey, type WithMeta } from "../api/object.ts";
import { type ConditionResult, met, NO_PROVIDER, quiet, waiting } from "../controller/condition-result.ts";
import { ALL, index } from "../kube/collection.ts";
import type { Reader } from "../kube/reader.ts";
import type { Select, Selection } from "../kube/subscriptions.ts";
import { view } from "../kube/view.ts";
import { unique } from "../util/collections.ts";
import { type Address, addressName, tryParseAddress } from "../util/ip/address.ts";
import { listSome } from "../util/text.ts";
import { type NodeState, nodeStates } from "./state.ts";

type Read = Reader<NodeReport | NodeState>;

export const reportsByNetwork = index(NodeReport, ({ spec }) => spec.network);
export const reportsByNode = index(NodeReport, ({ spec }) => spec.nodeName);
const reportsByPlace = index(NodeReport, ({ spec }) => `${spec.nodeName} ${spec.network}`);
const reportsById = index(NodeReport, ({ spec }) => String(spec.networkID));
const agents = index(nodeStates, ({ hasAgent }) => (hasAgent ? ALL : undefined));

export const STILL_ON_A_NODE = "a Node that has yet to let go of it";

export const healthOf = ({ health }: NodeState): string => health;
const vitals = ({ health, hasAgent }: NodeState) => ({ health, hasAgent });
const nameIfFailed = ({ metadata, spec }: NodeReport): string | false => (spec.error ? metadata.name : false);
const nodeOf = ({ spec }: NodeReport): string => spec.nodeName;
const namespaceOf = ({ spec }: NodeReport): string | undefined => parseKey(spec.network).namespace;

/** Whether some Node still has this ID programmed for another namespace. */
export function isIdLingering(read: Reader<NodeReport>, id: string, namespace: string | undefined): boolean {
  return read.list(reportsById, id, (report) => namespaceOf(report) !== namespace).includes(true);
}

export interface Lingering {
  address: Address;
  namespace: string | undefined;
}

/** Public addresses that the ledger has released, but that some Node still has programmed. */
export const lingeringAddresses = view(NodeReport, {
  name: "lingering addresses",
  reads: [IPAddress],
  idOf: ({ address }: Lingering) => String(address),
  derive: (report, read) =>
    report.spec.held
      .flatMap((ip) => tryParseAddress(ip) ?? [])
      .filter((address) => !read.has(IPAddress, addressName(address)))
      .map((address) => ({ address, namespace: namespaceOf(report) })),
});

export function reportOn<S extends Selection>(
  read: Reader<NodeReport>,
  node: string,
  networkKey: string,
  select: Select<NodeReport, S>,
): S | undefined {
  return read.list(reportsByPlace, `${node} ${networkKey}`, select)[0];
}

/** The entry for this very object and generation. */
export function entryFor<T extends { uid: string; generation: number }>(
  entries: readonly T[] | undefined,
  { metadata }: KubeObject,
): T | undefined {
  return entries?.find(({ uid, generation }) => uid === metadata.uid && generation === metadata.generation);
}

export function healthyIn(
  { inForce }: { inForce?: { balancers: { uid: string; healthy: string[] }[] } },
  { metadata }: WithMeta<"uid">,
): string[] {
  return inForce?.balancers.find(({ uid }) => uid === metadata.uid)?.healthy ?? [];
}

export function isDown(read: Reader<NodeState>, node: string): boolean {
  return read.get(nodeStates, node, healthOf) === "down";
}

/** The Nodes that have the Network programmed, and are not down. */
export function liveReporters(read: Read, networkKey: string): string[] {
  const nodes = read.list(reportsByNetwork, networkKey, nodeOf);
  return nodes.filter((node) => !isDown(read, node));
}

/** `Programmed` for something that each of these Nodes must have in force. */
export function judgeNodes(
  read: Read,
  networkKey: string,
  nodes: readonly string[],
  isInForce: (inForce: InForce, node: string) => boolean,
): ConditionResult {
  if (read.count(agents, ALL) === 0) return NO_PROVIDER;
  const nodeIfDone = ({ spec }: NodeReport): string | false =>
    spec.inForce !== undefined && isInForce(spec.inForce, spec.nodeName) && spec.nodeName;
  const done = new Set(read.list(reportsByNetwork, networkKey, nodeIfDone));
  const lagging = unique(nodes).filter((node) => !done.has(node));
  return lagging.length === 0 ? met("Programmed") : whyLagging(read, networkKey, lagging);
}

/** Why these Nodes do not have something in force. The first that needs a person gives the reason. */
export function whyLagging(read: Read, networkKey: string, nodes: readonly string[]): ConditionResult {
  const sorted = nodes.toSorted();
  const lag = `not in force on ${nodes.length === 1 ? "Node" : "Nodes"} ${listSome(sorted)}`;
  // One wrong nodeRef must not hide a Node that still enforces an older version.
  const states = sorted.map((node) => ({ node, state: read.get(nodeStates, node, vitals) }));
  const withAgents = states.filter(({ state }) => state?.hasAgent);
  for (const { node, state } of withAgents.length > 0 ? withAgents : states) {
    if (!state) return quiet(waiting("NodeNotFound", `${lag}; ${node} does not exist, so start its agent`));
    if (!state.hasAgent)
      return quiet(waiting(NO_PROVIDER.reason, `${lag}; ${node} has no agent, so start one`));
    if (state.health === "down")
      return quiet(waiting("NodeNotReady", `${lag}; ${node} is down, or its agent is`));
    // The error's text is the administrator's, since it may name other tenants' addresses.
    const failed = reportOn(read, node, networkKey, nameIfFailed);
    if (failed)
      return waiting("ProgrammingFailed", `${lag}; ask an administrator to read NodeReport ${failed}`);
  }
  return { ...quiet(waiting("Programming", `${lag} yet`)), transient: true };
}

/** Names a public address that no Node draws traffic for. */
export function whyNotAnnounced(
  read: Read,
  networkKey: string,
  addresses: readonly string[],
): ConditionResult | undefined {
  const taken = read
    .list(reportsByNetwork, networkKey, ({ spec }) => ({
      node: spec.nodeName,
      ips: spec.inForce?.takesIn ?? [],
    }))
    .filter(({ node }) => !isDown(read, node))
    .flatMap(({ ips }) => ips);
  const missing = addresses.find((ip) => !taken.includes(ip));
  return missing === undefined
    ? undefined
    : quiet(waiting("NotTakenIn", `no Ready Node takes in ${missing} yet`));
}
