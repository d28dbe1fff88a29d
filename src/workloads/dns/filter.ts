import { decode, encode, type Packet, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";
import { attempt } from "../../util/errors.ts";
import { isVisible, namesIn, type Visibility, zoneOf } from "./names.ts";

const CODES = { noError: 0, serverFailure: 2, noSuchName: 3, refused: 5 };
const CODE_BITS = 0xf;
const ZONE_TRANSFERS = ["AXFR", "IXFR"];

export interface Lookup {
  domain: string;
  /** Nothing for a client that is no Pod of a Network. */
  visibility(): Promise<Visibility | undefined>;
  forward(query: Buffer): Promise<Buffer>;
}

/** Cluster DNS's reply to a query, unless that would tell of another tenant's Service. What is no query gets none. */
export async function answer(bytes: Buffer, lookup: Lookup): Promise<Buffer | undefined> {
  const query = attempt(() => decode(bytes));
  const [question, ...others] = query?.questions ?? [];
  if (query?.type !== "query" || !question) return undefined;
  const visibility = await lookup.visibility();
  if (!visibility || others.length > 0 || ZONE_TRANSFERS.includes(question.type))
    return empty(query, CODES.refused);

  const isAllowed = (name: string): boolean => isVisible(name, lookup.domain, visibility);
  if (!isAllowed(question.name)) return empty(query, CODES.noSuchName);
  try {
    const reply = await lookup.forward(bytes);
    const packet = decode(reply);
    const code = (packet.flags ?? 0) & CODE_BITS;
    const isHidden = !namesIn(packet).every(isAllowed);
    // A hidden name and a missing one must read the same. An alias of a missing Service has no records.
    if (zoneOf(question.name, lookup.domain))
      return isHidden || (code === CODES.noError && !packet.answers?.length)
        ? empty(query, CODES.noError)
        : reply;
    const isUnused = code === CODES.noSuchName && /\.arpa$/i.test(question.name);
    return isHidden || isUnused ? empty(query, CODES.noSuchName) : reply;
  } catch {
    return empty(query, CODES.serverFailure);
  }
}

function empty({ id, flags = 0, questions }: Packet, code: number): Buffer {
  return encode({
    type: "response",
    id,
    questions,
    flags: (flags & RECURSION_DESIRED) | RECURSION_AVAILABLE | code,
  });
}
