// The server's side of SPDY/3.1, as far as Kubernetes' client for exec uses it. That client has no flow control.

import { type Duplex, PassThrough, type Readable, Writable } from "node:stream";
import { constants, deflateRawSync } from "node:zlib";

const CONTROL = 0x8003_0000;
const SYN_STREAM = CONTROL + 1;
const SYN_REPLY = CONTROL + 2;
const PING = CONTROL + 6;
const FIN = 1;
const HEAD_BYTES = 8;

/** All header blocks of a connection are parts of one zlib stream. */
const ZLIB_START = Buffer.from([0x78, 0x01]);
const NO_HEADERS = deflateRawSync(Buffer.alloc(4), { finishFlush: constants.Z_SYNC_FLUSH });

export interface SpdyStream {
  received: Readable;
  sent: Writable;
}

/** `kind` is a control frame's type, or a data frame's stream. */
function frame(kind: number, flags: number, ...parts: Buffer[]): Buffer {
  const whole = Buffer.concat([Buffer.alloc(HEAD_BYTES), ...parts]);
  whole.writeUInt32BE(kind);
  whole.writeUInt8(flags, 4);
  whole.writeUIntBE(whole.length - HEAD_BYTES, 5, 3);
  return whole;
}

function senderOf(socket: Duplex, id: number): Writable {
  return new Writable({
    write: (chunk: Buffer, _encoding, done) => void socket.write(frame(id, 0, chunk), () => done()),
    final: (done) => void socket.write(frame(id, FIN), () => done()),
  });
}

/** Resolves with the first `count` streams that the client opens, in order. Their headers are not read. */
export function acceptStreams(socket: Duplex, count: number): Promise<SpdyStream[]> {
  const receivers = new Map<number, PassThrough>();
  let unread = Buffer.alloc(0);
  return new Promise((resolve, reject) => {
    const open = (id: Buffer): void => {
      socket.write(frame(SYN_REPLY, 0, id, ...(receivers.size === 0 ? [ZLIB_START] : []), NO_HEADERS));
      const stream = new PassThrough().on("error", () => undefined);
      receivers.set(
        id.readUInt32BE(),
        stream.on("drain", () => socket.resume()).on("close", () => socket.resume()),
      );
      if (receivers.size === count)
        resolve([...receivers].map(([one, received]) => ({ received, sent: senderOf(socket, one) })));
    };
    const take = (kind: number, flags: number, body: Buffer): void => {
      if (kind === SYN_STREAM && body.length >= 4) open(body.subarray(0, 4));
      if (kind === PING) socket.write(frame(PING, 0, body));
      const receiver = receivers.get(kind);
      if (!receiver?.writable) return;
      if (flags & FIN) receiver.end(body);
      else if (!receiver.write(body)) socket.pause();
    };
    socket.on("close", () => reject(new Error("the client left")));
    socket.on("data", (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= HEAD_BYTES) {
        const end = HEAD_BYTES + unread.readUIntBE(5, 3);
        if (unread.length < end) return;
        take(unread.readUInt32BE(), unread.readUInt8(4), unread.subarray(HEAD_BYTES, end));
        unread = unread.subarray(end);
      }
    });
  });
}
