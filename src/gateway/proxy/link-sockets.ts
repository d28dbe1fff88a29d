// Sockets that reach nothing but the Network, whatever the Pod's routes say. Node.js cannot bind one to a link.

import { createSocket, type Socket as UdpSocket } from "node:dgram";
import { closeSync } from "node:fs";
import { Socket } from "node:net";
import { ADDRESS_FAMILY, cString, socketAddress } from "../../agent/linux/bytes.ts";
import { bind, check, connect, openSocket, SOCK, SOL_SOCKET, setOption } from "../../agent/linux/libc.ts";
import { STILL_CONNECTING, whenWritable } from "../../agent/linux/sockets.ts";
import { familyOfText } from "../../util/ip/address.ts";
import type { Link } from "../haproxy/binds.ts";

const SO_BINDTODEVICE = 25;
const CONNECT_TIMEOUT_MS = 2000;

export interface Address {
  ip: string;
  port: number;
}

export function parseEndpoint(endpoint: string): Address {
  const colon = endpoint.lastIndexOf(":");
  return { ip: endpoint.slice(0, colon).replace(/[[\]]/g, ""), port: Number(endpoint.slice(colon + 1)) };
}

function open(link: Link, { ip }: Address, type: number, prepare?: (fd: number) => void): number {
  const fd = openSocket(ADDRESS_FAMILY[familyOfText(ip)], type, 0);
  try {
    setOption(fd, SOL_SOCKET, SO_BINDTODEVICE, cString(link.name));
    prepare?.(fd);
    return fd;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

export async function dial(link: Link, to: Address): Promise<Socket> {
  const [fd, address] = [open(link, to, SOCK.STREAM), socketAddress(to.ip, to.port)];
  const attempt = (): number => connect(fd, address, address.length);
  let result = attempt();
  if (STILL_CONNECTING.includes(result)) result = await whenWritable(fd, CONNECT_TIMEOUT_MS).then(attempt);
  if (result < 0) closeSync(fd);
  check(`cannot connect to ${to.ip} port ${to.port}`, result);
  return new Socket({ fd, readable: true, writable: true, allowHalfOpen: true }).setNoDelay();
}

export function openUdp(link: Link, at: Address): UdpSocket {
  const address = socketAddress(at.ip, at.port);
  const fd = open(link, at, SOCK.DGRAM, (opened) =>
    check(`cannot listen on UDP port ${at.port}`, bind(opened, address, address.length)),
  );
  return createSocket(familyOfText(at.ip) === "IPv4" ? "udp4" : "udp6").bind({ fd });
}
