import { z } from "zod";
import { digest } from "../util/hash.ts";
import { compiledAddress, WRITTEN_WHOLE } from "./compiled.ts";
import { identityFields } from "./ledger.ts";
import { MAX_NETWORK_ID } from "./limits.ts";
import type { ObjectOf } from "./schema/define.ts";
import { defineKind } from "./schema/define.ts";
import { count, MAX_LONG_NAME_LENGTH, nodeName } from "./schema/names.ts";
import { trafficLimit } from "./tenant-limit.ts";

export const MAX_REPORTED_ERROR = 1024;
const MAX_ADDRESSES = 16_384;

const addresses = z.array(compiledAddress).max(MAX_ADDRESSES);
const version = {
  ...identityFields,
  generation: z.number().int().meta({ format: "int64" }).describe("The generation that is in force."),
};

const balancer = z.object({
  ...version,
  addresses: addresses.describe("The addresses that it is served on."),
  backends: z.string().max(32).describe("A digest of the backends that the Node knows of."),
  healthy: z
    .array(z.string().max(63))
    .max(MAX_ADDRESSES)
    .describe("The backends on this Node that pass the health check."),
});

const policy = z.object({
  ...version,
  targets: count.describe("On how many interfaces of this Node."),
  unheard: z
    .boolean()
    .optional()
    .describe("It has domainNames, and a target whose lookups the agent cannot see."),
});

const inForce = z.object({
  addresses: addresses.describe("The public addresses that it can serve."),
  takesIn: addresses.describe("Those that it draws traffic for."),
  draining: z.boolean().describe("It knows that it is being drained, and has handed over what it can."),
  instances: z.array(z.object(version)).max(MAX_ADDRESSES).describe("Its Instances."),
  balancers: z.array(balancer).max(MAX_ADDRESSES).describe("The Network's balancers."),
  resolvesPeers: z
    .boolean()
    .optional()
    .describe("Its agent needs no NetworkPolicyRules. One of an earlier release does."),
  policies: z.array(policy).max(MAX_ADDRESSES).describe("The policies that have targets on it."),
  endpoints: z
    .array(z.string().max(63))
    .max(MAX_ADDRESSES)
    .optional()
    .describe("The PrivateEndpoints that it serves."),
  consumers: z
    .array(count)
    .max(MAX_ADDRESSES)
    .optional()
    .describe("The slots of the consumers that it admits."),
  guardrails: z
    .array(z.string().max(MAX_LONG_NAME_LENGTH))
    .max(MAX_ADDRESSES)
    .optional()
    .describe("The ClusterNetworkPolicies that it has a version of."),
  imposed: z.string().max(32).optional().describe("A digest of the Network's guardrails and limits."),
});
export type InForce = z.output<typeof inForce>;

/** The longest Node name that leaves room for a dot and any ID. */
const MAX_WHOLE_NAME = MAX_LONG_NAME_LENGTH - `.${MAX_NETWORK_ID}`.length;
/** A longer name keeps this much, and a digest stands for the rest. */
const STEM_LENGTH = MAX_WHOLE_NAME - digest().length;

export function reportName(node: string, networkId: number): string {
  const stem = node.length > MAX_WHOLE_NAME ? node.slice(0, STEM_LENGTH) + digest(node) : node;
  return `${stem}.${networkId}`;
}

export const NodeReport = defineKind({
  name: "NodeReport",
  plural: "nodereports",
  shortName: "nlreport",
  // It must outlive the Network's namespace, for as long as a Node that is down has not released the ID.
  namespaced: false,
  role: "derived",
  description: "What one Node has programmed of one Network. Its agent writes it.",
  spec: z
    .object({
      nodeName: nodeName.describe("The Node."),
      networkID: count
        .max(MAX_NETWORK_ID)
        .describe("The Network's ID. No other namespace gets it while this report exists."),
      network: z.string().max(127).describe("The Network, as namespace/name."),
      held: addresses.describe(
        "The public addresses that it may have programmed. No other namespace gets them.",
      ),
      inForce: inForce.optional().describe("What its last successful sync put into the kernel."),
      throttled: z
        .array(trafficLimit)
        .max(trafficLimit.options.length)
        .optional()
        .describe("The limits at which it has lately dropped packets."),
      error: z.string().max(MAX_REPORTED_ERROR).optional().describe("Why its last sync failed."),
    })
    .meta(WRITTEN_WHOLE),
  rules: [
    {
      // CEL has no hash function, so the digest goes unchecked.
      cel: `self.spec.nodeName.size() > ${MAX_WHOLE_NAME}
        ? self.metadata.name.size() > ${MAX_WHOLE_NAME} && self.metadata.name == '%s%s.%d'.format([
          self.spec.nodeName.substring(0, ${STEM_LENGTH}),
          self.metadata.name.substring(${STEM_LENGTH}, ${MAX_WHOLE_NAME}),
          self.spec.networkID])
        : self.metadata.name == '%s.%d'.format([self.spec.nodeName, self.spec.networkID])`,
      holds: ({ metadata: { name }, spec }) =>
        spec.nodeName.length > MAX_WHOLE_NAME
          ? name.startsWith(spec.nodeName.slice(0, STEM_LENGTH)) &&
            name.slice(MAX_WHOLE_NAME) === `.${spec.networkID}`
          : name === reportName(spec.nodeName, spec.networkID),
      message: `metadata.name must be spec.nodeName, a dot and spec.networkID; a name of over ${MAX_WHOLE_NAME} characters is cut to ${STEM_LENGTH} and a digest`,
    },
  ],
  selectableFields: [".spec.nodeName", ".spec.network"],
  columns: [
    { name: "Network", jsonPath: ".spec.network" },
    { name: "Takes-In", jsonPath: ".spec.inForce.takesIn" },
    { name: "Error", jsonPath: ".spec.error" },
  ],
});
export type NodeReport = ObjectOf<typeof NodeReport>;
