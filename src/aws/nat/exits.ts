// AWS chooses a NAT gateway by subnet, and Netloom by interface.

import { IPAddress } from "../../api/ip-address.ts";
import { networkKeyOf } from "../../api/member.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { keyOf, parseKey } from "../../api/object.ts";
import type { CloudSubnet } from "../../api/schema/cloud.ts";
import { type ConditionResult, pending, stalled } from "../../controller/condition-result.ts";
import { index } from "../../kube/collection.ts";
import { view } from "../../kube/view.ts";
import { provisionKey } from "../../network/cloud/provision.ts";
import { capacities, isActive, NO_CAPACITY } from "../../network/nat/capacity.ts";
import { unique } from "../../util/collections.ts";
import { addressesAt, ownedBy, resources } from "../account/resources.ts";
import { cloudInterfaces, cloudInterfacesBySubnet } from "../interface/members.ts";
import { findRouteTable, type Site, sites } from "../network/site.ts";
import { carrierOf, type NatWants } from "./plan.ts";

export const DEFAULT_ROUTE = "0.0.0.0/0";

export interface NatDemand extends NatWants {
  /** The AWS gateway that routes should lead to. */
  carrierId?: string;
  /** AWS shows every address that the ledger gives it. */
  isListed: boolean;
}

export const natDemands = view(NATGateway, {
  name: "AWS NAT demands",
  reads: [IPAddress, sites, capacities, resources],
  derive(gateway, read): NatDemand | undefined {
    const site = read.get(sites, networkKeyOf(gateway));
    if (!site) return undefined;
    const { className } = site;
    const { addresses } = read.get(capacities, keyOf(gateway)) ?? NO_CAPACITY;
    const found = addresses.flatMap((address) =>
      addressesAt(read, className, address.ip).map(({ id }) => ({ id, address })),
    );
    const wants = {
      active: found.filter(({ address }) => isActive(address)).map(({ id }) => id),
      drainUntil: Object.fromEntries(found.map(({ id, address }) => [id, address.drainUntil])),
      subnetIds: site.subnets.flatMap((subnet) => (subnet.public && subnet.providerID) || []),
    };
    const carrier = carrierOf(
      ownedBy(read, { className, owner: provisionKey(gateway) }, "natGateway"),
      wants,
    );
    return { ...wants, carrierId: carrier?.id, isListed: found.length === addresses.length };
  },
});

/** The way out of one private subnet. */
export interface Exit {
  subnet: string;
  /** The NATGateways that select its interfaces. */
  gateways: string[];
  /** Its interfaces do not all have the same one. It then has no way out, since some would take a wrong one. */
  isMixed: boolean;
  interfaces: number;
  /** Where its default route should lead, and where it does. */
  natId?: string;
  routedTo?: string;
}

export const exits = view(sites, {
  name: "AWS exits",
  reads: [cloudInterfaces, natDemands, resources],
  idOf: ({ subnet }: Exit) => subnet,
  derive: (site, read) =>
    site.subnets
      .filter((subnet) => !subnet.public)
      .map((subnet): Exit => {
        const members = read.list(cloudInterfacesBySubnet, `${site.key} ${subnet.name}`, ({ gateway }) => ({
          gateway,
        }));
        const chosen = unique(members.map(({ gateway }) => gateway));
        const sole = chosen.length === 1 ? chosen[0] : undefined;
        return {
          subnet: subnet.name,
          gateways: chosen.filter((gateway) => gateway !== undefined).sort(),
          isMixed: chosen.length > 1,
          interfaces: members.length,
          natId: sole && read.get(natDemands, sole)?.carrierId,
          routedTo: findRouteTable(read, site, subnet)?.routes[DEFAULT_ROUTE],
        };
      }),
});

export const exitsByGateway = index(exits, ({ gateways }) => gateways);

export function exitKey(site: Site, subnet: CloudSubnet): string {
  return `${site.key}#${subnet.name}`;
}

export function whyNoExit({ subnet, gateways, isMixed, natId, routedTo }: Exit): ConditionResult | undefined {
  const { name } = parseKey(gateways[0] ?? "");
  if (isMixed) {
    return stalled(
      "MixedSubnet",
      `AWS routes by subnet, and NATGateway ${name} serves only some interfaces of ${subnet}, so none has a way out; select all, or give them subnets of their own`,
    );
  }
  if (natId !== undefined && natId === routedTo) return undefined;
  return pending(
    "Programming",
    `subnet ${subnet} has no route to NATGateway ${name} yet; if this lasts, see its status`,
  );
}
