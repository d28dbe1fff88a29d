// The headers of IP packets that workloads wrote, and sending one on.

import { closeSync } from "node:fs";
import { familyOfText, ipBytes, readIP } from "../../util/ip/address.ts";
import { ADDRESS_FAMILY, be32, join, socketAddress, u32 } from "./bytes.ts";
import { bind, check, openSocket, SOCK, sendto, setOption } from "./libc.ts";
import type { Netns } from "./netns.ts";

export const IPPROTO = { ICMP: 1, TCP: 6, UDP: 17, ICMPV6: 58, SCTP: 132 };

/** Hop-by-hop options, routing and destination options. Connection tracking has put fragments together. */
const IPV6_EXTENSIONS = [0, 43, 60];
/** The level and the options that allow a foreign source, and a packet that is too large for the link. */
const RAW_OPTIONS = {
  IPv4: { level: 0, transparent: 19, mtuDiscover: 10 },
  IPv6: { level: 41, transparent: 75, mtuDiscover: 23 },
};

export interface Packet {
  source: string;
  destination: string;
  protocol: number;
  /** From the transport header on. It may be cut short anywhere. */
  segment: Buffer;
}

export function readPacket(bytes: Buffer): Packet | undefined {
  const [first = 0] = bytes;
  const address = (at: number, length: number): string => readIP(bytes.subarray(at, at + length));
  if (first >> 4 === 4 && bytes.length >= 20) {
    const headerBytes = (first & 0xf) * 4;
    if (headerBytes < 20) return undefined;
    const segment = bytes.subarray(headerBytes);
    return { source: address(12, 4), destination: address(16, 4), protocol: bytes.readUInt8(9), segment };
  }
  if (first >> 4 !== 6 || bytes.length < 40) return undefined;
  let [protocol, at] = [bytes.readUInt8(6), 40];
  while (IPV6_EXTENSIONS.includes(protocol) && at + 2 <= bytes.length)
    [protocol, at] = [bytes.readUInt8(at), at + 8 + 8 * bytes.readUInt8(at + 1)];
  return { source: address(8, 16), destination: address(24, 16), protocol, segment: bytes.subarray(at) };
}

export function portsOf({ protocol, segment }: Packet): [source?: number, destination?: number] {
  const hasPorts = [IPPROTO.TCP, IPPROTO.UDP, IPPROTO.SCTP].includes(protocol) && segment.length >= 4;
  return hasPorts ? [segment.readUInt16BE(0), segment.readUInt16BE(2)] : [];
}

/** Between veth links the kernel leaves a TCP or UDP checksum unfinished. */
export function withChecksum({ source, destination, protocol, segment }: Packet): Buffer {
  const at = protocol === IPPROTO.TCP ? 16 : 6;
  const copy = Buffer.from(segment).fill(0, at, at + 2);
  const words = join(
    ipBytes(source),
    ipBytes(destination),
    be32(protocol),
    be32(copy.length),
    copy,
    Buffer.alloc(1),
  );
  let sum = 0;
  for (let word = 0; word + 1 < words.length; word += 2) sum += words.readUInt16BE(word);
  copy.writeUInt16BE(0xffff - (sum % 0xffff), at);
  return copy;
}

/** Sends a TCP or UDP packet from a router, under its own source address. */
export function sendPacket(netns: Netns, packet: Packet): void {
  const family = familyOfText(packet.source);
  const { level, transparent, mtuDiscover } = RAW_OPTIONS[family];
  const [from, to, bytes] = [
    socketAddress(packet.source),
    socketAddress(packet.destination),
    withChecksum(packet),
  ];
  const fd = netns.enter(() => openSocket(ADDRESS_FAMILY[family], SOCK.RAW, packet.protocol));
  try {
    setOption(fd, level, transparent, u32(1));
    setOption(fd, level, mtuDiscover, u32(0));
    check("bind", bind(fd, from, from.length));
    check("send", sendto(fd, bytes, bytes.length, 0, to, to.length));
  } finally {
    closeSync(fd);
  }
}
