import { IPAddress } from "../../api/ip-address.ts";
import { networkKeyOf } from "../../api/member.ts";
import type { NATGateway } from "../../api/nat-gateway.ts";
import { NATTable, type PortHolder } from "../../api/nat-table.ts";
import type { NetworkInterface, PortBlock } from "../../api/network-interface.ts";
import { keyNear, keyOf, siblingKey } from "../../api/object.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { claimKey } from "../public-ip/claims.ts";

export const tablesByGateway = index(NATTable, (table) => keyNear(table, table.spec.natGatewayRef.name));
export const tablesByAddress = index(NATTable, (table) => keyNear(table, table.spec.ip));

/** False for a table that an earlier gateway of that name left behind, if that one was cut differently. */
export function isTableOf(gateway: NATGateway, { spec }: NATTable): boolean {
  return (
    spec.natGatewayRef.name === gateway.metadata.name &&
    spec.networkRef.name === gateway.spec.networkRef.name &&
    spec.portsPerNetworkInterface === gateway.spec.portsPerNetworkInterface
  );
}

export interface PortClaim extends PortBlock {
  networkKey: string;
  table: string;
  holder: PortHolder;
  /** `Gone` if the gateway no longer uses the address. */
  address: "Active" | "Draining" | "Gone";
}

/** Each entry of each table on its own, so that a write to a table wakes only the interfaces that it concerns. */
export const portClaims = view(NATTable, {
  name: "port claims",
  reads: [IPAddress],
  idOf: ({ port, holder }: PortClaim) => `${port} ${holder.name}`,
  derive(table, read): PortClaim[] {
    const { ip, natGatewayRef, portsPerNetworkInterface, holders } = table.spec;
    const address = addressState(table, read.get(IPAddress, claimKey(ip)));
    const key = keyOf(table);
    const networkKey = networkKeyOf(table);
    return holders.map((holder) => ({
      gateway: natGatewayRef.name,
      ip,
      port: holder.port,
      endPort: holder.port + portsPerNetworkInterface - 1,
      networkKey,
      table: key,
      holder,
      address,
    }));
  },
});

function addressState({ metadata, spec }: NATTable, claim: IPAddress | undefined): PortClaim["address"] {
  const use = claim?.spec.claimRef.namespace === metadata.namespace ? claim?.spec.usedBy : undefined;
  if (use?.kind !== "NATGateway" || use.name !== spec.natGatewayRef.name) return "Gone";
  return use.drainUntil ? "Draining" : "Active";
}

const claimsByHolder = index(portClaims, ({ networkKey, holder }) => siblingKey(networkKey, holder.name));

/** The blocks in this interface's name, whichever UID they carry. */
export function portClaimsOf(read: Reader<PortClaim>, nic: NetworkInterface): PortClaim[] {
  return read.list(claimsByHolder, keyOf(nic)).filter(({ networkKey }) => networkKey === networkKeyOf(nic));
}
