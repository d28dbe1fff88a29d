import { AddressBlock } from "../../src/api/address-block.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { Node } from "../../src/api/node.ts";
import { NodeIndex } from "../../src/api/node-index.ts";
import { keyOf } from "../../src/api/object.ts";
import { recordedHoldings, shownHoldings } from "../support/invariants.ts";

export const LEDGER = [NetworkID, NodeIndex, IPAddress, AddressBlock, NATTable];
const HOLDERS = [Network, Node, IP, NATGateway, LoadBalancer, NetworkInterface];

export const spelt = (holdings) =>
  holdings.map(({ space, holder, first, last }) => `${holder} has ${space} ${first}-${last}`).sort();

/** Every address, ID, port block, peer and cloud resource. It reads only kinds that both releases have. */
export async function holdingsIn(world) {
  const listed = async (kind) => [kind, (await world.client.list(kind)).items];
  const snapshot = new Map(await Promise.all([...LEDGER, ...HOLDERS].map(listed)));
  const inCloud = HOLDERS.flatMap((kind) => snapshot.get(kind)).filter(({ status }) => status.providerID);
  return [
    ...spelt(recordedHoldings(snapshot)).map((line) => `in the ledger, ${line}`),
    ...spelt(shownHoldings(snapshot)).map((line) => `in status, ${line}`),
    ...snapshot.get(NetworkID).map((one) => `${keyOf(one)} has the peers ${JSON.stringify(one.spec.peers)}`),
    ...inCloud.map((one) => `${one.kind} ${keyOf(one)} is ${one.status.providerID}`),
  ];
}

export const lacking = (lines, others) => lines.filter((line) => !others.includes(line));
