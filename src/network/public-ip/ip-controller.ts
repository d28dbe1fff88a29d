import { CachedHistory } from "../../api/address-history.ts";
import { Namespace } from "../../api/builtin.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { NetworkClass } from "../../api/network-class.ts";
import { isTerminating, keyOf } from "../../api/object.ts";
import { TenantLimit } from "../../api/tenant-limit.ts";
import { type ConditionResult, met, waiting } from "../../controller/condition-result.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import { planConfirmation } from "../../controller/ledger/claims.ts";
import { lingeringAddresses } from "../../node/reports.ts";
import { inParallel, KeyedLock } from "../../util/async.ts";
import { outcomeOf, providerIDOf, provisions, whyStillProvided } from "../cloud/provision.ts";
import { type Archiving, releaseAddress } from "../history/writes.ts";
import { type Cursors, claimAddress } from "./claim-address.ts";
import { claimsByIP, claimsByRecipient, ipOf, isRetained } from "./claims.ts";
import { orders } from "./orders.ts";
import { poolOffers, poolUsage } from "./pools.ts";
import { type SettleContext, settle } from "./settle.ts";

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
      const confirmFirst = planConfirmation(ctx, IPAddress, () => [
        ...ctx.list(claimsByIP, keyOf(ip)),
        ...ctx.list(claimsByRecipient, keyOf(ip)),
      ]);
      const { held, transfer } = await settle(ip, ctx);
      if (held || isTerminating(ip)) ctx.publish(orders, []);
      if (!held && isTerminating(ip))
        return { status: {}, conditions: { Allocated: outcomeOf(ctx, ip).result } };
      const claim =
        transfer ??
        held ??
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

async function giveBack(
  ip: IP,
  ctx: SettleContext & Archiving<IPAddress>,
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
