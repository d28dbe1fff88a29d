import { AddressBlock } from "../../api/address-block.ts";
import { CachedHistory } from "../../api/address-history.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { NATTable } from "../../api/nat-table.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { isTerminating, keyNear, keyOf } from "../../api/object.ts";
import { controller } from "../../controller/controller.ts";
import { fenceHolder, toFence } from "../../controller/ledger/fence.ts";
import { LEDGER_FINALIZER } from "../../controller/ledger/protection.ts";
import { inParallel } from "../../util/async.ts";
import { unique } from "../../util/collections.ts";
import { type Archiving, saveTable } from "../history/writes.ts";
import { allocations } from "../interface/allocations.ts";
import { privateClaims } from "../ipam/claims.ts";
import { claimKey } from "../public-ip/claims.ts";
import type { NatAssignment } from "./assignment.ts";
import { confirmPrivateAddresses, readAssignmentInputs } from "./assignment-inputs.ts";
import { assignmentsIn, growingByGateway, outdatedByGateway, waitingByGateway } from "./by-gateway.ts";
import { capacities, NO_CAPACITY } from "./capacity.ts";
import { logBlockChanges } from "./journal.ts";
import { planTables, type TablePlan } from "./plan.ts";
import { isTableOf, tablesByGateway } from "./tables.ts";

/** Each costs a read, and newcomers wait for the pass to end. */
const MAX_CORRECTIONS = 128;

const userOf = ({ spec }: IPAddress): { uid?: string } => ({ uid: spec.usedBy?.uid });

/** Keeps a gateway's NATTables. All who wait are served in one pass, with one write for each table. */
export const portAllocator = controller(NATGateway, {
  name: "nat-ports",
  reads: [NetworkInterface, IPAddress, AddressBlock, privateClaims, allocations, capacities],
  writes: [NATTable, CachedHistory],
  permissions: toFence(NetworkInterface),
  workers: 64,
  debounceMs: 100,
  async reconcile(gateway, ctx) {
    // Its tables go whole, with its addresses.
    if (isTerminating(gateway)) return;
    const key = keyOf(gateway);
    const { addresses, free } = ctx.get(capacities, key) ?? NO_CAPACITY;
    const outdated = assignmentsIn(ctx, outdatedByGateway, key).slice(0, MAX_CORRECTIONS);
    const tables = ctx.list(tablesByGateway, key).filter((table) => isTableOf(gateway, table));
    const plans = planTables(gateway, {
      tables,
      openAddresses: addresses.filter((address) => address.free > 0).map(({ ip }) => ip),
      waiting: free > 0 ? assignmentsIn(ctx, waitingByGateway, key) : [],
      growing: free > 0 ? assignmentsIn(ctx, growingByGateway, key) : [],
      outdated,
      now: new Date(ctx.now).toISOString(),
    });
    const keys = outdated.map(({ name }) => keyNear(gateway, name));
    const nics = unique(keys).flatMap((one) => ctx.getForWrite(NetworkInterface, one) ?? []);
    // No precondition protects a create, and the address may be another tenant's by now.
    const opened = plans.filter(({ existing }) => !existing).map(({ spec }) => claimKey(spec.ip));
    if (keys.length > 0 || opened.length > 0) {
      await Promise.all([
        ctx.confirm((read) => {
          for (const one of opened) read.get(IPAddress, one, userOf);
          // The assignments are a view of these objects.
          for (const one of keys) read.get(NetworkInterface, one);
          if (keys.length > 0) readAssignmentInputs(ctx, read, gateway, keys);
        }),
        confirmPrivateAddresses(
          ctx,
          gateway,
          nics.filter((nic) => outdated.some((one) => disinherits(one, nic))),
        ),
      ]);
    }
    await inParallel(nics, (nic) => {
      const surplus = outdated
        .filter(({ name }) => name === nic.metadata.name)
        .flatMap((assignment) => assignment.surplus);
      const records = tables.filter((table) => surplus.some((claim) => claim.table === keyOf(table)));
      return fenceHolder(ctx, NetworkInterface, nic, records);
    });
    await inParallel(plans, (plan) => writeTable(ctx, gateway, plan));
  },
});

/** It would take from the interface the blocks of an earlier one of its name, and give it none. */
function disinherits({ uid, gateway, surplus }: NatAssignment, nic: NetworkInterface): boolean {
  return uid === nic.metadata.uid && !gateway && surplus.some(({ holder }) => holder.uid !== uid);
}

async function writeTable(ctx: Archiving<NATTable>, gateway: NATGateway, plan: TablePlan): Promise<void> {
  const { name, existing, spec } = plan;
  const metadata = { namespace: gateway.metadata.namespace, name, finalizers: [LEDGER_FINALIZER] };
  if (existing) return saveTable(ctx, existing, spec);
  await ctx.create(NATTable, { metadata, spec });
  logBlockChanges(ctx.log, spec, [], spec.holders);
}
