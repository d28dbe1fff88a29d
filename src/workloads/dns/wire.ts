// DNS messages over UDP and TCP.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, isIPv6, type Socket } from "node:net";

export type Protocol = "udp" | "tcp";

export interface Server {
  host: string;
  port: number;
}

const TIMEOUT_MS = 4000;

export const HEADER_BYTES = 12;

/** How many its header announces. Names can point into each other, so decoding many costs more than a message's size. */
export const recordsIn = (message: Buffer): number =>
  [4, 6, 8, 10].reduce((sum, at) => sum + message.readUInt16BE(at), 0);

export const hasAnswers = (message: Buffer): boolean => message.readUInt16BE(6) > 0;

export function framed(message: Buffer): Buffer {
  const length = Buffer.alloc(2);
  length.writeUInt16BE(message.length);
  return Buffer.concat([length, message]);
}

/** The whole messages at the start of a TCP stream, each of which has its length in front. */
export function unframed(bytes: Buffer): { messages: Buffer[]; rest: Buffer } {
  const messages: Buffer[] = [];
  let rest = bytes;
  while (rest.length >= 2 && rest.length >= 2 + rest.readUInt16BE()) {
    const end = 2 + rest.readUInt16BE();
    messages.push(rest.subarray(2, end));
    rest = rest.subarray(end);
  }
  return { messages, rest };
}

export async function* messagesOf(socket: Socket): AsyncGenerator<Buffer> {
  const chunks: AsyncIterable<Buffer> = socket.iterator({ destroyOnReturn: false });
  let pending: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const { messages, rest } = unframed(Buffer.concat([pending, chunk]));
    pending = rest;
    yield* messages;
  }
}

/** Each query has a socket of its own, so no reply can reach another client. */
export async function exchange(protocol: Protocol, { host, port }: Server, query: Buffer): Promise<Buffer> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  if (protocol === "udp") {
    const socket = createSocket(isIPv6(host) ? "udp6" : "udp4");
    socket.connect(port, host, () => socket.send(query));
    const received: unknown[] = await once(socket, "message", { signal }).finally(() => socket.close());
    if (Buffer.isBuffer(received[0])) return received[0];
  } else {
    const socket = connect({ host, port, signal });
    try {
      socket.write(framed(query));
      for await (const reply of messagesOf(socket)) return reply;
    } finally {
      socket.destroy();
    }
  }
  throw new Error(`${host} sent no reply`);
}
