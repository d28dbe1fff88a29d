import { expect } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkClass } from "../../src/api/network-class.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { subtract } from "../../src/util/ip/intervals.ts";
import { covered } from "../../src/util/ip/prefix.ts";
import { tagOf } from "../support/aws/cloud.ts";
import { awsClass, eni, ready, refreshes, test, vpc } from "../support/aws/fixture.ts";
import { gateway, network, nic } from "../support/objects.ts";

test("a Network is a VPC with a private and a public subnet in each zone, which no later edit moves", async ({
  world,
}) => {
  const { providerID, subnets, ids } = await vpc(world);
  expect(subnets.map(({ name, prefix, zone }) => [name, prefix, zone])).toEqual([
    ["private-eu-west-1a", "10.0.0.0/18", "eu-west-1a"],
    ["private-eu-west-1b", "10.0.64.0/18", "eu-west-1b"],
    ["public-eu-west-1a", "10.0.128.0/18", "eu-west-1a"],
    ["public-eu-west-1b", "10.0.192.0/18", "eu-west-1b"],
  ]);
  const { Subnets } = await world.cloud.ec2.describeSubnets({
    Filters: [{ Name: "vpc-id", Values: [providerID] }],
  });
  expect(Subnets.map(({ SubnetId }) => SubnetId).sort()).toEqual(Object.values(ids).sort());
  expect(tagOf(Subnets[0], "owner")).toBe(`Network/${world.namespace}/prod`);
  expect(await world.cloud.routes(ids["private-eu-west-1a"])).toEqual({});
  expect(await world.cloud.routes(ids["public-eu-west-1b"])).toEqual({
    "0.0.0.0/0": expect.stringMatching(/^igw-/),
  });
  const reserved = await world.cloud.ec2.getSubnetCidrReservations({ SubnetId: ids["public-eu-west-1a"] });
  expect(covered(reserved.SubnetIpv4CidrReservations.map(({ Cidr }) => Cidr))).toEqual(
    subtract(covered(["10.0.128.0/19"]), covered(["10.0.128.0/30"])),
  );
  for (const one of reserved.SubnetIpv4CidrReservations) expect(one.ReservationType).toBe("explicit");

  await world.edit(NetworkClass, "aws", { zones: ["eu-west-1c", "eu-west-1a", "eu-west-1b"] });
  await world.expectStalled(Network, "prod", "NoRoom", /private-eu-west-1c; add a prefix/);
  await world.edit(Network, "prod", { prefixes: ["10.1.0.0/16", "10.0.0.0/16"] });
  await expect
    .poll(async () => (await ready(world, Network, "prod")).subnets.filter((one) => one.providerID))
    .toHaveLength(6);
  expect(await world.status(Network, "prod")).toMatchObject({
    providerID,
    subnets: expect.arrayContaining(subnets),
  });
});

test("given subnets are made as given, and one that holds addresses outlives an edit", async ({ world }) => {
  const db = { name: "db", prefixes: ["10.0.1.0/24"], zone: "eu-west-1b" };
  const { ids } = await vpc(world, { subnets: [db, { name: "spare", prefixes: ["10.0.2.0/24"] }] });
  expect(await eni(world, "db-0", { subnet: "db" })).toMatchObject({ ips: ["10.0.1.4"] });
  await nic(world, "edge", { publicIPs: [{ name: "v4" }] });
  await world.expectCondition(NetworkInterface, "edge", "Allocated", "SubnetNotFound", /no public subnet/);

  const wider = { name: "spare", prefixes: ["10.0.2.0/23"], public: true };
  await world.edit(Network, "prod", { subnets: [{ ...db, prefixes: ["10.0.9.0/24"] }, wider] });
  await world.expectStalled(Network, "prod", "SubnetInUse", /db holds addresses, so it stays 10.0.1.0\/24/);
  expect(await ready(world, NetworkInterface, "edge")).toMatchObject({ ips: ["10.0.2.4"] });
  expect(await world.cloud.everything()).toContain(ids.db);
  expect(await world.cloud.everything()).not.toContain(ids.spare);

  await world.remove(NetworkInterface, "db-0");
  await ready(world, Network, "prod");
  await expect.poll(() => world.cloud.everything()).not.toContain(ids.db);
});

