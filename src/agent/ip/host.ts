import { FAR, hostLink } from "../names.ts";
import type { NodeSettings } from "../settings.ts";
import type { Uplinked } from "../state.ts";
import { type Entry, neighbour, route } from "./entries.ts";

/** Routes a router's public addresses to it, and draws the traffic of those that this node announces. */
export function hostEntries(
  { networkId, publicAddresses, announces }: Uplinked,
  { uplink, exportTable }: NodeSettings,
): Entry[] {
  const link = hostLink(networkId);
  return [
    neighbour(FAR.address, FAR.mac, link),
    ...publicAddresses.map((to) => route({ to }, { via: FAR.address, link })),
    // No rule points at the export table, so its routes only tell a routing daemon what to announce.
    ...announces.map(
      (address): Entry =>
        exportTable === undefined
          ? { type: "proxy", address, link: uplink }
          : route({ to: address, table: exportTable }, "blackhole"),
    ),
  ];
}
