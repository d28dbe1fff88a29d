import { z } from "zod";
import { memoize } from "../util/collections.ts";
import { hashOf } from "../util/hash.ts";
import { compiledAddress, SHARD_ENTRIES, shardNumber, WRITTEN_WHOLE } from "./compiled.ts";
import { balancedProtocol, MAX_BALANCER_PORTS } from "./ports.ts";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { port, reference } from "./schema/names.ts";

const servedPort = z.object({
  protocol: balancedProtocol.describe("The protocol."),
  port: port.describe("The balancer's port."),
  targetPort: port.describe("The backend's port."),
});
export type ServedPort = z.output<typeof servedPort>;

const backend = z.object({
  name: z.string().max(63).describe("The NetworkInterface."),
  ips: z.array(compiledAddress).max(2).describe("Its private addresses, of the balancer's families."),
  node: z.string().max(253).optional().describe("The Node that it is on."),
  ports: z
    .array(servedPort)
    .max(MAX_BALANCER_PORTS)
    .optional()
    .describe("For a Service's Pod: the ports that it serves. Absent means all."),
  draining: z
    .boolean()
    .optional()
    .describe("Its Pod is ending, and gets new connections only if no other can."),
});
export type Backend = z.output<typeof backend>;

export const LoadBalancerRouting = defineKind({
  name: "LoadBalancerRouting",
  plural: "loadbalancerroutings",
  shortName: "nlrouting",
  namespaced: true,
  role: "derived",
  description: "Some of a balancer's backends. Its shards together list them all, each once.",
  spec: z
    .object({
      loadBalancerRef: reference("The balancer."),
      networkRef: reference("The balancer's Network."),
      shard: shardNumber.describe(
        "This shard's number. Shard 0 always exists; later ones go when they are empty.",
      ),
      backends: z.array(backend).max(SHARD_ENTRIES).describe("The backends in this shard."),
    })
    .meta(WRITTEN_WHOLE),
  pageSize: 64,
  selectableFields: [".spec.networkRef.name"],
  columns: [
    { name: "Balancer", jsonPath: ".spec.loadBalancerRef.name" },
    { name: "Shard", jsonPath: ".spec.shard", type: "integer" },
  ],
});
export type LoadBalancerRouting = ObjectOf<typeof LoadBalancerRouting>;

export const hashOfBackend = memoize(({ name, ips, node, ports, draining = false }: Backend) => {
  const served = ports?.map((one) => [one.protocol, one.port, one.targetPort]);
  return hashOf(JSON.stringify(served ? [name, ips, node, served, draining] : [name, ips, node]));
});

/** Stands for a set of backends, in any order, given their count and the sum of their hashes. */
export function digestOfHashes(count: number, sum: number): string {
  return `${count}-${sum.toString(16)}`;
}

/** The port on which a Service's Pod serves this port of the balancer. */
export function targetOf(
  { ports }: Pick<Backend, "ports">,
  served: Omit<ServedPort, "targetPort">,
): number | undefined {
  return ports?.find((one) => one.protocol === served.protocol && one.port === served.port)?.targetPort;
}

/** Those that get new connections. */
export function unlessDraining<T extends Pick<Backend, "draining">>(backends: readonly T[]): T[] {
  const active = backends.filter(({ draining }) => !draining);
  return active.length > 0 ? active : [...backends];
}
