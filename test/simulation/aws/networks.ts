// The fake EC2's calls for VPCs, subnets, gateways to the internet, peerings and routes.

import { parsePrefix } from "../../../src/util/ip/prefix.ts";
import { refuseIf } from "./account.ts";

export function overlap(...texts) {
  const [a, b] = texts.map(parsePrefix);
  return a.first <= b.last && b.first <= a.last;
}

const block = (account, CidrBlock) => ({
  CidrBlock,
  AssociationId: account.newId("cidr"),
  CidrBlockState: { State: "associated" },
});
const vpcOf = ({ VpcId, Attachments }) => VpcId ?? Attachments?.[0]?.VpcId;
export const hasInternet = (account, VpcId) => account.list("igw").some((one) => vpcOf(one) === VpcId);

function setRoute(account, { RouteTableId, ...route }, mustExist) {
  const { Routes } = account.get(RouteTableId);
  const others = Routes.filter((one) => one.DestinationCidrBlock !== route.DestinationCidrBlock);
  const target = route.NatGatewayId ?? route.GatewayId ?? route.VpcPeeringConnectionId;
  refuseIf(mustExist && others.length === Routes.length, "InvalidRoute.NotFound");
  refuseIf(!mustExist && others.length < Routes.length, "RouteAlreadyExists");
  if (target) account.get(target);
  account.change(RouteTableId, { Routes: target ? [...others, route] : others });
}

