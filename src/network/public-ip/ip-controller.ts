import { CachedHistory } from "../../api/address-history.ts";
import { Namespace } from "../../api/builtin.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { NetworkClass } from "../../api/network-class.ts";
import { identityOf, isTerminating, keyOf, refKey } from "../../api/object.ts";
import { TenantLimit } from "../../api/tenant-limit.ts";
import { type ConditionResult, met, waiting } from "../../controller/condition-result.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import {
  type ClaimRequest,
  claimRefTo,
  isCreatedFor,
  planConfirmation,
  settleClaims,
} from "../../controller/ledger/claims.ts";
import { uidOf } from "../../controller/ledger/tenancy.ts";
import { lingeringAddresses } from "../../node/reports.ts";
import { inParallel, KeyedLock } from "../../util/async.ts";
import { familyOf } from "../../util/ip/address.ts";
import { getClass } from "../cloud/classes.ts";
import { outcomeOf, providerIDOf, provisions, whyStillProvided } from "../cloud/provision.ts";
import { type Archiving, archiveClaim, releaseAddress } from "../history/writes.ts";
import { familyOfIP, suitsClass } from "./choose-address.ts";
import { type ClaimContext, type Cursors, claimAddress } from "./claim-address.ts";
import { addressOf, claimKey, claimsByIP, claimsByRecipient, ipOf, isRetained } from "./claims.ts";
import { orders, reclaimPolicyOf } from "./orders.ts";
import { poolOffers, poolUsage } from "./pools.ts";
import { isOrphaned, isRestoredInTransfer, isVacant } from "./retention.ts";

/** Gives each IP an address from a pool, within its namespace's quota. */
export function ipController(): Controller {
  const cursors: Cursors = new Map();
  // Counting a namespace's addresses and adding one must not interleave, or quotas would be overrun.
  const namespaces = new KeyedLock();

  return controller(IP, {
    name: "ip",
    reads: [
      Namespace,
      TenantLimit,
      NetworkClass,
      poolOffers,
      poolUsage,
      lingeringAddresses,
      orders,
      provisions,
    ],
    writes: [IPAddress, CachedHistory],
    conditions: ["Allocated"],
    workers: 16,
    finalizer: { name: "netloom.dev/ip", run: giveBack },
    async reconcile(ip, ctx) {
      // Read together with its claims, since a transfer moves a claim from the one list to the other.
      const arrival = whyAwaitingTransfer(ip, ctx);
      const confirmFirst = planConfirmation(ctx, IPAddress, () => [
        ...ctx.list(claimsByIP, keyOf(ip)),
        ...ctx.list(claimsByRecipient, keyOf(ip)),
      ]);
      const held = await settle(ip, ctx);
      if (held || isTerminating(ip)) ctx.publish(orders, []);
      if (!held && isTerminating(ip))
        return { status: {}, conditions: { Allocated: outcomeOf(ctx, ip).result } };
      const claim =
        (held && givesWay(held, ip, arrival) ? arrival : held) ??
        arrival ??
        (await namespaces.run(ip.metadata.namespace ?? "", () => claimAddress(ip, ctx, cursors)));
      if ("state" in claim) return { status: {}, conditions: { Allocated: claim } };
      if (ip.status.ip === undefined) await confirmFirst(claim);

      const { usedBy, className } = claim.spec;
      const cloud = className === undefined ? undefined : outcomeOf(ctx, ip);
      return {
        status: {
          ip: ipOf(claim),
          providerID: cloud && providerIDOf(cloud, ip),
          usedBy: usedBy && { kind: usedBy.kind, name: usedBy.name },
        },
        conditions: {
          Allocated: met("Allocated", `holds ${ipOf(claim)}`),
          ...(cloud && { Programmed: cloud.result }),
        },
      };
    },
  });
}

/** An IP keeps its first address for life, so it must not take another while one is on its way to it. */
function whyAwaitingTransfer(ip: IP, ctx: ClaimContext): ConditionResult | undefined {
  if (ip.status.ip !== undefined) return undefined;
  const [address] = ctx.list(claimsByRecipient, keyOf(ip)).map(ipOf).sort();
  if (address === undefined) return undefined;
  return waiting("TransferPending", `an administrator is handing it ${address}; if this lasts, ask them`);
}

