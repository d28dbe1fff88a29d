import { ClusterNode } from "../../api/builtin.ts";
import type { HTTPRoute } from "../../api/gateway-api.ts";
import { networkKeyOf } from "../../api/member.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { Network } from "../../api/network.ts";
import { NetworkClass } from "../../api/network-class.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { Node } from "../../api/node.ts";
import { keyOf, parseKey } from "../../api/object.ts";
import { selects } from "../../api/schema/selector.ts";
import { natZonesOf } from "../../network/cloud/subnets.ts";
import { isolatedBy } from "../../network/policy/rules.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { counted, listSome } from "../../util/text.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Affected, type Change, detailed, those } from "./change.ts";
import { gatewaysOf, keyNamedBy, ON_LATTICE, routesOn } from "./routes.ts";

const SELECTORS = ["namespaceSelector", "nodeSelector"] as const;

const cloudNetworks = (objects: Snapshot): Network[] =>
  objects.all(Network).filter(({ spec }) => spec.className);

function offeredNodes(objects: Snapshot, { spec: { nodeSelector } }: NetworkClass): string[] {
  const names = objects
    .all(ClusterNode)
    .filter(({ metadata }) => nodeSelector && selects(nodeSelector, metadata.labels))
    .map(keyOf);
  return names.length > 0 ? [listSome(names)] : [];
}

function withOpenInterfaces(objects: Snapshot): Affected[] {
  const nics = groupBy(objects.all(NetworkInterface), networkKeyOf);
  const policies = groupBy(
    objects.all(NetworkPolicy).filter(({ spec }) => isolatedBy(spec).includes("Ingress")),
    networkKeyOf,
  );
  return detailed(cloudNetworks(objects), (network) => {
    const selectors = (policies.get(keyOf(network)) ?? []).map(({ spec }) => spec.networkInterfaceSelector);
    const open = (nics.get(keyOf(network)) ?? [])
      .filter(({ metadata }) => !selectors.some((selector) => selects(selector, metadata.labels)))
      .map(({ metadata }) => metadata.name);
    return open.length > 0 ? [`${counted(open.length, "interface")}: ${listSome(open)}`] : [];
  });
}

function inAdoptedVPCs(objects: Snapshot): Affected[] {
  return detailed(gatewaysOf(objects, ON_LATTICE), (gateway) => {
    const network = gateway.spec.infrastructure?.parametersRef;
    const vpc = network && objects.get(Network, parseKey(keyNamedBy(gateway, network)))?.spec.providerID;
    return vpc ? [vpc] : [];
  });
}

function headersAlike({ spec: { rules = [] } }: HTTPRoute): string[] {
  const headers = rules
    .flatMap(({ matches = [] }) => matches)
    .flatMap(({ headers: all = [] }) => all.map(({ name, value }) => `${name}: ${value}`));
  return [...groupBy(unique(headers), (text) => text.toLowerCase()).values()]
    .filter(({ length }) => length > 1)
    .flat();
}

function nodesWithENIs(objects: Snapshot): Affected[] {
  const networks = new Set(cloudNetworks(objects).map(keyOf));
  const instances = objects
    .all(NetworkInterface)
    .filter((nic) => networks.has(networkKeyOf(nic)))
    .flatMap(({ spec: { nodeRef } }) => (nodeRef && objects.get(Node, nodeRef)?.spec.providerID) ?? []);
  // One may be an instance's ID alone, and the other a URL that ends in it.
  const idOf = (providerID = ""): string => providerID.replace(/.*\//, "");
  const ids = new Set(instances.map((one) => idOf(one)));
  return those(objects.all(ClusterNode), ({ spec }) => ids.has(idOf(spec?.providerID)));
}

/** The last release made one NAT gateway, in the first zone. */
function zonesWithoutNAT(objects: Snapshot, gateway: NATGateway): string[] {
  const network = objects.get(Network, parseKey(networkKeyOf(gateway)));
  return network?.spec.className ? natZonesOf(network.status.subnets ?? []).slice(1) : [];
}

export const AWS: readonly Change[] = [
  {
    id: "iam-policy",
    when: "before",
    effect: "The operator needs more IAM actions.",
    action:
      "Update its role from deploy/aws-iam-policy.json, and for Lattice from deploy/aws-lattice-iam-policy.json.",
    find: (objects) => those(objects.all(NetworkClass), () => true),
  },
  {
    id: "class-selectors",
    when: "before",
    effect: "An absent selector selected everything, and now selects nothing. What exists is kept.",
    action: "Set it. {} selects everything.",
    find: (objects) =>
      detailed(objects.all(NetworkClass), ({ spec }) =>
        SELECTORS.filter((field) => !spec[field]).map((field) => `has no ${field}`),
      ),
  },
  {
    id: "offered-nodes",
    when: "before",
    effect: "A nodeSelector now also offers Kubernetes' Nodes, and tenants can attach ENIs to them.",
    action: "Narrow the selector, or set the VPC CNI's MAX_ENI on these nodes.",
    find: (objects) => detailed(objects.all(NetworkClass), (one) => offeredNodes(objects, one)),
  },
  {
    id: "eni-ingress",
    when: "before",
    effect:
      "An ENI that no policy isolates now admits only its Network, its peers, its balancers and its public address.",
    action:
      "Write a NetworkPolicy for any other traffic, such as from a transit gateway or the rest of an adopted VPC.",
    find: withOpenInterfaces,
  },
  {
    id: "lattice-clients",
    when: "before",
    effect: "A Gateway on Lattice now admits only its Network, and not the rest of an adopted VPC.",
    action:
      "List other clients' subnets in the class's existingVPCs[].latticeClients, once the new CRDs are installed.",
    find: inAdoptedVPCs,
  },
  {
    id: "header-case",
    when: "before",
    effect: "On Lattice, header matches now ignore case.",
    action: "Tell these rules apart in another way.",
    find: (objects) => detailed(routesOn(objects, gatewaysOf(objects, ON_LATTICE)), headersAlike),
  },
  {
    id: "replace-nodes",
    when: "after",
    effect: "The node's CNI plugin may have given Pods addresses on one of Netloom's ENIs.",
    action: "Replace the node.",
    find: nodesWithENIs,
  },
  {
    id: "nat-zones",
    when: "after",
    effect: "These zones depend on another zone's NAT gateway, and can now have their own.",
    action: "Add an address for each. That cuts the zone's open outbound connections.",
    find: (objects) => detailed(objects.all(NATGateway), (gateway) => zonesWithoutNAT(objects, gateway)),
  },
];
