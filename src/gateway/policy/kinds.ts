import { authPolicies } from "./auth.ts";
import type { PolicyKind } from "./claims.ts";
import { rateLimitPolicies } from "./rate-limit.ts";

export const POLICY_KINDS: readonly PolicyKind[] = [rateLimitPolicies, authPolicies];
