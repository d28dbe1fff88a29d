import { LoadBalancer } from "../../api/load-balancer.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { keyNear, keyOf } from "../../api/object.ts";
import { selects } from "../../api/schema/selector.ts";
import { classOf } from "../../cloud/classes.ts";
import { derivedName } from "../../controller/children.ts";
import { isRouted } from "../../ipam/blocks.ts";
import { interfaceDemands } from "../../ipam/views.ts";
import { index } from "../../kube/collection.ts";
import { view } from "../../kube/view.ts";
import { chooseGateway } from "../../nat/seat.ts";
import { terms, termsByNetwork } from "../../nat/seats.ts";
import { balancersByNetwork, networkKeyOf } from "../../network/members.ts";

/** Interfaces of one profile have the same security groups. */
export interface Profile {
  id: string;
  policies: string[];
  /** The balancers whose health checks must get past those policies. */
  balancers: string[];
}

/** An interface that has an address in a cloud Network. */
export interface CloudInterface {
  key: string;
  networkKey: string;
  subnet?: string;
  profile: Profile;
  /** The key of the NATGateway that selects it. */
  gateway?: string;
}

export const policiesByNetwork = index(NetworkPolicy, networkKeyOf);

export const cloudInterfaces = view(NetworkInterface, {
  name: "cloud interfaces",
  reads: [Network, NetworkPolicy, LoadBalancer, interfaceDemands, terms],
  derive(nic, read): CloudInterface | undefined {
    const demand = classOf(read, nic) && read.get(interfaceDemands, keyOf(nic));
    if (!demand || demand.held.every(({ holder }) => isRouted(holder.address))) return undefined;

    const networkKey = networkKeyOf(nic);
    const selecting = ({ spec }: NetworkPolicy | LoadBalancer): true | undefined =>
      (spec.networkInterfaceSelector && selects(spec.networkInterfaceSelector, nic.metadata.labels)) ||
      undefined;
    const namesOf = (all: (NetworkPolicy | LoadBalancer)[]): string[] =>
      all
        .filter(selecting)
        .map(({ metadata }) => metadata.name)
        .sort();
    const policies = namesOf(read.list(policiesByNetwork, networkKey, selecting));
    const balancers =
      policies.length > 0 ? namesOf(read.list(balancersByNetwork, networkKey, selecting)) : [];
    const id = policies.length > 0 ? derivedName(policies, ...balancers) : "open";

    const gateway = chooseGateway(nic, "IPv4", read.list(termsByNetwork, networkKey));
    return {
      key: keyOf(nic),
      networkKey,
      subnet: demand.applicant.subnet,
      profile: { id, policies, balancers },
      gateway: gateway && keyNear(nic, gateway.metadata.name),
    };
  },
});

export const cloudInterfacesByNetwork = index(cloudInterfaces, ({ networkKey }) => networkKey);
export const cloudInterfacesBySubnet = index(
  cloudInterfaces,
  ({ networkKey, subnet }) => `${networkKey} ${subnet}`,
);
