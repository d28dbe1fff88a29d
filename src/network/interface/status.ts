import { AddressBlock } from "../../api/address-block.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { NATTable } from "../../api/nat-table.ts";
import { Network } from "../../api/network.ts";
import { NetworkID } from "../../api/network-id.ts";
import { NetworkInterface, type PortBlock } from "../../api/network-interface.ts";
import { NodeReport } from "../../api/node-report.ts";
import { keyNear, keyOf } from "../../api/object.ts";
import { controller } from "../../controller/controller.ts";
import { planRenewal, toRenew } from "../../controller/ledger/fence.ts";
import { partOf } from "../../controller/ledger/protection.ts";
import { StaleRead } from "../../kube/errors.ts";
import { nodeStates } from "../../node/state.ts";
import { differing, nonEmpty } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import { outcomeOf, providerIDOf, provisions } from "../cloud/provision.ts";
import { reportAddresses, unresolved } from "../ipam/report.ts";
import { spaces } from "../ipam/spaces.ts";
import { confirmAddressesGone, readAssignmentInputs } from "../nat/assignment-inputs.ts";
import { capacities } from "../nat/capacity.ts";
import { tableNameFor } from "../nat/ports.ts";
import { portClaims } from "../nat/tables.ts";
import { claimKey } from "../public-ip/claims.ts";
import { confirmAddressChanges } from "../public-ip/status-changes.ts";
import { allocations } from "./allocations.ts";
import { reportAttachment, reportLink } from "./attachment.ts";
import { type EgressReport, reportEgress } from "./egress.ts";

/** Shows what the ledger gives each interface. One write covers its addresses and its port blocks. */
export const interfaceStatusController = controller(NetworkInterface, {
  name: "interface",
  reads: [
    Network,
    NetworkID,
    NATGateway,
    AddressBlock,
    NATTable,
    IP,
    IPAddress,
    allocations,
    spaces,
    capacities,
    portClaims,
    NodeReport,
    nodeStates,
    provisions,
  ],
  conditions: ["Allocated", "Egress", "Programmed"],
  permissions: toRenew(AddressBlock, IPAddress, NATTable),
  warningsOnly: true,
  // More would only queue in a busy API server, ahead of other tenants' ledger writes.
  workers: 16,
  async reconcile(nic, ctx) {
    const allocation = ctx.get(allocations, keyOf(nic)) ?? unresolved();
    const egressNow = (ips: readonly string[]): EgressReport => {
      const latest = ctx.get(allocations, keyOf(nic));
      if (!latest) throw new StaleRead(`${keyOf(nic)} is gone`);
      return reportEgress(ctx, nic, ips, latest);
    };
    const { prefixes, result: Allocated, ...addresses } = await reportAddresses(ctx, nic, allocation.demand);
    const ips = addresses.ips.map(({ ip }) => ip);
    const { publicIPs, nat, result: Egress } = egressNow(ips);

    // Dropping a value from status is what frees it, and a lagging cache could bring back one that was freed.
    // A first status has nothing to lose, and checking each would cost a read for every new interface.
    const { fence } = nic.status;
    const blocks = differing(nic.status.nat, nat);
    if (nic.status.conditions || fence) {
      const tableOf = (block: PortBlock): string => keyNear(nic, tableNameFor(block));
      const renew = planRenewal(
        ctx,
        nic,
        NATTable,
        blocks.filter((block) => nat.includes(block)).map(tableOf),
      );
      await Promise.all([
        confirmAddressChanges(ctx, nic, nic.status.publicIPs, publicIPs),
        blocks.length > 0 && confirmAddressesGone(ctx, nic),
        blocks.length > 0 &&
          // The blocks come from a view of these objects.
          ctx.confirm((read) => {
            readAssignmentInputs(ctx, read, nic, [keyOf(nic)]);
            for (const block of blocks) {
              read.get(NATTable, tableOf(block), partOf(nic));
              read.get(IPAddress, claimKey(block.ip));
            }
          }),
      ]);
      // If a drain ended meanwhile, the allocator may already be freeing the block that this would move to.
      if (blocks.length > 0 && !sameData(egressNow(ips).nat, nat))
        throw new StaleRead(`the port blocks of ${keyOf(nic)} have changed`);
      await renew();
    } else if (blocks.length > 0) await confirmAddressesGone(ctx, nic);

    const values = {
      ips: nonEmpty(ips),
      prefixes: nonEmpty(prefixes),
      publicIPs: nonEmpty(publicIPs),
      nat: nonEmpty(nat),
    };
    if (allocation.isInCloud) {
      const cloud = outcomeOf(ctx, nic);
      const { link } = cloud.facts ?? nic.status;
      const { attachment, problem } = reportLink(nic, link, values);
      const status = { ...values, fence, providerID: providerIDOf(cloud, nic), link, attachment };
      const Programmed = cloud.result.state === "met" ? (problem ?? cloud.result) : cloud.result;
      return { status, conditions: { Allocated, Egress, Programmed } };
    }
    const { attachment, result: Programmed } = reportAttachment(ctx, nic, values);
    return { status: { ...values, fence, attachment }, conditions: { Allocated, Egress, Programmed } };
  },
});