test("a class serves only the namespaces that it selects, and what AWS cannot hold is said", async ({
  bare: world,
}) => {
  world.startOperator();
  await network(world, { className: "aws", prefixes: ["10.0.0.0/24", "fd00::/64"] });
  await nic(world, "early");
  await world.expectCondition(Network, "prod", "Allocated", "ClassNotFound");
  await awsClass(world, { namespaceSelector: { matchLabels: { aws: "yes" } } });
  await world.expectCondition(Network, "prod", "Allocated", "ClassNotAllowed");
  await world.expectCondition(NetworkInterface, "early", "Allocated", "NetworkNotReady");
  await ready(world, NetworkClass, "aws");
  expect(world.shim.changes()).toEqual([]);

  await world.label(Namespace, world.namespace, { aws: "yes" });
  await world.expectStalled(Network, "prod", "Unsupported", /fd00::\/64 is left out/);
  expect(await ready(world, NetworkInterface, "early")).toMatchObject({ ips: ["10.0.0.4"] });

  await network(world, { className: "misspelt" }, "typo");
  await nic(world, "stray", { networkRef: { name: "typo" } });
  await world.expectCondition(NetworkInterface, "stray", "Allocated", "NetworkNotReady");
  await world.remove(NetworkInterface, "stray");
  await world.expectGone(NetworkInterface, "stray");
  await world.remove(NetworkClass, "aws");
  await world.expectCondition(NetworkClass, "aws", "Ready", "InUse", /waits for Network/);
});

test("an existing VPC is adopted only by the namespace that it is offered to, and is never deleted", async ({
  world,
}) => {
  const { ec2 } = world.cloud;
  const { VpcId } = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc;
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  await ec2.attachInternetGateway({ InternetGatewayId, VpcId });
  const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: "10.0.0.0/24" })).Subnet;
  world.leaves = [
    VpcId,
    InternetGatewayId,
    SubnetId,
    (await ec2.describeRouteTables({ Filters: [{ Name: "vpc-id", Values: [VpcId] }] })).RouteTables[0]
      .RouteTableId,
  ];

  const other = await world.newNamespace();
  await world.edit(NetworkClass, "aws", { existingVPCs: [{ id: VpcId, namespace: world.namespace }] });
  await network(world, { className: "aws", providerID: VpcId }, `${other}/prod`);
  await world.expectCondition(Network, `${other}/prod`, "Allocated", "VPCNotAllowed");
  const { providerID, ids } = await vpc(world, { providerID: VpcId, prefixes: ["10.0.8.0/22"] });
  expect(providerID).toBe(VpcId);
  expect(await world.cloud.routes(ids["public-eu-west-1a"])).toEqual({ "0.0.0.0/0": InternetGatewayId });
  await network(world, { className: "aws", providerID: VpcId, prefixes: ["10.0.16.0/22"] }, "a-second");
  await world.expectCondition(Network, "a-second", "Allocated", "VPCInUse");

  await world.edit(NetworkClass, "aws", { existingVPCs: null });
  await refreshes(world, 2);
  const web = await eni(world, "web");
  expect((await world.cloud.eni(web.providerID)).VpcId).toBe(VpcId);
  expect(await world.cloud.rules(web.providerID)).toEqual(["in -1 10.0.8.0/22", "out -1 0.0.0.0/0"]);
});

test("peered Networks get one connection, and routes only between what they expose", async ({ world }) => {
  const other = await world.newNamespace();
  const to = (namespace, prefixes) => [{ name: "peer", networkRef: { namespace, name: "prod" }, prefixes }];
  const near = await vpc(world, { peerings: to(other) });
  const exposed = [{ name: "db", prefix: "10.1.0.0/18" }];
  const far = await vpc(
    world,
    { prefixes: ["10.1.0.0/16"], peerings: to(world.namespace, exposed) },
    `${other}/prod`,
  );

  const routes = ({ ids }, name) => world.cloud.routes(ids[`private-eu-west-1${name}`]);
  await expect.poll(() => routes(near, "b")).toEqual({ "10.1.0.0/18": expect.stringMatching(/^pcx-/) });
  const connection = (await routes(near, "b"))["10.1.0.0/18"];
  await expect.poll(() => routes(far, "a")).toEqual({ "10.0.0.0/16": connection });
  expect(await routes(far, "b")).toEqual({});
  expect(world.shim.count(/^CreateVpcPeeringConnection$/)).toBe(1);
  await world.edit(Network, `${other}/prod`, {
    peerings: to(world.namespace, [{ name: "db", prefix: "10.1.0.0/24" }]),
  });
  await world.expectStalled(Network, `${other}/prod`, "Unsupported", /only a part of it is exposed/);
  expect(await routes(far, "a")).toEqual({});

  await network(
    world,
    { prefixes: ["10.2.0.0/16"], peerings: [{ name: "cloud", networkRef: { name: "prod" } }] },
    "linux",
  );
  await world.edit(Network, "prod", { peerings: [{ name: "linux", networkRef: { name: "linux" } }] });
  await world.expectStatus(Network, "linux", {
    peerings: [{ state: "Error", message: expect.stringMatching(/not of one class/) }],
  });
  await expect.poll(() => world.cloud.everything()).not.toContain(connection);
  await expect.poll(() => routes(near, "b")).toEqual({});
});

