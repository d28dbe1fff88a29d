import { networkKeyOf } from "../../api/member.ts";
import { selectsInterface } from "../../api/membership.ts";
import { Network } from "../../api/network.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import type { CompiledPeer } from "../../api/network-policy-rule.ts";
import { NodeReport } from "../../api/node-report.ts";
import { keyOf, type Source } from "../../api/object.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { type View, view } from "../../kube/view.ts";
import { classOf } from "../cloud/classes.ts";
import { balancerEndpoints, type Endpoint } from "../endpoints.ts";
import { allocations } from "../interface/allocations.ts";
import { compilePeer } from "./rules.ts";

/** What one object is to one policy. */
export interface Role {
  policy: string;
  isTarget: boolean;
  /** The Node of a target that has an address to enforce it on. */
  node?: string;
  peer?: CompiledPeer;
}

const earlierAgents = index(NodeReport, ({ spec }) =>
  spec.inForce && !spec.inForce.resolvesPeers ? spec.network : undefined,
);

/** A cloud does, and so does an agent of the last release during an upgrade. Other agents resolve peers themselves. */
export function needsShards(read: Reader<Network | NodeReport>, policy: NetworkPolicy): boolean {
  return classOf(read, policy) !== undefined || read.count(earlierAgents, networkKeyOf(policy)) > 0;
}

interface Selection {
  key: string;
  networkKey: string;
  targets: NetworkPolicy["spec"]["networkInterfaceSelector"];
  /** Its peers matter here only if it needs shards. */
  spec?: NetworkPolicy["spec"];
}

// A view of so little that neither a policy's status nor, on Linux, an edit of its rules wakes an interface.
const specs = view(NetworkPolicy, {
  name: "policy specs",
  reads: [Network, NodeReport],
  derive: (policy, read): Selection => ({
    key: keyOf(policy),
    networkKey: networkKeyOf(policy),
    targets: policy.spec.networkInterfaceSelector,
    spec: needsShards(read, policy) ? policy.spec : undefined,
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

export const interfaceRoles = rolesOf(allocations);
export const balancerRoles = rolesOf(balancerEndpoints);

const policyIfPeer = (role: Role): string | undefined => role.peer && role.policy;
export const peersByPolicy = [index(interfaceRoles, policyIfPeer), index(balancerRoles, policyIfPeer)];
export const targetsByPolicy = index(interfaceRoles, (role) => (role.isTarget ? role.policy : undefined));
