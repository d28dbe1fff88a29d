import type { IPAddress } from "../../api/ip-address.ts";
import type { Identity } from "../../api/object.ts";
import { hasLeft, isBound } from "../../controller/ledger/tenancy.ts";
import { outlivesHolder } from "./claims.ts";

/** Whether a claim outlives its holder, and the holder is gone. `ip` is the one that has the holder's name now. */
export function isVacant(claim: IPAddress, ip: Identity | undefined): boolean {
  return outlivesHolder(claim) && claim.spec.claimRef.uid !== ip?.metadata.uid;
}

/** Whether a claim was restored with a pending transfer. Its holder may only seem gone, since it has a new UID. */
export function isRestoredInTransfer(claim: IPAddress): boolean {
  const { transferTo, tenant, released } = claim.spec;
  return transferTo !== undefined && tenant !== undefined && !released && !isBound(tenant, claim);
}

/** Whether the namespace that retained a claim was deleted. `namespace` is the one that has its name now. */
export function isOrphaned(
  claim: IPAddress,
  namespace: Identity | undefined,
  ip: Identity | undefined,
): boolean {
  if (!isVacant(claim, ip)) return false;
  const { tenant } = claim.spec;
  if (tenant) return hasLeft(tenant, claim, namespace);
  // It was never bound. A namespace that is younger than the claim cannot have made it.
  return namespace !== undefined && namespace.metadata.creationTimestamp > claim.metadata.creationTimestamp;
}
