import { isTerminating, type KubeObject, keyOf } from "../api/object.ts";
import { type CommonStatus, conditionOf } from "../api/schema/status.ts";
import type { Origin } from "./names.ts";

export interface Cause {
  reason: string;
  message: string;
  stalled: boolean;
}

export interface NotReady extends Cause {
  kind: string;
  namespace?: string;
  name: string;
  madeFor?: Origin;
}

export const titleOf = (object: KubeObject): string => `${object.kind} ${keyOf(object)}`;

/** Nothing for an object that is Ready in its present generation. */
export function whyNotReady(object: KubeObject & { status: CommonStatus }): Cause | undefined {
  const ready = conditionOf(object, "Ready");
  if (!ready || object.status.observedGeneration !== object.metadata.generation) {
    const message =
      object.kind === "Instance"
        ? "waits for the operator, or for its Node's agent"
        : "the operator has not looked at this version; if that lasts, check that it runs";
    return { reason: "NotObserved", message, stalled: false };
  }
  if (ready.status !== "True")
    return {
      reason: ready.reason,
      message: ready.message,
      stalled: conditionOf(object, "Stalled") !== undefined,
    };
  if (!isTerminating(object)) return undefined;
  return {
    reason: "Terminating",
    message: `waits for ${object.metadata.finalizers?.join(", ")}`,
    stalled: false,
  };
}
