// Each subnet has a route table of its own, since NAT and peerings are chosen by subnet.

import type { CreateRouteRequest } from "@aws-sdk/client-ec2";
import { type ConditionResult, stalled, waiting } from "../../controller/condition-result.ts";
import type { Reader } from "../../kube/reader.ts";
import { hasOwnRoutes } from "../../network/cloud/subnets.ts";
import { FAMILIES, familyOfText } from "../../util/ip/address.ts";
import { covers, intersects } from "../../util/ip/intervals.ts";
import { covered, parsePrefix } from "../../util/ip/prefix.ts";
import { routeTableOf } from "../account/describe.ts";
import type { Job } from "../account/job.ts";
import { partId, recordParts } from "../account/parts.ts";
import { unlessUndone } from "../account/removal.ts";
import { type Resource, resourceKey, resources } from "../account/resources.ts";
import { given, NotYet } from "../client/errors.ts";
import { DEFAULT_ROUTES, type Exit, exitKey, exits } from "../nat/exits.ts";
import type { Peer } from "./peerings.ts";
import { findRouteTable, type Site, type SiteSubnet } from "./site.ts";

type Routes = Record<string, string>;

/** A route serves a whole subnet, and through a NAT gateway in it also the subnets behind that. */
function whyUnroutable(
  read: Reader<Exit>,
  site: Site,
  subnet: SiteSubnet,
  { ourPrefixes }: Peer,
): string | undefined {
  const isExposed = ({ prefix }: SiteSubnet): boolean => covers(covered(ourPrefixes), parsePrefix(prefix));
  if (!hasOwnRoutes(subnet)) return "Netloom did not make its route table";
  if (!isExposed(subnet)) return "only a part of it is exposed";
  const usesNat = (one: SiteSubnet): boolean =>
    (read.get(exits, exitKey(site, one), ({ gateways }) => gateways)?.length ?? 0) > 0;
  const behind = subnet.public ? site.subnets.find((one) => !isExposed(one) && usesNat(one)) : undefined;
  return behind && `${behind.name} is not exposed, and would get there through NAT`;
}

export function whyLeftOut(
  read: Reader<Exit>,
  site: Site,
  peers: readonly Peer[],
): ConditionResult | undefined {
  for (const peer of peers) {
    for (const subnet of site.subnets.filter(({ prefix }) =>
      intersects(covered(peer.ourPrefixes), covered([prefix])),
    )) {
      const why = whyUnroutable(read, site, subnet, peer);
      if (why)
        return stalled(
          "Unsupported",
          `subnet ${subnet.name} has no route to a peer, since ${why}; expose whole subnets, and those behind them`,
        );
    }
  }
  return undefined;
}

export function routesFor(
  read: Reader<Exit>,
  site: Site,
  subnet: SiteSubnet,
  peers: readonly Peer[],
): Routes {
  const routes: Routes = {};
  for (const family of FAMILIES) {
    // Every IPv6 address is global, so a route to the internet gateway would serve those that asked for none.
    const exit =
      subnet.public && family === "IPv4"
        ? site.gatewayId
        : read.get(exits, exitKey(site, subnet, family), ({ target }) => ({ target }))?.target;
    if (exit) routes[DEFAULT_ROUTES[family]] = exit;
  }
  for (const peer of peers) {
    if (peer.connection?.state !== "active" || whyUnroutable(read, site, subnet, peer)) continue;
    for (const prefix of peer.theirPrefixes.filter((one) => familyOfText(one) === "IPv4"))
      routes[prefix] = peer.connection.id;
  }
  return routes;
}

