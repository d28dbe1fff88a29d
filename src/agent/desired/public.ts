import type { AddressUse, IPAddress } from "../../api/ip-address.ts";
import type { WithSpec } from "../../api/object.ts";
import { ipOf } from "../../network/public-ip/claims.ts";
import { by, unique } from "../../util/collections.ts";
import { hashOf } from "../../util/hash.ts";
import { familyOfText } from "../../util/ip/address.ts";
import type { RouterState, Workload } from "../state.ts";
import type { Dependencies, InterfaceInput, NetworkObjects, Site } from "./objects.ts";
import { rendezvous } from "./rendezvous.ts";

/** The public addresses of a namespace, as far as the ledger gives them to their users. */
export class PublicLedger {
  readonly #claims: Map<string, WithSpec<IPAddress>>;

  constructor({ network, claims }: NetworkObjects) {
    const own = claims.filter(({ spec }) => spec.claimRef.namespace === network.metadata.namespace);
    this.#claims = new Map(own.map((claim) => [ipOf(claim), claim]));
  }

  gives(ip: string, kind: AddressUse["kind"], name: string): boolean {
    const user = this.#claims.get(ip)?.spec.usedBy;
    return user?.kind === kind && user.name === name;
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

/** The ledger's blocks, since status no longer shows one that drains. */
export function blocksOf(
  tables: NetworkObjects["tables"],
  ledger: PublicLedger,
  markOf: (holder: string) => number | undefined,
): RouterState["blocks"] {
  const blocks = tables
    .filter(({ spec }) => ledger.gives(spec.ip, "NATGateway", spec.natGatewayRef.name))
    .flatMap(({ spec: { ip, holders, portsPerNetworkInterface } }) =>
      holders.flatMap(({ port, name }) => {
        const mark = markOf(name);
        return mark ? { ip, port, endPort: port + portsPerNetworkInterface - 1, mark, holder: name } : [];
      }),
    )
    .sort(
      by(
        ({ ip }) => ip,
        ({ port }) => port,
      ),
    );
  // While a gateway is made again with another block size, the old tables may overlap the new.
  return blocks.filter(
    (block, at) => blocks[at - 1]?.ip !== block.ip || (blocks[at - 1]?.endPort ?? 0) < block.port,
  );
}

/**
 * Whether this node draws the traffic of an address that the `eligible` Nodes share.
 * Another Node counts once it reports that it can serve the address, so the new one starts before the old one stops.
 */
export function announcesShared(
  ip: string,
  eligible: ReadonlySet<string | undefined>,
  reports: NetworkObjects["reports"],
  { self, sites, settings }: Dependencies,
): boolean {
  const serving = reports
    .filter(({ spec }) => spec.inForce?.addresses.includes(ip))
    .map(({ spec }) => spec.nodeName);
  const able = unique([self.name, ...serving]).flatMap(
    (name) => (eligible.has(name) && sites.get(name)) || [],
  );
  const rank = ({ health, draining }: Site): number => (health === "down" ? 2 : draining ? 1 : 0);
  const best = Math.min(...able.map(rank));
  const candidates = able.filter((site) => rank(site) === best);

  // A router upstream can use several next hops, but a link has one answer for an address.
  if (settings.exportTable !== undefined) return candidates.some(({ name }) => name === self.name);
  return rendezvous(candidates)(hashOf(ip))?.name === self.name;
}
