// The fake EC2's calls for Elastic IPs and NAT gateways. An address's `user` is the ENI or the gateway that has it.

import { refuseIf } from "./account.ts";
import { hasInternet } from "./networks.ts";

const NAT_SECONDS = 20;

function associate(account, id, user, NetworkInterfaceId) {
  const AssociationId = account.newId("assoc");
  account.change(id, { user, AssociationId, NetworkInterfaceId });
  return AssociationId;
}

export function disassociate(account, isIt) {
  for (const { id } of account.list("eipalloc").filter(isIt))
    account.change(id, { user: undefined, AssociationId: undefined, NetworkInterfaceId: undefined });
}

function natAddress(account, nat, AllocationId, IsPrimary) {
  const AssociationId = associate(account, AllocationId, nat, `eni-of-${nat}`);
  return { AllocationId, AssociationId, IsPrimary, Status: "succeeded" };
}

/** A gateway takes one change at a time. */
function steadyAddressesOf(account, id) {
  const { State, NatGatewayAddresses: all } = account.get(id);
  refuseIf(State !== "available" || all.some(({ Status }) => Status !== "succeeded"), "IncorrectState");
  return all;
}

export const ADDRESS_CALLS = {
  /** It gives the lowest free address, so that addresses come back as soon as they can. */
  AllocateAddress(account, { Address, ...request }) {
    const taken = account.list("eipalloc").map(({ PublicIp }) => PublicIp);
    refuseIf(taken.includes(Address), "InvalidAddress.NotFound");
    let host = 1;
    while (taken.includes(`198.51.100.${host}`)) host++;
    return account.create("eipalloc", request, () => ({ PublicIp: Address ?? `198.51.100.${host}` }));
  },
  ReleaseAddress(account, { AllocationId }) {
    refuseIf(account.get(AllocationId).user, "InvalidIPAddress.InUse");
    account.delete(AllocationId);
  },
  AssociateAddress(account, { AllocationId, NetworkInterfaceId: eni, AllowReassociation = true }) {
    refuseIf(!hasInternet(account, account.get(eni).VpcId), "Gateway.NotAttached");
    refuseIf(account.get(AllocationId).user && !AllowReassociation, "Resource.AlreadyAssociated");
    disassociate(account, ({ user }) => user === eni);
    return { AssociationId: associate(account, AllocationId, eni, eni) };
  },
  DisassociateAddress(account, { AssociationId }) {
    const address = account.list("eipalloc").find((one) => one.AssociationId === AssociationId);
    refuseIf(!address, "InvalidAssociationID.NotFound");
    disassociate(account, (one) => one === address);
  },

  CreateNatGateway: (account, { SubnetId, AllocationId, ...request }) => ({
    NatGateway: account.create("nat", request, (id) => {
      const { VpcId } = account.get(SubnetId);
      const FailureCode = account.get(AllocationId).user
        ? "Resource.AlreadyAssociated"
        : !hasInternet(account, VpcId) && "Gateway.NotAttached";
      account.later(NAT_SECONDS, () => {
        if (account.find(id)?.State !== "pending") return;
        account.change(id, FailureCode ? { State: "failed", FailureCode } : { State: "available" });
        if (FailureCode) account.later(120, () => account.find(id) && account.delete(id));
      });
      const address = FailureCode ? { AllocationId } : natAddress(account, id, AllocationId, true);
      return { VpcId, SubnetId, State: "pending", NatGatewayAddresses: [address] };
    }),
  }),
  AssociateNatGatewayAddress(account, { NatGatewayId: id, AllocationIds: [AllocationId] }) {
    const all = steadyAddressesOf(account, id);
    refuseIf(account.get(AllocationId).user, "Resource.AlreadyAssociated");
    account.change(id, { NatGatewayAddresses: [...all, natAddress(account, id, AllocationId, false)] });
  },
  DisassociateNatGatewayAddress(
    account,
    { NatGatewayId: id, AssociationIds: [association], MaxDrainDurationSeconds },
  ) {
    const all = steadyAddressesOf(account, id);
    const isIt = (one) => one.AssociationId === association;
    refuseIf(!all.some((one) => isIt(one) && !one.IsPrimary), "InvalidParameter");
    account.change(id, {
      NatGatewayAddresses: all.map((one) => (isIt(one) ? { ...one, Status: "disassociating" } : one)),
    });
    account.later(MaxDrainDurationSeconds, () => {
      disassociate(account, isIt);
      if (account.find(id)) account.change(id, { NatGatewayAddresses: all.filter((one) => !isIt(one)) });
    });
  },
  DeleteNatGateway(account, { NatGatewayId: id }) {
    account.change(id, { State: "deleting" });
    account.later(NAT_SECONDS, () => {
      disassociate(account, ({ user }) => user === id);
      if (account.find(id)) account.delete(id);
    });
  },
};