test("our routes and route tables come back when they are deleted by hand, and at rest nothing is written", async ({
  world,
}) => {
  const { ids } = await vpc(world);
  const { ec2 } = world.cloud;
  const [a, b] = [ids["public-eu-west-1a"], ids["public-eu-west-1b"]];
  const wayOut = await world.cloud.routes(a);
  const { RouteTableId, Associations } = await world.cloud.routeTable(a);
  await ec2.disassociateRouteTable({ AssociationId: Associations[0].RouteTableAssociationId });
  await ec2.deleteRouteTable({ RouteTableId });
  const other = await world.cloud.routeTable(b);
  await ec2.deleteRoute({ RouteTableId: other.RouteTableId, DestinationCidrBlock: "0.0.0.0/0" });

  await expect.poll(() => world.cloud.routes(a)).toEqual(wayOut);
  await expect.poll(() => world.cloud.routes(b)).toEqual(wayOut);
  const from = world.shim.calls.length;
  await refreshes(world, 2);
  expect(world.shim.changes(from)).toEqual([]);
});

test("a block that AWS refused is not ours when someone else adds it", async ({ world }) => {
  const { providerID: VpcId } = await vpc(world, { prefixes: ["10.0.0.0/16"] });
  world.shim.refuse("AssociateVpcCidrBlock", "CidrLimitExceeded");
  await world.edit(Network, "prod", { prefixes: ["10.0.0.0/16", "10.1.0.0/16"] });
  await expect.poll(() => world.shim.count(/AssociateVpcCidrBlock/)).toBeGreaterThan(0);
  await world.edit(Network, "prod", { prefixes: ["10.0.0.0/16"] });
  await ready(world, Network, "prod");

  await world.cloud.ec2.associateVpcCidrBlock({ VpcId, CidrBlock: "10.1.0.0/16" });
  await refreshes(world, 3);
  await world.restartOperator();
  await refreshes(world, 2);
  expect(world.shim.changes()).not.toContain("DisassociateVpcCidrBlock");
});

test("routes and blocks that others add stay, and ours still go, also from a table without a record", async ({
  world,
}) => {
  const { ec2 } = world.cloud;
  const { ids, providerID: VpcId } = await vpc(world, { prefixes: ["10.0.0.0/16", "10.1.0.0/16"] });
  const inside = ids["private-eu-west-1a"];
  const { RouteTableId } = await world.cloud.routeTable(inside);
  const { "0.0.0.0/0": GatewayId } = await world.cloud.routes(ids["public-eu-west-1a"]);
  const { TransitGatewayId } = (await ec2.createTransitGateway({})).TransitGateway;
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: "172.16.0.0/12", TransitGatewayId });
  for (const DestinationCidrBlock of ["169.254.171.0/24", "0.0.0.0/0"])
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock, GatewayId });
  await ec2.associateVpcCidrBlock({ VpcId, CidrBlock: "10.2.0.0/16" });
  await refreshes(world, 2);
  const theirs = { "172.16.0.0/12": TransitGatewayId, "169.254.171.0/24": GatewayId };

  await Promise.all([gateway(world, "egress", { drainSeconds: 0 }), nic(world, "web")]);
  await world.expectCondition(Network, "prod", "Programmed", "RouteConflict", /0.0.0.0\/0 to igw-/);
  expect(await world.cloud.routes(inside)).toEqual({ ...theirs, "0.0.0.0/0": GatewayId });
  await ec2.deleteRoute({ RouteTableId, DestinationCidrBlock: "0.0.0.0/0" });
  const { providerID: NatGatewayId } = await ready(world, NATGateway, "egress");
  expect(await world.cloud.routes(inside)).toEqual({ ...theirs, "0.0.0.0/0": NatGatewayId });

  await world.stopOperators();
  await ec2.deleteTags({ Resources: [RouteTableId], Tags: [{ Key: "netloom.dev/parts-0" }] });
  await world.edit(NATGateway, "egress", { networkInterfaceSelector: { matchLabels: { no: "one" } } });
  await world.edit(Network, "prod", { prefixes: ["10.0.0.0/16"] });
  world.startOperator();
  await expect.poll(() => world.cloud.routes(inside)).toEqual(theirs);
  const blocks = async () =>
    (await ec2.describeVpcs({ VpcIds: [VpcId] })).Vpcs[0].CidrBlockAssociationSet.filter(
      ({ CidrBlockState }) => CidrBlockState.State === "associated",
    ).map(({ CidrBlock }) => CidrBlock);
  await expect.poll(blocks).toEqual(["10.0.0.0/16", "10.2.0.0/16"]);

  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: "192.0.2.0/24", NatGatewayId });
  await refreshes(world, 3);
  expect(await world.cloud.routes(inside)).toEqual({ ...theirs, "192.0.2.0/24": NatGatewayId });
  await ec2.deleteTransitGateway({ TransitGatewayId });
});
