import { closeSync } from "node:fs";
import { get } from "node:http";
import { Socket } from "node:net";
import { attempt } from "../../util/errors.ts";
import { familyOfText } from "../../util/ip/address.ts";
import { ADDRESS_FAMILY, join, socketAddress, u32 } from "../linux/bytes.ts";
import { connect, openSocket, SOCK, SOL_SOCKET, setOption } from "../linux/libc.ts";
import type { Netns } from "../linux/netns.ts";
import { STILL_CONNECTING, whenWritable } from "../linux/sockets.ts";

export interface Probe {
  host: string;
  port: number;
  path?: string;
  timeoutMs: number;
}

const MAX_BYTES = 16_384;
const SO_LINGER = 13;
const IPPROTO_TCP = 6;
const TCP_QUICKACK = 12;
const [OFF, RESET_ON_CLOSE] = [u32(0), join(u32(1), u32(0))];

/** Sends a probe from a router. Undefined if that was not possible, which says nothing about the backend. */
export async function sendProbe(netns: Netns, probe: Probe): Promise<boolean | undefined> {
  const { host, port, path, timeoutMs } = probe;
  const fd = attempt(() => netns.enter(() => openSocket(ADDRESS_FAMILY[familyOfText(host)], SOCK.STREAM, 0)));
  if (fd === undefined) return undefined;
  if (path === undefined) {
    // The answer to the SYN is all that counts. A reset in place of the last ACK spares the backend an accept.
    setOption(fd, SOL_SOCKET, SO_LINGER, RESET_ON_CLOSE);
    setOption(fd, IPPROTO_TCP, TCP_QUICKACK, OFF);
  }
  const address = socketAddress(host, port);
  const dial = (): number => connect(fd, address, address.length);
  // A backend is on this node, so its answer has usually come by the time that the first call returns.
  let result = dial();
  if (STILL_CONNECTING.includes(result)) result = dial();
  const startedAt = performance.now();
  if (STILL_CONNECTING.includes(result)) result = await whenWritable(fd, timeoutMs).then(dial);
  if (result === 0 && path !== undefined)
    return request(fd, probe, timeoutMs - (performance.now() - startedAt));
  closeSync(fd);
  return result === 0;
}

/** Takes over the connected socket. */
function request(fd: number, { host, port, path }: Probe, timeoutMs: number): Promise<boolean> {
  const socket = new Socket({ fd, readable: true, writable: true });
  const headers = { "user-agent": "netloom-health", connection: "close" };
  const timer = setTimeout(() => socket.destroy(new Error("timed out")), timeoutMs);
  return new Promise<boolean>((resolve) => {
    get({ host, port, path, headers, createConnection: () => socket }, ({ statusCode = 0 }) =>
      resolve(statusCode >= 200 && statusCode < 400),
    )
      // A backend could send these for as long as the probe lasts.
      .on("information", () => socket.bytesRead > MAX_BYTES && socket.destroy())
      .on("error", () => resolve(false))
      .on("close", () => resolve(false));
  })
    .catch(() => false)
    .finally(() => {
      clearTimeout(timer);
      socket.destroy();
    });
}
