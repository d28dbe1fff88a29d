import { maxBlocksOf, type NATGateway } from "../../api/nat-gateway.ts";
import { idOfBlock, type NetworkInterface, type PortBlock } from "../../api/network-interface.ts";
import type { ObjectMeta } from "../../api/object.ts";
import { selects } from "../../api/schema/selector.ts";
import { by, compact } from "../../util/collections.ts";
import type { Family } from "../../util/ip/address.ts";
import type { PortClaim } from "./tables.ts";

/** Where one interface stands with NAT, for one family. */
export interface NatAssignment {
  name: string;
  uid: string;
  createdAt: string;
  family: Family;
  /** The gateway that serves it, or that it waits for. */
  gateway?: string;
  block?: PortClaim;
  /** Absent unless it has or needs more than that one. */
  growth?: { blocks: PortClaim[]; missing: number; idle: readonly string[] };
  /** The block that its status shows, while the ledger has none for it. */
  lost?: PortBlock;
  /** It waits because its address drains, which puts it ahead of newcomers. */
  displaced: boolean;
  /** A gateway that it has a block on, but that is missing: a restore may be about to bring it back. */
  absentGateway?: string;
  /** Blocks that it can give up now. */
  surplus: readonly PortClaim[];
}

/** All of a gateway that decides whom it serves. Its addresses and counters do not. */
export interface GatewayTerms {
  metadata: Pick<ObjectMeta, "name" | "namespace" | "creationTimestamp" | "deletionTimestamp">;
  spec: Omit<NATGateway["spec"], "ips" | "drainSeconds">;
}

export interface Inputs {
  family: Family;
  /** It has a private address of the family, and no public one. */
  eligible: boolean;
  /** The gateways of its Network. */
  gateways: readonly GatewayTerms[];
  /** Its blocks of the family. */
  claims: readonly PortClaim[];
}

export function assignmentOf(nic: NetworkInterface, inputs: Inputs): NatAssignment {
  const { family, eligible, gateways, claims } = inputs;
  const placeInStatus = (claim: PortClaim): number =>
    nic.status.nat?.findIndex(({ ip, port }) => ip === claim.ip && port === claim.port) ?? -1;
  const isInStatus = (claim: PortClaim): boolean => placeInStatus(claim) >= 0;
  // A restored block may have been joined by another while the cache lacked it.
  const [oldest] = claims.toSorted(by<PortClaim>((claim) => claim.holder.since, idOfBlock));
  const gateway = eligible
    ? chooseGateway(
        nic,
        family,
        gateways,
        (one) => claims.some((claim) => isBlockOf(one, claim) && isInStatus(claim)),
        (one) => oldest !== undefined && isBlockOf(one, oldest),
        (one) => claims.some((claim) => isBlockOf(one, claim)),
      )
    : undefined;

  const isAbsent = (name: string): boolean => !gateways.some(({ metadata }) => metadata.name === name);
  const awaitsOldest = oldest !== undefined && isAbsent(oldest.gateway) && !claims.some(isInStatus);
  const onGateway = awaitsOldest ? [] : claims.filter((claim) => gateway && isBlockOf(gateway, claim));
  const draining = onGateway.filter((claim) => claim.address === "Draining");
  const [block, ...others] = onGateway
    .filter((claim) => claim.address === "Active")
    .sort(
      by(
        (claim) => !isInStatus(claim),
        placeInStatus,
        (claim) => claim.holder.since,
        (claim) => claim.ip,
        (claim) => claim.port,
      ),
    );
  const growth = gateway && block && growthOf(nic, family, maxBlocksOf(gateway.spec), others, isInStatus);
  const [absent] = claims
    .map((claim) => claim.gateway)
    .filter(isAbsent)
    .sort();

  // Status drops it first, so that no two interfaces ever show one block. A draining block goes with its address.
  const isSettled = block === undefined || isInStatus(block);
  const isSurplus = (claim: PortClaim): boolean =>
    claim !== block &&
    !growth?.blocks.includes(claim) &&
    claim.address !== "Gone" &&
    !draining.includes(claim) &&
    !isInStatus(claim);

  const { name, uid, creationTimestamp } = nic.metadata;
  const absentGateway = gateway && !block ? absent : undefined;
  return {
    name,
    uid,
    createdAt: creationTimestamp,
    family,
    gateway: absentGateway ? undefined : gateway?.metadata.name,
    block,
    growth,
    lost:
      claims.length > 0
        ? undefined
        : nic.status.nat?.find((inStatus) => gateway && isBlockOf(gateway, inStatus)),
    displaced: !block && draining.length > 0,
    absentGateway,
    surplus: compact(isSettled ? claims.filter(isSurplus) : []),
  };
}

/** Only its agent knows its flows, so a block that it has been shown stays until that says it is idle. */
function growthOf(
  { metadata, spec, status: { attachment } }: NetworkInterface,
  family: Family,
  maxBlocks: number,
  others: readonly PortClaim[],
  isInStatus: (claim: PortClaim) => boolean,
): NatAssignment["growth"] {
  if (!attachment || attachment.node !== spec.nodeRef?.name) return undefined;
  const { wanted = 1, idle = [] } = attachment.portBlocks?.find((one) => one.family === family) ?? {};
  const usable = others.filter(
    (claim) => claim.holder.uid === metadata.uid && !idle.includes(idOfBlock(claim)),
  );
  const more = Math.min(wanted, maxBlocks) - 1;
  const blocks = usable.filter((claim, at) => isInStatus(claim) || at < more);
  return more + blocks.length > 0 ? { blocks, missing: Math.max(more - blocks.length, 0), idle } : undefined;
}

/** The first by priority. Among equals the one that serves it already stays; only then do age and name decide. */
export function chooseGateway<G extends GatewayTerms>(
  nic: NetworkInterface,
  family: Family,
  gateways: readonly G[],
  ...servesAlready: ((gateway: G) => boolean)[]
): G | undefined {
  const candidates = gateways.filter(
    (gateway) =>
      gateway.spec.ipFamily === family &&
      gateway.metadata.deletionTimestamp === undefined &&
      selects(gateway.spec.networkInterfaceSelector, nic.metadata.labels),
  );
  return candidates.sort(
    by(
      (gateway) => gateway.spec.priority ?? Number.POSITIVE_INFINITY,
      ...servesAlready.map((serves) => (gateway: G) => !serves(gateway)),
      (gateway) => gateway.metadata.creationTimestamp,
      (gateway) => gateway.metadata.name,
    ),
  )[0];
}

function isBlockOf({ metadata, spec }: GatewayTerms, { gateway, port, endPort }: PortBlock): boolean {
  return gateway === metadata.name && endPort - port + 1 === spec.portsPerNetworkInterface;
}
