import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { type Identity, isTerminating, keyOf, refKey } from "../../api/object.ts";
import { holderKey } from "../../controller/ledger/claims.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { memoize } from "../../util/collections.ts";
import { type Address, addressName, formatAddress, parseAddress } from "../../util/ip/address.ts";

export const addressOf = memoize((claim: Pick<IPAddress, "spec">): Address => parseAddress(claim.spec.ip));

/** The claim's address in canonical form, however it was written. */
export function ipOf(claim: Pick<IPAddress, "spec">): string {
  return formatAddress(addressOf(claim));
}

/** The key of the IPAddress for this address. */
export function claimKey(ip: string): string {
  return addressName(parseAddress(ip));
}

export function outlivesHolder({ spec }: IPAddress): boolean {
  return spec.reclaimPolicy === "Retain" || spec.transferTo !== undefined;
}

/** It outlives its holder, until someone deletes the claim itself. */
export function isRetained(claim: IPAddress): boolean {
  return outlivesHolder(claim) && !isTerminating(claim);
}

const SPARE = "internal.netloom.dev/spare";

/** Whether the IP that the claim names had or awaited another address. Only this says so after a restore. */
export function isSpare({ metadata }: IPAddress): boolean {
  return metadata.annotations?.[SPARE] !== undefined;
}

export function withSpare(claim: IPAddress, spare: boolean): IPAddress {
  if (isSpare(claim) === spare) return claim;
  const { [SPARE]: _mark, ...others } = claim.metadata.annotations ?? {};
  const annotations = spare ? { ...others, [SPARE]: "true" } : others;
  return { ...claim, metadata: { ...claim.metadata, annotations } };
}

/** The key of the IP that holds the claim, or may take it over. No IP may take a released one. */
export function ipKeyOf(claim: IPAddress): string | undefined {
  return claim.spec.released ? undefined : holderKey(claim, IP);
}

export const claimsByIP = index(IPAddress, ipKeyOf);
export const claimsByNamespace = index(IPAddress, ({ spec }) =>
  spec.released ? undefined : spec.claimRef.namespace,
);
export const claimsByRecipient = index(IPAddress, ({ spec }) => spec.transferTo && refKey(spec.transferTo));
export const claimsByPool = index(IPAddress, (claim) => claim.spec.poolRef?.name);

const claimsByUser = index(
  IPAddress,
  ({ spec: { usedBy, claimRef } }) => usedBy && refKey({ namespace: claimRef.namespace, name: usedBy.name }),
);

/** The claims that the ledger says this object uses. They go by name, so a restored user finds its own. */
export function claimsUsedBy(read: Reader<IPAddress>, user: Identity): IPAddress[] {
  return read.list(claimsByUser, keyOf(user)).filter(({ spec }) => spec.usedBy?.kind === user.kind);
}

export function withUse(claim: IPAddress, usedBy: IPAddress["spec"]["usedBy"]): IPAddress {
  return { ...claim, spec: { ...claim.spec, usedBy } };
}
