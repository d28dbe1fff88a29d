// What a DNS answer says. Workloads choose their servers, so any bytes may come.

import { decode } from "dns-packet";
import { LRUCache } from "lru-cache";
import { canonicalName } from "../../network/policy/domain-names.ts";
import { attempt } from "../../util/errors.ts";
import { canonicalAddress, tryParseAddress } from "../../util/ip/address.ts";
import { recordsIn, unframed } from "../../workloads/dns/wire.ts";
import { IPPROTO, type Packet, portsOf } from "../linux/packet.ts";

const MAX_ADDRESSES = 256;
const MAX_ALIASES = 16;
const MAX_RECORDS = 512;
const HEADER_BYTES = { udp: 8, tcp: 20 };
const SYN = 0x02;

export interface Resolved {
  /** The name that was asked for, and then the aliases that led from it to the address. */
  names: string[];
  address: string;
  ttlSeconds: number;
}

/** Records that are not on the way from the question count for nothing. */
export function resolvedIn(message: Buffer): Resolved[] {
  const packet = attempt(() => (recordsIn(message) > MAX_RECORDS ? undefined : decode(message)));
  const [question, ...others] = packet?.questions ?? [];
  if (packet?.type !== "response" || !question || others.length > 0) return [];
  // The decoder makes up the rest of an address that is cut short.
  if (decode.bytes > message.length) return [];

  const answers = packet.answers ?? [];
  const ownedBy = (name = "") => answers.filter((record) => canonicalName(record.name) === name);
  const names = [canonicalName(question.name)];
  let aliasSeconds = Number.POSITIVE_INFINITY;
  while (names.length <= MAX_ALIASES) {
    const alias = ownedBy(names.at(-1)).find(({ type }) => type === "CNAME");
    if (alias?.type !== "CNAME") break;
    names.push(canonicalName(alias.data));
    aliasSeconds = Math.min(aliasSeconds, alias.ttl ?? 0);
  }
  return ownedBy(names.at(-1))
    .flatMap((record) =>
      (record.type === "A" || record.type === "AAAA") && tryParseAddress(record.data) !== undefined
        ? {
            names,
            address: canonicalAddress(record.data),
            ttlSeconds: Math.min(record.ttl ?? 0, aliasSeconds),
          }
        : [],
    )
    .slice(0, MAX_ADDRESSES);
}

/** Finds the DNS messages in packets from servers. Over TCP, a message counts once its last byte has come. */
export class AnswerStreams {
  readonly #streams = new LRUCache<string, { next: number; rest: Buffer }>({ max: 128 });

  /** Nothing for a segment that has come early. It must be dropped, or the client could finish the message first. */
  messagesIn(packet: Packet): Buffer[] | undefined {
    const { source, destination, protocol, segment } = packet;
    if (protocol === IPPROTO.UDP) return [segment.subarray(HEADER_BYTES.udp)];
    if (segment.length < HEADER_BYTES.tcp) return [];

    const [key, sequence] = [[source, destination, ...portsOf(packet)].join(), segment.readUInt32BE(4)];
    if (segment.readUInt8(13) & SYN)
      this.#streams.set(key, { next: (sequence + 1) >>> 0, rest: Buffer.alloc(0) });
    const stream = this.#streams.get(key);
    if (!stream) return [];
    const [data, repeated] = [
      segment.subarray((segment.readUInt8(12) >> 4) * 4),
      (stream.next - sequence) | 0,
    ];
    if (repeated < 0) return data.length > 0 ? undefined : [];

    const fresh = data.subarray(repeated);
    stream.next = (stream.next + fresh.length) >>> 0;
    const { messages, rest } = unframed(Buffer.concat([stream.rest, fresh]));
    stream.rest = rest;
    return messages;
  }
}
