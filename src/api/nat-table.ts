import { z } from "zod";
import { endedTenures } from "./address-history.ts";
import { holderFields, identityFields, SHARD_SIZE } from "./ledger.ts";
import { blockSize } from "./nat-gateway.ts";
import { address } from "./schema/addresses.ts";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { port, reference } from "./schema/names.ts";
import { withImmutable } from "./schema/rules.ts";

const holder = z.object({ port: port.describe("The first port of the block."), ...holderFields });
export type PortHolder = z.output<typeof holder>;

const spec = z.object({
  natGatewayRef: z.object(identityFields).describe("The gateway that the blocks belong to."),
  networkRef: reference("The gateway's Network."),
  ip: address.describe("The public address."),
  firstPort: port.describe("Where this run of up to 64 blocks starts."),
  portsPerNetworkInterface: blockSize.describe("The size of each block."),
  holders: z.array(holder).max(SHARD_SIZE).describe("The interfaces that hold blocks."),
  maxPortsPerNetworkInterface: blockSize.optional().describe("As in the gateway, for agents to read."),
  ended: endedTenures.describe("The interfaces that have lately given up a block."),
});

export const NATTable = defineKind({
  name: "NATTable",
  plural: "nattables",
  shortName: "nltable",
  namespaced: true,
  role: "ledger",
  description: "The holders of a run of a gateway's port blocks.",
  spec: withImmutable(spec, "networkRef", "ip", "firstPort", "portsPerNetworkInterface"),
  // Whoever sees a new block must also see the one that a restore brought back for its holder.
  ordered: true,
  pageSize: 64,
  selectableFields: [".spec.networkRef.name"],
  columns: [
    { name: "Gateway", jsonPath: ".spec.natGatewayRef.name" },
    { name: "IP", jsonPath: ".spec.ip" },
    { name: "First-Port", jsonPath: ".spec.firstPort", type: "integer" },
  ],
});
export type NATTable = ObjectOf<typeof NATTable>;
