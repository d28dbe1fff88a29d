import type { AddressUse, IPAddress } from "../../api/ip-address.ts";
import { ipOf } from "../../network/public-ip/claims.ts";
import { hashOf } from "../../util/hash.ts";
import { familyOfText } from "../../util/ip/address.ts";
import type { Workload } from "../state.ts";
import type { Dependencies, InterfaceInput, NetworkObjects, Site } from "./objects.ts";
import { winnerOf } from "./rendezvous.ts";

export function isUsedBy(
  claim: Pick<IPAddress, "spec"> | undefined,
  kind: AddressUse["kind"],
  name: string,
): boolean {
  return claim?.spec.usedBy?.kind === kind && claim.spec.usedBy.name === name;
}

/** The public addresses of a namespace, as far as the ledger gives them to their users. */
export class PublicLedger {
  readonly #claims: Map<string, Pick<IPAddress, "spec">>;

  constructor({ claims }: NetworkObjects) {
    this.#claims = new Map(claims.map((claim) => [ipOf(claim), claim]));
  }

  gives(ip: string, kind: AddressUse["kind"], name: string): boolean {
    return isUsedBy(this.#claims.get(ip), kind, name);
  }
}

export function publicIPsOf(
  { metadata, status }: InterfaceInput,
  ledger: PublicLedger,
): Workload["publicIPs"] {
  return (status.publicIPs ?? []).flatMap(({ ip }) => {
    const privateIP = status.ips?.find((own) => familyOfText(own) === familyOfText(ip));
    return privateIP && ledger.gives(ip, "NetworkInterface", metadata.name) ? { ip, privateIP } : [];
  });
}

/** This node's part in an address that several Nodes can serve. */
export interface Duty {
  ip: string;
  /** It draws the address's traffic. */
  announces: boolean;
  /** The Node that it would take the address over from. */
  standsBehind?: string;
}

const rank = ({ health, draining }: Site): number => (health === "down" ? 2 : draining ? 1 : 0);

function fittest(sites: readonly Site[]): Site[] {
  const best = sites.reduce((lowest, site) => Math.min(lowest, rank(site)), Number.POSITIVE_INFINITY);
  return sites.filter((site) => rank(site) === best);
}

/**
 * `rivals` are the other eligible Nodes. Each counts once it reports that it can serve the address,
 * so the new one starts before the old one stops.
 */
export function dutyFor(
  ip: string,
  rivals: readonly { site: Site; addresses: readonly string[] }[],
  { self, settings }: Pick<Dependencies, "self" | "settings">,
): Duty {
  const able = [self, ...rivals.filter(({ addresses }) => addresses.includes(ip)).map(({ site }) => site)];
  // A router upstream can use several next hops, but a link has one answer for an address.
  if (settings.exportTable !== undefined) return { ip, announces: fittest(able).includes(self) };
  const first = winnerOf(fittest(able), hashOf(ip));
  const second = winnerOf(fittest(able.filter((site) => site !== first)), hashOf(ip));
  return { ip, announces: first === self, standsBehind: second === self ? first?.name : undefined };
}
