import { networkKeyOf } from "../../api/member.ts";
import { selectsInterface } from "../../api/membership.ts";
import { Network } from "../../api/network.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import type { CompiledPeer } from "../../api/network-policy-rule.ts";
import { keyOf, type Source } from "../../api/object.ts";
import { index } from "../../kube/collection.ts";
import { type View, view } from "../../kube/view.ts";
import { classOf } from "../cloud/classes.ts";
import { balancerEndpoints, type Endpoint, interfaceEndpoints } from "../endpoints.ts";
import { compilePeer } from "./rules.ts";

/** What one object is to one policy. */
export interface Role {
  policy: string;
  isTarget: boolean;
  /** The Node of a target that has an address to enforce it on. */
  node?: string;
  peer?: CompiledPeer;
}

interface Selection {
  key: string;
  networkKey: string;
  targets: NetworkPolicy["spec"]["networkInterfaceSelector"];
  /** Only in a cloud do its peers matter here. */
  spec?: NetworkPolicy["spec"];
}

// A view of so little that neither a policy's status nor, on Linux, an edit of its rules wakes an interface.
const specs = view(NetworkPolicy, {
  name: "policy specs",
  reads: [Network],
  derive: (policy, read): Selection => ({
    key: keyOf(policy),
    networkKey: networkKeyOf(policy),
    targets: policy.spec.networkInterfaceSelector,
    spec: classOf(read, policy) === undefined ? undefined : policy.spec,
  }),
});
const specsByNetwork = index(specs, ({ networkKey }) => networkKey);

function rolesOf(endpoints: Source<Endpoint>): View<Role> {
  return view(endpoints, {
    name: `policy roles of ${endpoints.name}`,
    reads: [specs],
    idOf: (role: Role) => role.policy,
    derive(endpoint, read): Role[] {
      const roleIn = ({ key, targets, spec }: Selection): Role | false => {
        const isTarget = endpoint.kind === "NetworkInterface" && selectsInterface(targets, endpoint.labels);
        const peer = spec && compilePeer(spec, endpoint);
        const node = isTarget && endpoint.addresses.length > 0 ? endpoint.node : undefined;
        return isTarget || peer ? { policy: key, isTarget, node, peer } : false;
      };
      return read.list(specsByNetwork, endpoint.networkKey, roleIn).filter((role) => role !== false);
    },
  });
}

export const interfaceRoles = rolesOf(interfaceEndpoints);
export const balancerRoles = rolesOf(balancerEndpoints);

const policyIfPeer = (role: Role): string | undefined => role.peer && role.policy;
export const peersByPolicy = [index(interfaceRoles, policyIfPeer), index(balancerRoles, policyIfPeer)];
export const targetsByPolicy = index(interfaceRoles, (role) => (role.isTarget ? role.policy : undefined));
