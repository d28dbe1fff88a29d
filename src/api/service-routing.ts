import { z } from "zod";
import { compiledAddress, SHARD_ENTRIES, shardNumber, WRITTEN_WHOLE } from "./compiled.ts";
import { balancedProtocol, MAX_BALANCER_PORTS } from "./ports.ts";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { count, port, reference } from "./schema/names.ts";

const servicePort = z.object({
  protocol: balancedProtocol.describe("The protocol."),
  port: port.describe("The Service's port."),
});

const endpoint = z.object({
  podUID: z.string().max(128).optional().describe("The Pod. It counts only once it has joined the Network."),
  ip: compiledAddress.optional().describe("The address, for an endpoint that names no Pod."),
  ports: z
    .array(servicePort.extend({ targetPort: port.describe("The endpoint's port.") }))
    .max(MAX_BALANCER_PORTS)
    .describe("The ports that it serves."),
  draining: z
    .boolean()
    .optional()
    .describe("It is terminating, and gets new connections only if no other can."),
});
export type ServiceEndpoint = z.output<typeof endpoint>;

export const ServiceRouting = defineKind({
  name: "ServiceRouting",
  plural: "serviceroutings",
  shortName: "nlsvc",
  namespaced: true,
  role: "derived",
  description:
    "A Service's ClusterIPs in a Network, with some of its endpoints. Its shards together list them all.",
  spec: z
    .object({
      serviceRef: reference("The Service."),
      network: z.string().max(127).describe("The Network, as namespace/name."),
      shard: shardNumber.describe(
        "This shard's number. Shard 0 always exists; later ones go when they are empty.",
      ),
      service: z
        .object({
          ips: z.array(compiledAddress).max(2).describe("Its ClusterIPs."),
          ports: z.array(servicePort).max(MAX_BALANCER_PORTS).describe("Its ports."),
          affinitySeconds: count
            .optional()
            .describe("How long a client keeps its endpoint. Absent without affinity."),
          local: z.boolean().optional().describe("A client uses only the endpoints on its own Node."),
        })
        .optional()
        .describe("The Service itself. Only shard 0 has it."),
      endpoints: z.array(endpoint).max(SHARD_ENTRIES).describe("The endpoints in this shard."),
    })
    .meta(WRITTEN_WHOLE),
  pageSize: 64,
  selectableFields: [".spec.network"],
  columns: [
    { name: "Service", jsonPath: ".spec.serviceRef.name" },
    { name: "Network", jsonPath: ".spec.network" },
    { name: "Cluster-IP", jsonPath: ".spec.service.ips[0]" },
    { name: "Shard", jsonPath: ".spec.shard", type: "integer" },
  ],
});
export type ServiceRouting = ObjectOf<typeof ServiceRouting>;
