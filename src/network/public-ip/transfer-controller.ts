import { CachedHistory } from "../../api/address-history.ts";
import { Namespace } from "../../api/builtin.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { NodeReport } from "../../api/node-report.ts";
import { identityAndDeletionOf, identityOf, isTerminating, parseKey, refKey } from "../../api/object.ts";
import { waiting } from "../../controller/condition-result.ts";
import type { KindReader } from "../../controller/confirm.ts";
import { controller } from "../../controller/controller.ts";
import { tenantRefTo } from "../../controller/ledger/tenancy.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { STILL_ON_A_NODE } from "../../node/reports.ts";
import { archiveClaim } from "../history/writes.ts";
import { ipOf, isRetained, withSpare } from "./claims.ts";
import { isRestoredInTransfer, isVacant } from "./retention.ts";

const reportsByAddress = index(NodeReport, ({ spec }) => spec.held);

/** Hands an address to the IP that an administrator names. It takes one write, so the address is never free. */
export const addressTransferController = controller(IPAddress, {
  name: "address-transfer",
  reads: [IP, Namespace, NodeReport],
  writes: [IPAddress, CachedHistory],
  only: (claim) => claim.spec.transferTo !== undefined && isRetained(claim),
  async reconcile(claim, ctx) {
    const { transferTo, released: _released, ended: _ended, ...spec } = claim.spec;
    if (!transferTo) return;
    const wait = (cause: string): void =>
      ctx.warn(waiting("TransferPending", `the transfer waits for ${cause}`));
    const holderKey = refKey(spec.claimRef);
    const decide = (read: KindReader<Namespace | IP>) => ({
      home: read.get(Namespace, transferTo.namespace, identityAndDeletionOf),
      isFree: !spec.usedBy && isVacant(claim, read.get(IP, holderKey, identityOf)),
    });
    const { home, isFree } = decide(ctx);
    if (isRestoredInTransfer(claim)) return wait(`a restore to bring back IP ${holderKey}`);
    if (!isFree) return wait(`IP ${holderKey} to be deleted`);
    if (!home || isTerminating(home)) return wait(`the namespace ${transferTo.namespace} to be created`);
    if (isProgrammedElsewhere(ctx, claim, transferTo.namespace)) return wait(STILL_ON_A_NODE);

    await ctx.confirm(decide);
    const claimRef = { ...spec.claimRef, ...transferTo };
    const tenant = tenantRefTo(home, claim);
    await archiveClaim(ctx, claim);
    const heldSince = new Date(ctx.now).toISOString();
    await ctx.update(IPAddress, {
      ...withSpare(claim, false),
      spec: { ...spec, claimRef, tenant, heldSince, reclaimPolicy: "Retain" },
    });
    ctx.log.info({ from: holderKey, to: refKey(transferTo) }, "transferred IPAddress");
  },
});

function isProgrammedElsewhere(read: Reader<NodeReport>, claim: IPAddress, namespace: string): boolean {
  const isForeign = ({ spec }: NodeReport): boolean => parseKey(spec.network).namespace !== namespace;
  return read.list(reportsByAddress, ipOf(claim), isForeign).includes(true);
}
