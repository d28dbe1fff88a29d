// WireGuard's generic netlink family. See include/uapi/linux/wireguard.h.

import { chunked } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { bitsOf, familyOfText, ipBytes, readIP } from "../../util/ip/address.ts";
import { ADDRESS_FAMILY, cString, ifSet, join, socketAddress, u8, u16, u32 } from "./bytes.ts";
import { attribute, attributesIn, listIn, NETLINK, type NetlinkSocket, nested } from "./netlink.ts";
import { HOST } from "./netns.ts";

const CTRL = { ID: 0x10, GET_FAMILY: 3, FAMILY_ID: 1, FAMILY_NAME: 2 };
const WG_CMD = { GET_DEVICE: 0, SET_DEVICE: 1 };
const WGDEVICE_A = { IFNAME: 2, PRIVATE_KEY: 3, PUBLIC_KEY: 4, LISTEN_PORT: 6, PEERS: 8 };
const WGPEER_A = { PUBLIC_KEY: 1, FLAGS: 3, ENDPOINT: 4, ALLOWEDIPS: 9 };
const WGPEER_F = { REMOVE_ME: 1, REPLACE_ALLOWEDIPS: 2 };
const WGALLOWEDIP_A = { FAMILY: 1, IPADDR: 2, CIDR_MASK: 3 };
const PEERS_IN_A_MESSAGE = 8;

/** It may send only from the address that it is reached at. */
export interface WireGuardPeer {
  publicKey: string;
  address: string;
  port: number;
}

export interface Device {
  publicKey?: string;
  port: number;
  peers: WireGuardPeer[];
}

const header = (command: number): Buffer => u8(command, 1, 0, 0);
const keyBytes = (key: string): Buffer => Buffer.from(key, "base64");
const named = (link: string): Buffer => attribute(WGDEVICE_A.IFNAME, cString(link));

function withFamily<R>(use: (socket: NetlinkSocket, type: number) => Promise<R>): Promise<R> {
  return HOST.netlink(NETLINK.GENERIC, (socket) => {
    const body = join(header(CTRL.GET_FAMILY), attribute(CTRL.FAMILY_NAME, cString("wireguard")));
    const type = attributesIn(socket.ask({ type: CTRL.ID, body })[0]?.body, 4)[
      CTRL.FAMILY_ID
    ]?.readUInt16LE();
    if (type === undefined) throw new UserError("this kernel has no WireGuard");
    return use(socket, type);
  });
}

export function readDevice(link: string): Promise<Device> {
  return withFamily(async (socket, type) => {
    const device: Device = { port: 0, peers: [] };
    await socket.dump({ type, body: join(header(WG_CMD.GET_DEVICE), named(link)) }, ({ body }) => {
      const found = attributesIn(body, 4);
      device.publicKey ??= found[WGDEVICE_A.PUBLIC_KEY]?.toString("base64");
      device.port ||= found[WGDEVICE_A.LISTEN_PORT]?.readUInt16LE() ?? 0;
      device.peers.push(...listIn(found[WGDEVICE_A.PEERS]).map(readPeer));
    });
    return device;
  });
}

export function readPeer(bytes: Buffer): WireGuardPeer {
  const found = attributesIn(bytes);
  const address = attributesIn(listIn(found[WGPEER_A.ALLOWEDIPS])[0])[WGALLOWEDIP_A.IPADDR];
  return {
    publicKey: found[WGPEER_A.PUBLIC_KEY]?.toString("base64") ?? "",
    address: address ? readIP(address) : "",
    port: found[WGPEER_A.ENDPOINT]?.readUInt16BE(2) ?? 0,
  };
}

export interface DeviceChange {
  privateKey?: string;
  port?: number;
  put?: readonly WireGuardPeer[];
  remove?: readonly WireGuardPeer[];
}

export function changeDevice(
  link: string,
  { privateKey, port, put = [], remove = [] }: DeviceChange,
): Promise<void> {
  const peer = ({ publicKey }: WireGuardPeer, flags: number, ...rest: Buffer[]): Buffer =>
    nested(
      0,
      attribute(WGPEER_A.PUBLIC_KEY, keyBytes(publicKey)),
      attribute(WGPEER_A.FLAGS, u32(flags)),
      ...rest,
    );
  const reachedAt = ({ address, port: theirs }: WireGuardPeer): Buffer[] => {
    const family = familyOfText(address);
    const only = nested(
      0,
      attribute(WGALLOWEDIP_A.FAMILY, u16(ADDRESS_FAMILY[family])),
      attribute(WGALLOWEDIP_A.IPADDR, ipBytes(address)),
      attribute(WGALLOWEDIP_A.CIDR_MASK, u8(bitsOf(family))),
    );
    return [attribute(WGPEER_A.ENDPOINT, socketAddress(address, theirs)), nested(WGPEER_A.ALLOWEDIPS, only)];
  };
  const peers = [
    ...remove.map((one) => peer(one, WGPEER_F.REMOVE_ME)),
    ...put.map((one) => peer(one, WGPEER_F.REPLACE_ALLOWEDIPS, ...reachedAt(one))),
  ];
  const own = join(
    attribute(WGDEVICE_A.PRIVATE_KEY, ifSet(privateKey, keyBytes)),
    attribute(WGDEVICE_A.LISTEN_PORT, ifSet(port, u16)),
  );
  const parts = [own, ...chunked(peers, PEERS_IN_A_MESSAGE).map((some) => nested(WGDEVICE_A.PEERS, ...some))];
  return withFamily((socket, type) =>
    socket.change(
      parts.map((part) => ({
        type,
        body: join(header(WG_CMD.SET_DEVICE), named(link), part),
        describe: () => `configure ${link}`,
      })),
    ),
  );
}
