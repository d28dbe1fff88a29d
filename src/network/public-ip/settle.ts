// Which of the claims under an IP's name is its address.

import { Namespace } from "../../api/builtin.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { identityOf, keyOf, refKey } from "../../api/object.ts";
import { type ConditionResult, waiting } from "../../controller/condition-result.ts";
import { type ClaimRequest, claimRefTo, isCreatedFor, settleClaims } from "../../controller/ledger/claims.ts";
import { uidOf } from "../../controller/ledger/tenancy.ts";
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
  confirmNoOtherClaims,
  ipKeyOf,
  ipOf,
  isRetained,
  isSpare,
  outlivesHolder,
  withSpare,
} from "./claims.ts";
import { reclaimPolicyOf } from "./orders.ts";
import { isOrphaned, isRestoredInTransfer, isVacant } from "./retention.ts";

type SettleContext = ClaimContext & Archiving<never>;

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
  const isGivenUp = (claim: IPAddress): boolean =>
    isVacant(claim, ip) && isLeaving(claim) && !isRestoredInTransfer(claim);
  const own = claims.filter((claim) => !isOrphaned(claim, home, ip) && !isGivenUp(claim));
  // Taking a spare unmarks it, so a restored IP must not do that while the cache lacks its own claim.
  if (ip.status.ip === undefined && own.some(isSpare))
    await confirmNoOtherClaims(ctx, namespace, claims, (claim) => ipKeyOf(claim) === keyOf(ip));
  return own;
}

async function markSpares(ip: IP, ctx: SettleContext, claims: readonly IPAddress[]): Promise<void> {
  const unmarked = claims.filter(
    (claim) => ipOf(claim) !== ip.status.ip && isVacant(claim, ip) && isRetained(claim) && !isSpare(claim),
  );
  if (unmarked.length > 0) await ctx.confirm();
  await inParallel(unmarked, (claim) => ctx.update(IPAddress, withSpare(claim, true)));
}

function claimRequestOf(
  ip: IP,
  ctx: SettleContext,
  claims: readonly IPAddress[],
  givesWay: (claim: IPAddress) => boolean,
): ClaimRequest<IPAddress> {
  const { ip: pinned, poolRef } = ip.spec;
  const { uid } = ip.metadata;
  const inUse = claims.find((claim) => claim.spec.usedBy);
  return {
    uid,
    inStatus: ip.status.ip === undefined ? inUse?.metadata.name : claimKey(ip.status.ip),
    fits: (claim) =>
      familyOf(addressOf(claim)) === familyOfIP(ip) &&
      (pinned === undefined || claimKey(pinned) === claim.metadata.name) &&
      suitsClass(ip, claim.spec.className) &&
      (poolRef === undefined || poolRef.name === (claim.spec.poolRef ?? poolRef).name),
    lastResorts: [isSpare, isLeaving],
    spared: (claim) => claim.spec.claimRef.uid !== uid && isRetained(claim),
    beforeRelease: (claim) => archiveClaim(ctx, claim),
    stamp(claim) {
      const { className } = claim.spec;
      // A class that a restore has yet to bring back may be what retains it.
      const mayRetain =
        className !== undefined && claim.spec.reclaimPolicy === "Retain" && !getClass(ctx, className);
      const policy = mayRetain ? "Retain" : reclaimPolicyOf(ctx, ip, className);
      const reclaimPolicy = givesWay(claim) ? "Delete" : policy;
      const claimRef = claimRefTo(IP, ip);
      return withSpare({ ...claim, spec: { ...claim.spec, claimRef, reclaimPolicy } }, givesWay(claim));
    },
  };
}
