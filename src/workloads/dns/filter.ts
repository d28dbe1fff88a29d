import { decode, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";
import { attempt } from "../../util/errors.ts";
import { isVisible, namesIn, type Visibility, zoneOf } from "./names.ts";
import { HEADER_BYTES, recordsIn } from "./wire.ts";

const CODES = { noError: 0, serverFailure: 2, noSuchName: 3, refused: 5 };
const CODE_BITS = 0xf;
const RESPONSE = 0x8000;
const MAX_LABEL_BYTES = 63;
/** A query has its question, and perhaps EDNS and a signature. */
const MAX_RECORDS = 16;
const ZONE_TRANSFERS = ["AXFR", "IXFR"];

export interface Lookup {
  domain: string;
  /** Nothing for a client that is no Pod of a Network. */
  visibility(): Promise<Visibility | undefined>;
  forward(query: Buffer): Promise<Buffer>;
}

/** Cluster DNS's reply to a query, unless that would tell of another tenant's Service. What is no query gets none. */
export async function answer(bytes: Buffer, lookup: Lookup): Promise<Buffer | undefined> {
  const query = attempt(() => (recordsIn(bytes) > MAX_RECORDS ? undefined : decode(bytes)));
  const [question, ...others] = query?.questions ?? [];
  const asked = upToFirstQuestion(bytes);
  if (query?.type !== "query" || !question || !asked) return undefined;
  const visibility = await lookup.visibility();
  if (!visibility || others.length > 0 || ZONE_TRANSFERS.includes(question.type))
    return empty(asked, CODES.refused);

  const isAllowed = (name: string): boolean => isVisible(name, lookup.domain, visibility);
  if (!isAllowed(question.name)) return empty(asked, CODES.noSuchName);
  try {
    const reply = await lookup.forward(bytes);
    const packet = decode(reply);
    const code = (packet.flags ?? 0) & CODE_BITS;
    const isHidden = !namesIn(packet).every(isAllowed);
    // A hidden name and a missing one must read the same. An alias of a missing Service has no records.
    if (zoneOf(question.name, lookup.domain))
      return isHidden || (code === CODES.noError && !packet.answers?.length)
        ? empty(asked, CODES.noError)
        : reply;
    const isUnused = code === CODES.noSuchName && /\.arpa$/i.test(question.name);
    return isHidden || isUnused ? empty(asked, CODES.noSuchName) : reply;
  } catch {
    return empty(asked, CODES.serverFailure);
  }
}

/** Nothing if its name has a pointer, which could only lead into the header. */
function upToFirstQuestion(query: Buffer): Buffer | undefined {
  let at = HEADER_BYTES;
  for (let length = query[at]; length !== 0; length = query[at]) {
    if (length === undefined || length > MAX_LABEL_BYTES) return undefined;
    at += 1 + length;
  }
  // The name's end, the type and the class.
  return query.subarray(0, at + 5);
}

/** It repeats the question's own bytes, since decoding changes a label that has a dot or is not UTF-8. */
function empty(asked: Buffer, code: number): Buffer {
  const reply = Buffer.from(asked).fill(0, 2, HEADER_BYTES);
  reply.writeUInt16BE(RESPONSE | (asked.readUInt16BE(2) & RECURSION_DESIRED) | RECURSION_AVAILABLE | code, 2);
  reply.writeUInt16BE(1, 4);
  return reply;
}