export async function ensureRouteTable(
  read: Reader<Resource>,
  job: Job,
  site: Site,
  subnet: SiteSubnet,
  wanted: Routes,
): Promise<void> {
  const { ec2 } = job;
  let table =
    findRouteTable(read, site, subnet) ??
    (await job.create("routeTable", subnet.prefix, async ({ marks, tagged, token }) => {
      const request = { VpcId: site.vpcId, TagSpecifications: tagged("route-table") };
      return routeTableOf(
        marks,
        given((await ec2.createRouteTable({ ...request, ClientToken: token(request) })).RouteTable),
      );
    }));
  const RouteTableId = table.id;

  const { providerID: subnetId } = subnet;
  if (subnetId && !table.associations.some((one) => one.subnetId === subnetId)) {
    const { AssociationId } = await ec2.associateRouteTable({ RouteTableId, SubnetId: subnetId });
    table = job.note({
      ...table,
      associations: [...table.associations, { id: given(AssociationId), subnetId }],
    });
  }

  await ensureRoutes(read, job, table, subnet, wanted);
}

/** Changes only the routes that we made. Others add theirs to the same table, as Lattice does. */
async function ensureRoutes(
  read: Reader<Resource>,
  job: Job,
  found: Resource<"routeTable">,
  subnet: SiteSubnet,
  wanted: Routes,
): Promise<void> {
  const { ec2 } = job;
  const { id: RouteTableId, parts } = found;
  // Without a record, a route is ours if it leads to a NAT gateway or a peering connection of ours.
  const isOurs = ([prefix, target]: [string, string]): boolean =>
    wanted[prefix] === target ||
    (parts ? parts.ids.includes(partId(prefix, target)) : isOurTarget(read, job, target));
  const ours = Object.entries(found.routes).filter(isOurs);
  const isTaken = (prefix: string): boolean =>
    prefix in found.routes && !ours.some(([one]) => one === prefix);
  const due = Object.entries(wanted).filter(([prefix]) => !isTaken(prefix));
  const idsOf = (routes: [string, string][]): string[] => routes.map((route) => partId(...route));
  const listed = idsOf(Object.entries(found.routes));

  let table = found;
  for (const [destination] of ours.filter(([prefix]) => !wanted[prefix])) {
    await unlessUndone(ec2.deleteRoute({ ...destinationOf(destination), RouteTableId }));
    const { [destination]: _deleted, ...routes }: Routes = table.routes;
    table = job.note({ ...table, routes });
  }
  const kept = ours.filter(([prefix]) => wanted[prefix]);
  table = await recordParts(job, table, { ours: idsOf([...kept, ...due]), listed });
  for (const [destination, target] of due) {
    const present = table.routes[destination];
    if (present === target) continue;
    const route = { ...destinationOf(destination), ...targetOf(target), RouteTableId };
    await (present ? ec2.replaceRoute(route) : ec2.createRoute(route));
    table = job.note({ ...table, routes: { ...table.routes, [destination]: target } });
  }
  await recordParts(job, table, { ours: idsOf(due), listed });

  const taken = Object.keys(wanted).sort().find(isTaken);
  if (taken === undefined) return;
  const route = `a route for ${taken} to ${found.routes[taken]}`;
  throw new NotYet(
    waiting(
      "RouteConflict",
      `subnet ${subnet.name} has ${route} that Netloom did not make; delete it from ${RouteTableId}`,
    ),
  );
}

function isOurTarget(read: Reader<Resource>, { account, className }: Job, id: string): boolean {
  if (id.startsWith("igw-")) return false;
  const type = id.startsWith("nat-") ? "natGateway" : "peering";
  return account.isGone(id) || read.has(resources, resourceKey({ className, type, id }));
}

function destinationOf(prefix: string): Partial<CreateRouteRequest> {
  return familyOfText(prefix) === "IPv4"
    ? { DestinationCidrBlock: prefix }
    : { DestinationIpv6CidrBlock: prefix };
}

function targetOf(id: string): Partial<CreateRouteRequest> {
  if (id.startsWith("nat-")) return { NatGatewayId: id };
  if (id.startsWith("eigw-")) return { EgressOnlyInternetGatewayId: id };
  return id.startsWith("pcx-") ? { VpcPeeringConnectionId: id } : { GatewayId: id };
}
