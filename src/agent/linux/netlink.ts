// Netlink's framing, and a socket that speaks it. See netlink(7).

import { close, read, write } from "node:fs";
import { promisify } from "node:util";
import { node } from "koffi";
import { chunked } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { join, readCString, u16, u32 } from "./bytes.ts";
import {
  AF,
  bind,
  check,
  describeErrno,
  dropsOf,
  ERRNO,
  openSocket,
  recv,
  SOCK,
  sendto,
  setOption,
} from "./libc.ts";

export const NETLINK = { ROUTE: 0, NETFILTER: 12, GENERIC: 16 };
export const NLM_F = { REQUEST: 1, REPLACE: 0x100, EXCL: 0x200, CREATE: 0x400, DUMP: 0x300 };
/** The header of netfilter's messages, for a request about every family. */
export const ANY_FAMILY = u32(0);
const NLMSG = { ERROR: 2, DONE: 3 };
const SOL_NETLINK = 270;
/** Errors come with the kernel's own words and without the request, and dumps obey their filters. */
const OPTIONS = { CAP_ACK: 10, EXT_ACK: 11, GET_STRICT_CHK: 12 };
const NLA_F_NESTED = 0x8000;
const HEADER_BYTES = 16;
const MAX_DATAGRAM_BYTES = 32_768;
/** The errors of this many requests fit into the socket's buffer. */
const BATCH_SIZE = 128;
/** More than a socket can hold, so only a flood that goes on reaches it. */
const MAX_READS = 2048;

export interface Message {
  type: number;
  flags?: number;
  body: Buffer;
}

export interface Request extends Message {
  /** Names it in an error. */
  describe: () => string;
  /** The errors which mean that there was nothing to do. */
  harmless?: readonly number[];
}

/** By their type. */
export type Attributes = (Buffer | undefined)[];

const aligned = (length: number): number => Math.ceil(length / 4) * 4;

/** Without a value, there is no attribute. */
export function attribute(type: number, value: Buffer | undefined): Buffer {
  if (!value) return Buffer.alloc(0);
  return Buffer.concat([u16(value.length + 4), u16(type), value], aligned(value.length + 4));
}

export function nested(type: number, ...attributes: Buffer[]): Buffer {
  return attribute(type | NLA_F_NESTED, join(...attributes));
}

/** Ends at a length that is less than a header, from which there is no way on. */
function forEachAttribute(bytes: Buffer, offset: number, visit: (type: number, value: Buffer) => void): void {
  for (let at = offset; at + 4 <= bytes.length; ) {
    const length = bytes.readUInt16LE(at);
    if (length < 4) return;
    visit(bytes.readUInt16LE(at + 2) & 0x3fff, bytes.subarray(at + 4, at + length));
    at += aligned(length);
  }
}

export function attributesIn(bytes: Buffer | undefined, offset = 0): Attributes {
  const found: Attributes = [];
  if (bytes) forEachAttribute(bytes, offset, (type, value) => (found[type] = value));
  return found;
}

/** The values of attributes that form a list. */
export function listIn(bytes: Buffer = Buffer.alloc(0)): Buffer[] {
  const values: Buffer[] = [];
  forEachAttribute(bytes, 0, (_type, value) => values.push(value));
  return values;
}

function frame({ type, flags = 0, body }: Message, sequence = 0): Buffer {
  return join(
    u32(HEADER_BYTES + body.length),
    u16(type),
    u16(flags | NLM_F.REQUEST),
    u32(sequence),
    u32(0),
    body,
  );
}

export function* messagesIn(bytes: Buffer): Generator<Message & { sequence: number }> {
  for (let at = 0; at + HEADER_BYTES <= bytes.length; ) {
    const length = bytes.readUInt32LE(at);
    if (length < HEADER_BYTES) return;
    const body = bytes.subarray(at + HEADER_BYTES, at + length);
    yield { type: bytes.readUInt16LE(at + 4), sequence: bytes.readUInt32LE(at + 8), body };
    at += aligned(length);
  }
}

function reasonIn(error: Buffer): string {
  const [, words] = attributesIn(error, 4 + HEADER_BYTES);
  return words ? readCString(words) : describeErrno(error.readInt32LE());
}

