/** What a pass found out about one condition. */
export interface ConditionResult {
  state: "met" | "pending" | "waiting" | "stalled";
  reason: string;
  message: string;
  /** It is no news, so it sends no Event. */
  quiet?: boolean;
  /** It is usually over in a moment, so it is not worth a write of its own. */
  transient?: boolean;
}

export function met(reason: string, message = ""): ConditionResult {
  return { state: "met", reason, message };
}

/** Netloom itself is at work on it. The status is written only if this lasts, and no Event is sent. */
export function pending(reason: string, message: string): ConditionResult {
  return { state: "pending", reason, message };
}

/** It needs another object, or capacity. The reads that showed this will wake the key when that changes. */
export function waiting(reason: string, message: string): ConditionResult {
  return { state: "waiting", reason, message };
}

/** Only a person can help. */
export function stalled(reason: string, message: string): ConditionResult {
  return { state: "stalled", reason, message };
}

export function quiet(result: ConditionResult): ConditionResult {
  return { ...result, quiet: true };
}

const SEVERITY = ["stalled", "waiting", "pending"] as const;

/** The first of the most serious problems, if there is one. */
export function worstOf(results: readonly (ConditionResult | undefined)[]): ConditionResult | undefined {
  for (const state of SEVERITY) {
    const found = results.find((result) => result?.state === state);
    if (found) return found;
  }
  return undefined;
}

export const NO_PROVIDER = quiet(
  waiting("NoProvider", "no Node has an agent, so it carries no traffic; start one"),
);
