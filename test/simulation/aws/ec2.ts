// A fake of EC2, from our own reading of AWS's documentation. It has only what the simulation's workload needs.

import { ADDRESS_CALLS } from "./addresses.ts";
import { INTERFACE_CALLS } from "./interfaces.ts";
import { NETWORK_CALLS } from "./networks.ts";

/** The type that each Describe call lists. It ignores filters, which the provider does not trust anyway. */
const LISTINGS = {
  Vpcs: "vpc",
  Subnets: "subnet",
  InternetGateways: "igw",
  RouteTables: "rtb",
  VpcPeeringConnections: "pcx",
  SecurityGroups: "sg",
  NetworkInterfaces: "eni",
  Addresses: "eipalloc",
  NatGateways: "nat",
  LoadBalancers: "none",
  TargetGroups: "none",
};

const CALLS = {
  ...NETWORK_CALLS,
  ...INTERFACE_CALLS,
  ...ADDRESS_CALLS,
  CreateTags(account, { Resources, Tags }) {
    for (const { id, Tags: old } of Resources.map((one) => account.get(one)))
      account.change(id, {
        Tags: [...old.filter(({ Key }) => !Tags.some((tag) => tag.Key === Key)), ...Tags],
      });
  },
};

/** The SDK's output for one call. Throws what the SDK would. */
export function answer(account, action, input, lagMs) {
  const listing = action.replace(/^Describe/, "");
  if (LISTINGS[listing]) return { [listing]: account.list(LISTINGS[listing], lagMs).map(described) };
  if (!CALLS[action]) throw new TypeError(`the fake EC2 does not support ${action}`);
  const output = CALLS[action](account, input) ?? {};
  return output.NetworkInterface ? { NetworkInterface: described(output.NetworkInterface) } : output;
}

const described = (resource) => (resource.MacAddress ? { ...resource, TagSet: resource.Tags } : resource);