/** Whether it is an answer, and not the end of one. Throws if it is an error. */
function isAnswer({ type, body }: Message): boolean {
  if (type !== NLMSG.ERROR && type !== NLMSG.DONE) return true;
  if (body.readInt32LE() < 0) throw new UserError(`netlink: ${reasonIn(body)}`);
  return false;
}

const [readAsync, writeAsync] = [promisify(read), promisify(write)];
/** A logged packet can be larger than a part of a dump. */
const scratch = Buffer.alloc(4 * MAX_DATAGRAM_BYTES);

/** The kernel does its work inside the call that sends or receives, so whatever can take long goes to the thread pool. */
export class NetlinkSocket {
  readonly fd: number;
  #poll?: node.PollHandle;

  constructor(protocol: number) {
    this.fd = openSocket(AF.NETLINK, SOCK.RAW, protocol);
    for (const option of Object.values(OPTIONS)) setOption(this.fd, SOL_NETLINK, option, u32(1));
  }

  /** Goes on after a request that fails, so that one bad entry holds up no others, and throws at the end. */
  async change(requests: readonly Request[]): Promise<void> {
    const errors: string[] = [];
    for (const batch of chunked(requests, BATCH_SIZE)) {
      await writeAsync(this.fd, Buffer.concat(batch.map(frame)));
      for (const { sequence, body } of this.receive().messages) {
        const request = batch[sequence];
        if (!request?.harmless?.includes(-body.readInt32LE()))
          errors.push(`${request?.describe()}: ${reasonIn(body)}`);
      }
    }
    if (errors.length > 0) throw new UserError(errors.slice(0, 3).join("; "));
  }

  /** Sends messages that the kernel must get in one piece, and throws its first error. */
  async sendWhole(messages: readonly Message[]): Promise<void> {
    await writeAsync(this.fd, Buffer.concat(messages.map(frame)));
    for (const message of this.receive().messages) isAnswer(message);
  }

  get drops(): number {
    return dropsOf(this.fd);
  }

  /** Lists a table. A message is valid only during the call that gets it. */
  async dump(request: Message, onMessage: (message: Message) => void): Promise<void> {
    const buffer = Buffer.allocUnsafe(MAX_DATAGRAM_BYTES);
    await writeAsync(this.fd, frame({ ...request, flags: NLM_F.DUMP }));
    for (;;) {
      const { bytesRead } = await readAsync(this.fd, buffer, 0, buffer.length, null);
      for (const message of messagesIn(buffer.subarray(0, bytesRead))) {
        if (!isAnswer(message)) return;
        onMessage(message);
      }
    }
  }

  /** For a question that the kernel answers at once. */
  ask(request: Message): Message[] {
    const bytes = frame(request);
    check("netlink", sendto(this.fd, bytes, bytes.length, 0, null, 0));
    return this.receive().messages.filter(isAnswer);
  }

  /** All that is waiting, and whether the kernel has had to drop some of it. */
  receive(): { messages: (Message & { sequence: number })[]; hasLost: boolean } {
    const messages = [];
    let hasLost = false;
    for (let reads = 0; reads < MAX_READS; reads++) {
      const length = recv(this.fd, scratch, scratch.length, 0);
      if (length === -ERRNO.EAGAIN) return { messages, hasLost };
      if (length === -ERRNO.ENOBUFS) hasLost = true;
      else messages.push(...messagesIn(Buffer.from(scratch.subarray(0, check("netlink", length)))));
    }
    return { messages, hasLost: true };
  }

  /** From now on it receives the events of these multicast groups. */
  join(groups: readonly number[]): this {
    const mask = groups.reduce((bits, group) => bits | (1 << (group - 1)), 0);
    const address = join(u32(AF.NETLINK), u32(0), u32(mask));
    check("netlink", bind(this.fd, address, address.length));
    return this;
  }

  /** Calls back once. */
  whenReadable(then: () => void): void {
    this.#poll?.close();
    const poll = node.poll(this.fd, { readable: true }, () => {
      poll.stop();
      then();
    });
    poll.unref();
    this.#poll = poll;
  }

  close(): void {
    this.#poll?.close();
    // A netfilter socket waits there for any transaction in its namespace.
    close(this.fd);
  }
}