export const NETWORK_CALLS = {
  CreateVpc: (account, { CidrBlock, ...request }) => ({
    Vpc: account.create("vpc", request, () => ({
      CidrBlock,
      CidrBlockAssociationSet: [block(account, CidrBlock)],
    })),
  }),
  AssociateVpcCidrBlock(account, { VpcId, CidrBlock }) {
    const blocks = account.get(VpcId).CidrBlockAssociationSet;
    refuseIf(
      blocks.some((one) => overlap(one.CidrBlock, CidrBlock)),
      "CidrConflict",
    );
    const CidrBlockAssociation = block(account, CidrBlock);
    account.change(VpcId, { CidrBlockAssociationSet: [...blocks, CidrBlockAssociation] });
    return { CidrBlockAssociation };
  },
  DisassociateVpcCidrBlock(account, { AssociationId }) {
    const isIt = (one) => one.AssociationId === AssociationId;
    const vpc = account.list("vpc").find((one) => one.CidrBlockAssociationSet.some(isIt));
    refuseIf(!vpc, "InvalidVpcCidrBlockAssociationID.NotFound");
    account.change(vpc.id, {
      CidrBlockAssociationSet: vpc.CidrBlockAssociationSet.filter((one) => !isIt(one)),
    });
  },
  DeleteVpc(account, { VpcId }) {
    refuseIf(
      account.list().some((one) => one.id !== VpcId && vpcOf(one) === VpcId),
      "DependencyViolation",
    );
    account.delete(VpcId);
  },

  CreateSubnet(account, { VpcId, CidrBlock, AvailabilityZone, ...request }) {
    const isInside = account
      .get(VpcId)
      .CidrBlockAssociationSet.some((one) => overlap(one.CidrBlock, CidrBlock));
    refuseIf(!isInside, "InvalidSubnet.Range");
    const isTaken = account
      .list("subnet")
      .some((one) => one.VpcId === VpcId && overlap(one.CidrBlock, CidrBlock));
    refuseIf(isTaken, "InvalidSubnet.Conflict");
    const fields = { VpcId, CidrBlock, AvailabilityZone, AvailableIpAddressCount: 100, reservations: [] };
    return { Subnet: account.create("subnet", request, () => fields) };
  },
  CreateSubnetCidrReservation(account, { SubnetId, Cidr, Description }) {
    const { reservations } = account.get(SubnetId);
    refuseIf(
      reservations.some((one) => overlap(one.Cidr, Cidr)),
      "InvalidSubnetCidrReservation.Conflict",
    );
    const reservation = { SubnetCidrReservationId: account.newId("scr"), Cidr, Description };
    account.change(SubnetId, { reservations: [...reservations, reservation] });
  },
  GetSubnetCidrReservations: (account, { SubnetId }) => ({
    SubnetIpv4CidrReservations: account.get(SubnetId).reservations,
  }),
  DeleteSubnet(account, { SubnetId }) {
    refuseIf(
      account.list().some((one) => one.id !== SubnetId && one.SubnetId === SubnetId),
      "DependencyViolation",
    );
    account.delete(SubnetId);
    dissociate(account, (one) => one.SubnetId === SubnetId);
  },

  CreateInternetGateway: (account, request) => ({
    InternetGateway: account.create("igw", request, () => ({})),
  }),
  AttachInternetGateway(account, { InternetGatewayId, VpcId }) {
    const isTaken = vpcOf(account.get(InternetGatewayId)) || hasInternet(account, account.get(VpcId).id);
    refuseIf(isTaken, "Resource.AlreadyAssociated");
    account.change(InternetGatewayId, { Attachments: [{ VpcId }] });
  },
  DetachInternetGateway(account, { InternetGatewayId, VpcId }) {
    refuseIf(vpcOf(account.get(InternetGatewayId)) !== VpcId, "Gateway.NotAttached");
    const isMapped = account.list("eipalloc").some(({ user }) => account.find(user)?.VpcId === VpcId);
    refuseIf(isMapped, "DependencyViolation");
    account.change(InternetGatewayId, { Attachments: [] });
  },
  DeleteInternetGateway(account, { InternetGatewayId }) {
    refuseIf(vpcOf(account.get(InternetGatewayId)), "DependencyViolation");
    account.delete(InternetGatewayId);
  },

  CreateVpcPeeringConnection: (account, { VpcId, PeerVpcId, ...request }) => ({
    VpcPeeringConnection: account.create("pcx", request, () => ({
      RequesterVpcInfo: { VpcId: account.get(VpcId).id },
      AccepterVpcInfo: { VpcId: account.get(PeerVpcId).id },
      Status: { Code: "pending-acceptance" },
    })),
  }),
  AcceptVpcPeeringConnection: (account, { VpcPeeringConnectionId }) =>
    account.change(VpcPeeringConnectionId, { Status: { Code: "active" } }),
  DeleteVpcPeeringConnection: (account, { VpcPeeringConnectionId }) => account.delete(VpcPeeringConnectionId),

  CreateRouteTable: (account, request) => ({
    RouteTable: account.create("rtb", request, () => ({
      VpcId: account.get(request.VpcId).id,
      Routes: [],
      Associations: [],
    })),
  }),
  AssociateRouteTable(account, { RouteTableId, SubnetId }) {
    const { Associations, VpcId } = account.get(RouteTableId);
    refuseIf(account.get(SubnetId).VpcId !== VpcId, "InvalidParameterValue");
    const isTaken = account
      .list("rtb")
      .some((table) => table.Associations.some((one) => one.SubnetId === SubnetId));
    refuseIf(isTaken, "Resource.AlreadyAssociated");
    const AssociationId = account.newId("assoc");
    account.change(RouteTableId, {
      Associations: [...Associations, { RouteTableAssociationId: AssociationId, SubnetId }],
    });
    return { AssociationId };
  },
  DisassociateRouteTable: (account, { AssociationId }) =>
    refuseIf(
      !dissociate(account, (one) => one.RouteTableAssociationId === AssociationId),
      "InvalidAssociationID.NotFound",
    ),
  DeleteRouteTable(account, { RouteTableId }) {
    refuseIf(account.get(RouteTableId).Associations.length > 0, "DependencyViolation");
    account.delete(RouteTableId);
  },
  CreateRoute: (account, route) => setRoute(account, route, false),
  ReplaceRoute: (account, route) => setRoute(account, route, true),
  DeleteRoute: (account, route) => setRoute(account, route, true),
};

/** Says whether there was such an association. */
function dissociate(account, isIt) {
  const table = account.list("rtb").find(({ Associations }) => Associations.some(isIt));
  if (table) account.change(table.id, { Associations: table.Associations.filter((one) => !isIt(one)) });
  return table !== undefined;
}
