import { networkKeyOf } from "../../api/member.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { view } from "../../kube/view.ts";
import { compact } from "../../util/collections.ts";
import { type Endpoint, endpointOf, heldAddresses } from "../endpoints.ts";
import { privateClaimsOf } from "../ipam/claims.ts";
import type { Demand } from "../ipam/demand.ts";
import { DEMAND_SOURCES, interfaceDemand, shapeOf } from "../ipam/views.ts";
import type { NatAssignment } from "../nat/assignment.ts";
import { ASSIGNMENT_SOURCES, assignmentsOf } from "../nat/assignments.ts";

/** What the ledger gives an interface, and what it still needs. */
export interface Allocation extends Endpoint {
  isInCloud: boolean;
  demand: Demand;
  nat: readonly NatAssignment[];
}

/** One view for all of that, since each view of the interfaces costs about 50 MiB for 100,000 of them. */
export const allocations = view(NetworkInterface, {
  name: "interface allocations",
  reads: [...DEMAND_SOURCES, ...ASSIGNMENT_SOURCES],
  derive(nic, read): Allocation {
    const network = read.get(Network, networkKeyOf(nic), shapeOf);
    const claims = privateClaimsOf(read, nic);
    const demand = interfaceDemand(read, nic, network, claims);
    return {
      isInCloud: network?.spec.className !== undefined,
      demand,
      nat: compact(assignmentsOf(read, nic, claims)),
      ...endpointOf(nic, heldAddresses(demand)),
    };
  },
});