/** A claim that was made before the cache had the transfer is neither shown nor retained. */
function givesWay(claim: IPAddress, ip: IP, arrival: ConditionResult | undefined): boolean {
  return arrival !== undefined && !claim.spec.transferTo && isCreatedFor(claim, ip.metadata.uid);
}

function isLeaving({ spec: { transferTo, claimRef } }: IPAddress): boolean {
  return transferTo !== undefined && refKey(transferTo) !== refKey(claimRef);
}

/** Leaves the IP with at most one claim. It takes none that an earlier namespace of the same name retained, or that is being handed to another. */
async function settle(ip: IP, ctx: ClaimContext & Archiving<never>): Promise<IPAddress | undefined> {
  const { namespace = "" } = ip.metadata;
  const claims = ctx.list(claimsByIP, keyOf(ip));
  const claimRequest = claimRequestOf(ip, ctx);
  if (!claims.some((claim) => isVacant(claim, ip))) return settleClaims(ctx, IPAddress, claims, claimRequest);

  const home = ctx.get(Namespace, namespace, identityOf);
  await ctx.confirm((read) => read.get(Namespace, namespace, uidOf));
  const isGivenUp = (claim: IPAddress): boolean =>
    isVacant(claim, ip) && isLeaving(claim) && !isRestoredInTransfer(claim);
  const own = claims.filter((claim) => !isOrphaned(claim, home, ip) && !isGivenUp(claim));
  return settleClaims(ctx, IPAddress, own, claimRequest);
}

function claimRequestOf(ip: IP, ctx: ClaimContext & Archiving<never>): ClaimRequest<IPAddress> {
  const { ip: pinned, poolRef } = ip.spec;
  const { uid } = ip.metadata;
  const arrival = whyAwaitingTransfer(ip, ctx);
  const inUse = ctx.list(claimsByIP, keyOf(ip)).find((claim) => claim.spec.usedBy);
  return {
    uid,
    inStatus: ip.status.ip === undefined ? inUse?.metadata.name : claimKey(ip.status.ip),
    fits: (claim) =>
      familyOf(addressOf(claim)) === familyOfIP(ip) &&
      (pinned === undefined || claimKey(pinned) === claim.metadata.name) &&
      suitsClass(ip, claim.spec.className) &&
      (poolRef === undefined || poolRef.name === (claim.spec.poolRef ?? poolRef).name),
    isLeaving,
    spared: (claim) => claim.spec.claimRef.uid !== uid && isRetained(claim),
    beforeRelease: (claim) => archiveClaim(ctx, claim),
    stamp(claim) {
      const { className } = claim.spec;
      // A class that a restore has yet to bring back may be what retains it.
      const mayRetain =
        className !== undefined && claim.spec.reclaimPolicy === "Retain" && !getClass(ctx, className);
      const policy = mayRetain ? "Retain" : reclaimPolicyOf(ctx, ip, className);
      const reclaimPolicy = givesWay(claim, ip, arrival) ? "Delete" : policy;
      return { ...claim, spec: { ...claim.spec, claimRef: claimRefTo(IP, ip), reclaimPolicy } };
    },
  };
}

async function giveBack(
  ip: IP,
  ctx: ClaimContext & Archiving<IPAddress>,
): Promise<ConditionResult | undefined> {
  await ctx.confirm();
  // Settling records the last word on reclaimPolicy, which may have changed just before the deletion.
  await settle(ip, ctx);

  const claims = ctx.list(claimsByIP, keyOf(ip));
  const user = claims.find((claim) => claim.spec.usedBy)?.spec.usedBy;
  if (user) return waiting("InUse", `deletion waits until ${user.kind} ${user.name} lets go of the address`);
  // These claims were read after the first confirmation, so they may be a later namesake's.
  // And no write to a retained one would fail if it has got a user that the cache has yet to see.
  if (claims.length > 0)
    await ctx.confirm((read) => claims.filter(isRetained).map((claim) => read.get(IPAddress, keyOf(claim))));
  const unretained = claims.filter((claim) => !isRetained(claim));
  const provided = whyStillProvided(ip);
  if (!provided) await inParallel(unretained, (claim) => releaseAddress(ctx, claim));
  // The cloud waits for this, after which no edit can retain the address. The claim's finalizer keeps it meanwhile.
  else for (const claim of unretained) if (!isTerminating(claim)) await ctx.delete(IPAddress, claim);
  return provided;
}
