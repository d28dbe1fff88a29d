// A command creates a TrafficQuery, and fetches its answer from the relay through the API server. The relay asks the agents.
// Every answer is JSON lines.

import { createHash } from "node:crypto";
import { z } from "zod";
import type { Kind, KubeObject, Labels } from "../api/object.ts";
import { trafficQuestion } from "../api/traffic-query.ts";
import { flowRecord, leftOut } from "./record.ts";

export const TOKEN_HEADER = "x-netloom-token";

/** On a Node: the port where its agent takes the relay's calls, and the fingerprint of its certificate. */
export const FLOWS_ENDPOINT = "netloom.dev/flows-endpoint";

/** The Network in a check's namespace whose interfaces send the probes. */
export const PROBING_NETWORK = "check";

/** Only an administrator can label a Namespace. */
export const CHECK_LABELS = { "app.kubernetes.io/managed-by": "netloom-check" };

export const hashOfToken = (token: string): string => createHash("sha256").update(token).digest("hex");

/** The relay's own, which has the fingerprint that agents trust. */
export interface RelayIdentity extends KubeObject {
  kind: "ConfigMap";
  data?: Partial<Labels>;
}
export const RelayIdentity: Kind<RelayIdentity> = {
  name: "ConfigMap",
  group: "",
  version: "v1",
  plural: "configmaps",
  namespaced: true,
};

export const agentRequest = trafficQuestion.extend({
  namespace: z.string(),
  /** The key of another namespace's Network that its Pods are in. */
  sharedNetwork: z.string().optional(),
  /** An earlier namespace of that name was another tenant. */
  createdAt: z.string(),
});
export type AgentRequest = z.output<typeof agentRequest>;

const packet = z.object({
  /** In base64, from the Ethernet header on. */
  packet: z.string(),
  length: z.uint32(),
  seconds: z.uint32(),
  microseconds: z.uint32(),
});
export type CapturedPacket = z.output<typeof packet>;

const probed = z.object({
  node: z.string(),
  target: z.string(),
  error: z.string().optional(),
  /** The address that the target saw it come from. */
  seenAs: z.string().optional(),
});
export type Probed = z.output<typeof probed>;

export const answerLine = z.union([
  flowRecord,
  leftOut,
  packet,
  probed,
  z.object({ packetsDropped: z.number() }),
  /** All that had happened has been sent, or the capture has begun. */
  z.object({ caughtUp: z.literal(true) }),
  /** This node's part is missing. */
  z.object({ node: z.string(), failure: z.string() }),
]);
export type AnswerLine = z.output<typeof answerLine>;

export const CAUGHT_UP = { caughtUp: true } as const;
