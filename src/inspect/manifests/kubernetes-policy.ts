// Kubernetes' own NetworkPolicy in a file, as far as `explain` needs it.

import { z } from "zod";
import type { KubernetesPolicy } from "../../api/kubernetes-policy.ts";
import type { ObjectRef } from "../../api/object.ts";
import { labelSelector } from "../../api/schema/selector.ts";
import { type Fault, type Findings, prune } from "./shape.ts";

export interface WrittenPolicy {
  metadata: ObjectRef;
  spec: KubernetesPolicy["spec"];
}

const header = z.object({ apiVersion: z.literal("networking.k8s.io/v1"), kind: z.literal("NetworkPolicy") });

const number = z.int().min(1).max(65_535);
const ports = z
  .array(
    z.object({
      protocol: z.enum(["TCP", "UDP", "SCTP"]).optional(),
      port: number.or(z.string()).optional(),
      endPort: number.optional(),
    }),
  )
  .optional();
const peers = z
  .array(
    z.object({
      podSelector: labelSelector.optional(),
      namespaceSelector: labelSelector.optional(),
      ipBlock: z.object({ cidr: z.string(), except: z.array(z.string()).optional() }).optional(),
    }),
  )
  .optional();
const policy = z.looseObject({
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
  spec: z
    .object({
      podSelector: labelSelector.optional(),
      policyTypes: z.array(z.enum(["Ingress", "Egress"])).optional(),
      ingress: z.array(z.object({ from: peers, ports })).optional(),
      egress: z.array(z.object({ to: peers, ports })).optional(),
    })
    .default({}),
});

export const isKubernetesPolicy = (value: unknown): boolean => header.safeParse(value).success;

/** With the API server's default for `policyTypes`. */
export function readPolicy(value: unknown): { policy?: WrittenPolicy; faults: Fault[] } {
  const findings: Findings = { unknown: [], oversized: [] };
  const shape = z.toJSONSchema(policy, { target: "openapi-3.0", io: "input" });
  const pruned = prune(value, shape, findings);
  const seen = [...findings.unknown, ...findings.oversized];
  if (seen.length > 0) return { faults: seen };
  const { data, error } = policy.safeParse(pruned);
  if (error) return { faults: error.issues };

  const { metadata, spec } = data;
  const usual: WrittenPolicy["spec"]["policyTypes"] = spec.egress?.length
    ? ["Ingress", "Egress"]
    : ["Ingress"];
  const policyTypes = spec.policyTypes?.length ? spec.policyTypes : usual;
  return {
    policy: {
      metadata: { name: metadata.name, namespace: metadata.namespace },
      spec: { ...spec, policyTypes },
    },
    faults: [],
  };
}
