import { CachedHistory } from "../../api/address-history.ts";
import { Namespace } from "../../api/builtin.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { identityOf, refKey } from "../../api/object.ts";
import type { KindReader } from "../../controller/confirm.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import { isBound, tenantRefTo } from "../../controller/ledger/tenancy.ts";
import { saveUse } from "../history/writes.ts";
import { ipKeyOf, outlivesHolder } from "./claims.ts";
import { isOrphaned, isRestoredInTransfer, isVacant } from "./retention.ts";

/** Binds each retained address to its namespace, and marks it released once that namespace is deleted. */
export function addressTenantController(gracePeriodMs: number): Controller {
  let firstPassAt: number | undefined;
  return controller(IPAddress, {
    name: "address-tenant",
    reads: [Namespace, IP],
    writes: [IPAddress, CachedHistory],
    only: (claim) => outlivesHolder(claim) && ipKeyOf(claim) !== undefined,
    async reconcile(claim, ctx) {
      firstPassAt ??= ctx.now;
      const { claimRef, tenant } = claim.spec;
      const decide = (read: KindReader<Namespace | IP>) => {
        const home = read.get(Namespace, claimRef.namespace, identityOf);
        const ip = read.get(IP, refKey(claimRef), identityOf);
        const isEarly = !home || (isRestoredInTransfer(claim) && isVacant(claim, ip));
        return { home, isEarly, isLeft: isOrphaned(claim, home, ip) };
      };
      const { home, isEarly, isLeft } = decide(ctx);
      if (!isLeft && home && isBound(tenant, claim)) return;

      // A restore may bring the claim before its namespace or its holder, or long before the operator starts.
      const dueAt = Math.max(Date.parse(claim.metadata.creationTimestamp), firstPassAt) + gracePeriodMs;
      if (!isLeft && isEarly && ctx.now < dueAt) return ctx.wakeAt(dueAt);

      await ctx.confirm(decide);
      if (home && !isLeft)
        await ctx.update(IPAddress, { ...claim, spec: { ...claim.spec, tenant: tenantRefTo(home, claim) } });
      else await saveUse(ctx, { ...claim, spec: { ...claim.spec, released: true } });
    },
  });
}
