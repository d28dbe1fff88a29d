// The fake EC2's calls for ENIs and their security groups.

import { sameData } from "../../../src/util/json.ts";
import { refuseIf } from "./account.ts";
import { disassociate } from "./addresses.ts";
import { overlap } from "./networks.ts";

const ALL_EGRESS = { IpProtocol: "-1", IpRanges: [{ CidrIp: "0.0.0.0/0" }] };

function groupsIn(account, VpcId, ids) {
  refuseIf(
    ids.some((id) => account.get(id).VpcId !== VpcId),
    "InvalidGroup.NotFound",
  );
  return ids.map((GroupId) => ({ GroupId }));
}

/** The provider sends one peer in each permission. */
const ruleCalls = (direction, field) => ({
  [`AuthorizeSecurityGroup${direction}`](account, { GroupId, IpPermissions }) {
    const rules = account.get(GroupId)[field];
    refuseIf(
      IpPermissions.some((one) => rules.some((rule) => sameData(rule, one))),
      "InvalidPermission.Duplicate",
    );
    for (const peer of IpPermissions.flatMap(({ UserIdGroupPairs = [] }) => UserIdGroupPairs))
      account.get(peer.GroupId);
    account.change(GroupId, { [field]: [...rules, ...IpPermissions] });
  },
  [`RevokeSecurityGroup${direction}`](account, { GroupId, IpPermissions }) {
    const rules = account.get(GroupId)[field];
    const kept = rules.filter((rule) => !IpPermissions.some((one) => sameData(rule, one)));
    refuseIf(rules.length - kept.length < IpPermissions.length, "InvalidPermission.NotFound");
    account.change(GroupId, { [field]: kept });
  },
});

const groupsNamedBy = ({ Groups = [], IpPermissions = [], IpPermissionsEgress = [] }) =>
  [
    ...Groups,
    ...[...IpPermissions, ...IpPermissionsEgress].flatMap((rule) => rule.UserIdGroupPairs ?? []),
  ].map(({ GroupId }) => GroupId);

export const INTERFACE_CALLS = {
  CreateNetworkInterface: (account, { SubnetId, PrivateIpAddress, Groups, ...request }) => ({
    NetworkInterface: account.create("eni", request, (id) => {
      const { VpcId, CidrBlock } = account.get(SubnetId);
      refuseIf(!overlap(CidrBlock, `${PrivateIpAddress}/32`), "InvalidParameterValue");
      const isTaken = account
        .list("eni")
        .some((one) => one.VpcId === VpcId && one.PrivateIpAddress === PrivateIpAddress);
      refuseIf(isTaken, "InvalidIPAddress.InUse");
      const MacAddress = `02${id.slice(-10).replace(/../g, ":$&")}`;
      return { VpcId, SubnetId, PrivateIpAddress, MacAddress, Groups: groupsIn(account, VpcId, Groups) };
    }),
  }),
  ModifyNetworkInterfaceAttribute: (account, { NetworkInterfaceId: id, Groups }) =>
    account.change(id, { Groups: groupsIn(account, account.get(id).VpcId, Groups) }),
  DeleteNetworkInterface(account, { NetworkInterfaceId }) {
    account.delete(NetworkInterfaceId);
    disassociate(account, ({ user }) => user === NetworkInterfaceId);
  },

  CreateSecurityGroup(account, { VpcId, GroupName, ...request }) {
    account.get(VpcId);
    const isTaken = account.list("sg").some((one) => one.VpcId === VpcId && one.GroupName === GroupName);
    refuseIf(isTaken, "InvalidGroup.Duplicate");
    return account.create("sg", request, () => ({
      VpcId,
      GroupName,
      IpPermissions: [],
      IpPermissionsEgress: [ALL_EGRESS],
    }));
  },
  DeleteSecurityGroup(account, { GroupId }) {
    const isNamed = account.list().some((one) => one.id !== GroupId && groupsNamedBy(one).includes(GroupId));
    refuseIf(isNamed, "DependencyViolation");
    account.delete(GroupId);
  },
  ...ruleCalls("Ingress", "IpPermissions"),
  ...ruleCalls("Egress", "IpPermissionsEgress"),
};
