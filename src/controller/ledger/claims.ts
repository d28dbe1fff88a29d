import type { ClaimRef } from "../../api/ledger.ts";
import { type Draft, type Kind, type KubeObject, keyOf, refKey, type WithMeta } from "../../api/object.ts";
import { StaleRead } from "../../kube/errors.ts";
import { inParallel } from "../../util/async.ts";
import { by } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import type { Context } from "../context.ts";
import { LEDGER_FINALIZER, protect, release } from "./protection.ts";

/** An IPAddress or NetworkID: an object whose name is the value that it claims. */
export interface Claim extends KubeObject {
  spec: { claimRef: ClaimRef };
}

export function claimRefTo<T extends KubeObject>({ group, plural }: Kind<T>, { metadata }: T): ClaimRef {
  return {
    group,
    resource: plural,
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    uid: metadata.uid,
  };
}

/** The UID of the claim's first holder. Unlike `claimRef`, it stays through a restore or a transfer. */
const CREATED_FOR = "internal.netloom.dev/created-for";

export function newClaimMetadata(name: string, { uid }: ClaimRef): Draft<Claim>["metadata"] {
  return { name, annotations: { [CREATED_FOR]: uid }, finalizers: [LEDGER_FINALIZER] };
}

/** Tells a new claim from an inherited one, whose value may be in use though a restore has emptied status. */
export function isCreatedFor({ metadata }: Claim, uid: string): boolean {
  return metadata.annotations?.[CREATED_FOR] === uid;
}

/** The key of the claim's holder, if that is of this kind. */
export function holderKey({ spec: { claimRef } }: Pick<Claim, "spec">, kind: Kind): string | undefined {
  return claimRef.group === kind.group && claimRef.resource === kind.plural ? refKey(claimRef) : undefined;
}

/** Names the holder only to its own namespace. */
export function describeHolder(
  { spec: { claimRef } }: { spec: { claimRef: Omit<ClaimRef, "uid"> } },
  kind: Kind,
  askedFrom: KubeObject,
): string {
  const isNeighbour =
    claimRef.namespace === askedFrom.metadata.namespace && claimRef.resource === kind.plural;
  return isNeighbour ? `${kind.name} ${claimRef.name}` : "another holder";
}

export interface ClaimRequest<C> {
  uid: string;
  /** The name of the claim that the holder's status shows. */
  inStatus: string | undefined;
  /** Whether a claim of an earlier holder of this name is what this one asks for. */
  fits: (claim: C) => boolean;
  /** Claims that it inherits only if no other fits. The first test counts most. */
  lastResorts?: ((claim: C) => boolean)[];
  /** A claim that stays even though it is not the one kept. */
  stays?: (claim: C) => boolean;
  /** The claim as it should read for this holder. */
  stamp: (claim: C) => C;
  beforeRelease?: (claim: C) => Promise<void>;
}

/** Of the claims under a holder's name, the one that it keeps and those that it gives up. */
function chooseClaim<C extends Claim>(
  claims: readonly C[],
  claimRequest: ClaimRequest<C>,
): { kept?: C; surplus: C[] } {
  const { uid, inStatus, fits, lastResorts = [], stays = () => false } = claimRequest;
  const usable = claims.filter((claim) => claim.spec.claimRef.uid === uid || fits(claim));
  const [kept, ...duplicates] = usable.toSorted(
    by(
      (claim) => claim.metadata.name !== inStatus,
      // A restored claim may be of the same second as one that was made while the cache lacked it.
      (claim) => isCreatedFor(claim, uid),
      ...lastResorts,
      (claim) => claim.metadata.creationTimestamp,
      (claim) => claim.metadata.name,
    ),
  );
  // Until status shows the one kept, another operator may be about to show a duplicate.
  const settled = kept?.metadata.name === inStatus ? duplicates : [];
  const unusable = claims.filter((claim) => !usable.includes(claim));
  return { kept, surplus: [...settled, ...unusable].filter((claim) => !stays(claim)) };
}

/** Leaves a holder with at most one claim, in its own name, and returns that. */
export async function settleClaims<C extends Claim>(
  ctx: Context<C, C>,
  kind: Kind<C>,
  claims: readonly C[],
  claimRequest: ClaimRequest<C>,
): Promise<C | undefined> {
  const { kept, surplus } = chooseClaim(claims, claimRequest);
  const { inStatus } = claimRequest;
  // Status names a claim that the cache lacks. The cache is more likely wrong than the status.
  if (inStatus !== undefined && kept?.metadata.name !== inStatus) {
    const shown = await ctx.confirm((read) => read.get(kind, inStatus));
    // It may have reached the cache since the caller listed the claims.
    if (shown?.spec.claimRef.uid === claimRequest.uid)
      throw new StaleRead(`${kind.name} ${inStatus} has arrived`);
  }

  const stamped = kept && protect(claimRequest.stamp(kept));
  const changed = stamped !== undefined && !sameData(stamped, kept);
  if (changed || surplus.length > 0) await ctx.confirm();
  await inParallel(surplus, async (claim) => {
    await claimRequest.beforeRelease?.(claim);
    await release(ctx, kind, claim);
  });
  return changed ? ctx.update(kind, stamped) : kept;
}

/**
 * Notes a holder's claims as the cache has them. Call the result before status shows the holder's first value.
 * It lets the watch catch up with the claim, and throws if that brings another, such as a restored one.
 */
export function planConfirmation<C extends Claim>(
  ctx: Context<C, never>,
  kind: Kind<C>,
  claims: () => readonly C[],
): (claim: C) => Promise<void> {
  const known = claims().map(keyOf);
  return async (claim) => {
    await ctx.watched(kind, claim);
    const other = claims()
      .map(keyOf)
      .find((key) => key !== keyOf(claim) && !known.includes(key));
    if (other !== undefined) throw new StaleRead(`${kind.name} ${other} has arrived`);
  };
}

/** The value that was given last, as far as the ledger can tell. Allocation goes on from it after a restart. */
export function newestValue<C extends WithMeta<"creationTimestamp">>(
  claims: Iterable<C>,
  valueOf: (claim: C) => bigint,
): bigint | undefined {
  const newest = [...claims].sort(by((claim) => claim.metadata.creationTimestamp, valueOf)).at(-1);
  return newest && valueOf(newest);
}
