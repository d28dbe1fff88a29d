// What must hold between the cluster and the AWS account.

import { IP } from "../../../src/api/ip.ts";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { Network } from "../../../src/api/network.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { groupBy } from "../../../src/util/collections.ts";
import { isLive, titleOf } from "../../faults/history.ts";
import { tagOf } from "../../support/aws/cloud.ts";
import { typeOf } from "./account.ts";

const OWNERS = [Network, NetworkInterface, IP, NATGateway];
const DELETIONS = {
  DeleteVpc: "VpcId",
  DeleteNetworkInterface: "NetworkInterfaceId",
  ReleaseAddress: "AllocationId",
};

const ownersIn = (state) => OWNERS.flatMap((kind) => state.get(kind));
const ownerTagOf = ({ kind, metadata }) => `${kind}/${metadata.namespace}/${metadata.name}`;
const nameOf = (resource) => `${typeOf(resource.id)} ${resource.id} of ${tagOf(resource, "owner")}`;
/** A NAT gateway that has failed costs nothing, and AWS removes it. */
const billedIn = (account) => account.list().filter(({ State }) => State !== "failed");

/** Asked before each call: would it take away what a live object shows? */
export function harmOf(account, state, action, input) {
  const id = input[DELETIONS[action]];
  const holder =
    id && account.find(id) && ownersIn(state).find((one) => isLive(one) && one.status.providerID === id);
  return holder && `${action} took ${id} from ${titleOf(holder)}`;
}

/** At rest. */
export function unfinishedIn(account, state) {
  const resources = billedIn(account);
  const owners = ownersIn(state);
  const claimOn = ({ PublicIp }) => state.get(IPAddress).find(({ spec }) => spec.ip === PublicIp)?.spec;
  const isWanted = (one) =>
    one.PublicIp ? claimOn(one) : owners.some((owner) => ownerTagOf(owner) === tagOf(one, "owner"));
  const roles = groupBy(
    resources.filter(({ PublicIp }) => !PublicIp),
    (one) => [typeOf(one.id), tagOf(one, "owner"), tagOf(one, "role")].join(),
  );
  const isMisused = (address) => {
    const { usedBy, claimRef } = claimOn(address) ?? {};
    return (
      tagOf(account.get(address.user), "owner") !== `${usedBy?.kind}/${claimRef?.namespace}/${usedBy?.name}`
    );
  };
  return [
    ...resources
      .filter((one) => !isWanted(one))
      .map((one) => `leak: nothing accounts for the ${nameOf(one)}`),
    ...[...roles.values()]
      .filter((all) => all.length > 1)
      .map(([one]) => `leak: the ${nameOf(one)} has a twin`),
    ...resources
      .filter((one) => one.user && isMisused(one))
      .map((one) => `the ${nameOf(one)} is on ${one.user}, against the ledger`),
    ...[...groupBy(owners, ({ status }) => status.providerID)].flatMap(([id, holders]) =>
      id && holders.length > 1 ? `${holders.map(titleOf).join(" and ")} share ${id}` : [],
    ),
    ...state
      .get(IPAddress)
      .flatMap(({ spec }) =>
        spec.className && !resources.some(({ PublicIp }) => PublicIp === spec.ip)
          ? `the ledger has ${spec.ip}, and AWS does not`
          : [],
      ),
    ...owners.flatMap((owner) =>
      whyNotProvided(account, state, owner).map((problem) => `${titleOf(owner)} ${problem}`),
    ),
  ];
}

/** Reasons that say that the provider has yet to act. */
const AT_WORK = [
  "Programming",
  "Throttled",
  "CloudUnavailable",
  "CloudConflict",
  "CloudRefused",
  "CloudFailed",
];

function whyNotProvided(account, state, { kind, metadata, spec, status }) {
  const { providerID, conditions = [] } = status;
  const resource = account.find(providerID);
  const shown = kind === "IP" ? status.ip : kind === "NetworkInterface" && status.ips?.[0];
  const isReady = conditions.some((one) => one.type === "Ready" && one.status === "True");
  const [unmet, another] = conditions.filter(
    (one) => one.status === "False" && !["Ready", "PortBlocks"].includes(one.type),
  );
  const network = spec.networkRef && state.find(Network, metadata.namespace, spec.networkRef.name);
  const isUpToProvider =
    isLive({ metadata }) && unmet?.type === "Programmed" && !another && (!network || isLive(network));
  const isOn = (ip) => account.list("eipalloc").some((one) => one.PublicIp === ip && one.user === providerID);
  return [
    providerID && !resource && isLive({ metadata }) && `shows ${providerID}, which is gone`,
    resource &&
      shown &&
      shown !== (resource.PublicIp ?? resource.PrivateIpAddress) &&
      `shows ${shown}, which ${providerID} does not have`,
    resource &&
      isReady &&
      status.publicIPs?.some(({ ip }) => !isOn(ip)) &&
      "is Ready without its public address",
    isUpToProvider && AT_WORK.includes(unmet.reason) && `is still ${unmet.reason}: ${unmet.message}`,
  ].filter(Boolean);
}

/** After everything that people wrote has been deleted. */
export const leftoversIn = (account) => billedIn(account).map((one) => `leak: the ${nameOf(one)} is left`);
