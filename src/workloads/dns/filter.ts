import { decode, encode, type Packet, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";
import { attempt } from "../../util/errors.ts";
import { isVisible, namesIn, type Visibility } from "./names.ts";

const CODES = { serverFailure: 2, noSuchName: 3, refused: 5 };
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
    return failure(query, CODES.refused);

  const isAllowed = (name: string): boolean => isVisible(name, lookup.domain, visibility);
  if (!isAllowed(question.name)) return failure(query, CODES.noSuchName);
  try {
    const reply = await lookup.forward(bytes);
    const packet = decode(reply);
    // A hidden name and a missing one must read the same.
    const isMissing =
      ((packet.flags ?? 0) & CODE_BITS) === CODES.noSuchName && /\.arpa$/i.test(question.name);
    return isMissing || !namesIn(packet).every(isAllowed) ? failure(query, CODES.noSuchName) : reply;
  } catch {
    return failure(query, CODES.serverFailure);
  }
}

function failure({ id, flags = 0, questions }: Packet, code: number): Buffer {
  return encode({
    type: "response",
    id,
    questions,
    flags: (flags & RECURSION_DESIRED) | RECURSION_AVAILABLE | code,
  });
}
