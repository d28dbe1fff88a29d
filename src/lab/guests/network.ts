// Guests are on the same wires as the lab's other nodes, with one more host: the control plane's way in and out.

import { type LabNode, labNodes, OUTSIDE_HOST, portOf } from "../fabric.ts";
import type { Sandbox } from "../sandbox.ts";

export const MAX_GUESTS = 8;
export const CONTROL_HOST = { netns: "control", address: "192.0.2.253" };
export const POD_RANGE = "10.244.0.0/16";
export const IPV6_POD_RANGE = "fd00:244::/48";
export const CLUSTER_DNS = "10.96.0.10";
export const LINKS = ["eth0", "eth1"];

export const podRangeOf = ({ number }: LabNode): string => `10.244.${number}.0/24`;

/** With routes to guests that may join later. */
function podRoutes(own?: LabNode): string[] {
  return labNodes(MAX_GUESTS)
    .filter(({ name }) => name !== own?.name)
    .map((node) => `route add ${podRangeOf(node)} via ${node.address}`);
}

export async function addControlHost(sandbox: Sandbox): Promise<void> {
  const { netns, address } = CONTROL_HOST;
  await sandbox.ip(undefined, [
    `netns add ${netns}`,
    `link add name ${portOf(netns, "eth0")} type veth peer name eth0 netns ${netns}`,
    `link set ${portOf(netns, "eth0")} master underlay up`,
  ]);
  await sandbox.ip(netns, [
    "link set lo up",
    "link set eth0 up",
    `address add ${address}/24 dev eth0`,
    ...podRoutes(),
  ]);
}

export async function addTaps(sandbox: Sandbox, { name }: LabNode): Promise<void> {
  const tap = (link: string, bridge: string): string[] => [
    `tuntap add dev ${portOf(name, link)} mode tap`,
    `link set ${portOf(name, link)} master ${bridge} up`,
  ];
  await sandbox.ip(undefined, [...tap("eth0", "underlay"), ...tap("eth1", "uplink")]);
}

/** What a guest runs at each boot. As with most Pod networks, only what leaves the cluster is masqueraded. */
export function networkScript(node: LabNode): string {
  return `ip -batch - <<END
link set eth0 up
link set eth1 up
address add ${node.address}/24 dev eth0
address add 198.51.100.${100 + node.number}/24 dev eth1
address add 2001:db8:100::${100 + node.number}/64 dev eth1 nodad
route add 0.0.0.0/0 via ${OUTSIDE_HOST.IPv4}
route add ::/0 via ${OUTSIDE_HOST.IPv6}
${podRoutes(node).join("\n")}
END
iptables -t nat -A POSTROUTING -s ${podRangeOf(node)} ! -d ${POD_RANGE} -j MASQUERADE
[ -e /etc/cni/net.d/10-bridge.conflist ] || install -D -m 644 -t /etc/cni/net.d /lab/10-bridge.conflist
`;
}

export function bridgeConfig(node: LabNode): object {
  const ipam = { type: "host-local", subnet: podRangeOf(node), routes: [{ dst: "0.0.0.0/0" }] };
  const bridge = { type: "bridge", bridge: "cni0", isGateway: true, hairpinMode: true, ipam };
  return { cniVersion: "1.0.0", name: "cluster", plugins: [bridge] };
}
