// Which of the claims under an IP's name is its address.

import { Namespace } from "../../api/builtin.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { identityOf, keyOf, refKey } from "../../api/object.ts";
import { type ConditionResult, waiting } from "../../controller/condition-result.ts";
import type { Context } from "../../controller/context.ts";
import { type ClaimRequest, claimRefTo, isCreatedFor, settleClaims } from "../../controller/ledger/claims.ts";
import { uidOf } from "../../controller/ledger/tenancy.ts";
import { StaleRead } from "../../kube/errors.ts";
import { inParallel } from "../../util/async.ts";
import { familyOf } from "../../util/ip/address.ts";
import { getClass } from "../cloud/classes.ts";
import { type Archiving, archiveClaim } from "../history/writes.ts";
import { familyOfIP, suitsClass } from "./choose-address.ts";
import type { ClaimContext } from "./claim-address.ts";
import {
  addressOf,
  claimKey,
  claimsByIP,
  claimsByRecipient,
  ipOf,
  isRetained,
  isSpare,
  outlivesHolder,
  withSpare,
} from "./claims.ts";
import { reclaimPolicyOf } from "./orders.ts";
import { isOrphaned, isRestoredInTransfer, isVacant } from "./retention.ts";

export type SettleContext = ClaimContext & Context<IP, never> & Archiving<never>;

interface Settled {
  held: IPAddress | undefined;
  /** The IP waits for a transfer, and shows no address meanwhile. */
  transfer: ConditionResult | undefined;
}

/** Leaves the IP with at most one claim. Others that are retained under its name become spares. */
export async function settle(ip: IP, ctx: SettleContext): Promise<Settled> {
  // These are read together, since a transfer moves a claim from the one list to the other.
  const claims = ctx.list(claimsByIP, keyOf(ip));
  const transfer = whyAwaitingTransfer(ip, ctx.list(claimsByRecipient, keyOf(ip)));
  const givesWay = (claim: IPAddress): boolean => transfer !== undefined && isDispensable(claim, ip);

  const own = await ownClaims(ip, ctx, claims);
  const held = await settleClaims(ctx, IPAddress, own, claimRequestOf(ip, ctx, claims, givesWay));
  if (held && ipOf(held) === ip.status.ip) await markSpares(ip, ctx, claims);
  return { held, transfer: held && !givesWay(held) ? undefined : transfer };
}

/** An IP keeps its first address for life, so it must not take another while one is on its way to it. */
function whyAwaitingTransfer(ip: IP, arriving: readonly IPAddress[]): ConditionResult | undefined {
  const [address] = arriving.map(ipOf).sort();
  if (ip.status.ip !== undefined || address === undefined) return undefined;
  return waiting("TransferPending", `an administrator is handing it ${address}; if this lasts, ask them`);
}

/** A claim that was made before the cache had a transfer is neither shown nor retained. */
function isDispensable(claim: IPAddress, ip: IP): boolean {
  if (isCreatedFor(claim, ip.metadata.uid)) return !claim.spec.transferTo;
  // After a restore, only the mark tells it from an address that the IP has shown.
  return isSpare(claim) && !outlivesHolder(claim);
}

function isLeaving({ spec: { transferTo, claimRef } }: IPAddress): boolean {
  return transferTo !== undefined && refKey(transferTo) !== refKey(claimRef);
}

/** Leaves out what an earlier namespace of the same name retained, and what is being handed to another. */
async function ownClaims(ip: IP, ctx: SettleContext, claims: IPAddress[]): Promise<IPAddress[]> {
  if (!claims.some((claim) => isVacant(claim, ip))) return claims;
  const { namespace = "" } = ip.metadata;
  const home = ctx.get(Namespace, namespace, identityOf);
  await ctx.confirm((read) => read.get(Namespace, namespace, uidOf));
  // Another operator may have given it an address, and would keep handing back what this one takes.
  if (ip.status.ip === undefined && (await ctx.fetch(IP, keyOf(ip)))?.status.ip !== undefined)
    throw new StaleRead(`IP ${keyOf(ip)} has an address by now`);
  const isGivenUp = (claim: IPAddress): boolean =>
    isVacant(claim, ip) && isLeaving(claim) && !isRestoredInTransfer(claim);
  return claims.filter((claim) => !isOrphaned(claim, home, ip) && !isGivenUp(claim));
}

/** Whether an earlier holder retained the claim. It may have this IP's UID, if the IP was about to take it. */
function wasRetained(claim: IPAddress, ip: IP): boolean {
  return isRetained(claim) && !isCreatedFor(claim, ip.metadata.uid);
}

async function markSpares(ip: IP, ctx: SettleContext, claims: readonly IPAddress[]): Promise<void> {
  const due = claims
    .filter((claim) => ipOf(claim) !== ip.status.ip && wasRetained(claim, ip))
    .filter((claim) => !isSpare(claim) || !isVacant(claim, ip));
  if (due.length > 0) await ctx.confirm();
  await inParallel(due, (claim) => {
    // The last holder's UID may be overwritten by now. The claim's own is no IP's either.
    const uid = isVacant(claim, ip) ? claim.spec.claimRef.uid : claim.metadata.uid;
    const spec = { ...claim.spec, claimRef: { ...claim.spec.claimRef, uid } };
    return ctx.update(IPAddress, withSpare({ ...claim, spec }, true));
  });
}

function claimRequestOf(
  ip: IP,
  ctx: SettleContext,
  claims: readonly IPAddress[],
  givesWay: (claim: IPAddress) => boolean,
): ClaimRequest<IPAddress> {
  const { ip: pinned = ip.status.ip, poolRef } = ip.spec;
  const inUse = claims.find((claim) => claim.spec.usedBy);
  return {
    uid: ip.metadata.uid,
    inStatus: ip.status.ip === undefined ? inUse?.metadata.name : claimKey(ip.status.ip),
    fits: (claim) =>
      familyOf(addressOf(claim)) === familyOfIP(ip) &&
      (pinned === undefined || claimKey(pinned) === claim.metadata.name) &&
      suitsClass(ip, claim.spec.className) &&
      (poolRef === undefined || poolRef.name === (claim.spec.poolRef ?? poolRef).name),
    lastResorts: [isSpare, isLeaving],
    stays: (claim) => wasRetained(claim, ip),
    beforeRelease: (claim) => archiveClaim(ctx, claim),
    stamp: (claim) => stamp(claim, ip, ctx, givesWay(claim)),
  };
}

function stamp(claim: IPAddress, ip: IP, read: SettleContext, givesWay: boolean): IPAddress {
  const spec = { ...claim.spec, claimRef: claimRefTo(IP, ip) };
  const retains = spec.reclaimPolicy === "Retain";
  // Until status shows an inherited claim, the IP may yet turn out to have another.
  const isTentative = ipOf(claim) !== ip.status.ip && !isCreatedFor(claim, ip.metadata.uid);
  if (isTentative && (retains || isSpare(claim))) return { ...claim, spec };

  // A class that a restore has yet to bring back may be what retains it.
  const mayRetain = retains && spec.className !== undefined && !getClass(read, spec.className);
  const policy = mayRetain ? "Retain" : reclaimPolicyOf(read, ip, spec.className);
  return withSpare({ ...claim, spec: { ...spec, reclaimPolicy: givesWay ? "Delete" : policy } }, givesWay);
}
