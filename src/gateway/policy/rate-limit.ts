import { RateLimitPolicy } from "../../api/rate-limit-policy.ts";
import { policyKind } from "./claims.ts";

export const rateLimitPolicies = {
  ...policyKind(RateLimitPolicy, {
    keysOn: ({ gatewayRateLimit, rateLimit }) => [gatewayRateLimit, rateLimit],
    compile: ({ spec }) => ({ terms: spec.limits }),
  }),
  isShared: true,
};
