// A GatewayClass claims the features that Gateway API's own suite has found.

import { parse } from "yaml";
import { z } from "zod";
import { unique } from "../src/util/collections.ts";

export const CONFORMANCE_REPORT = "docs/reference/gateway-conformance.yaml";

const outcome = z.object({ result: z.string(), supportedFeatures: z.array(z.string()).default([]) });
const report = z.object({
  profiles: z.array(z.object({ name: z.string(), core: outcome, extended: outcome.optional() })),
  succeededProvisionalTests: z.array(z.string()).default([]),
});

export function renderFeatures(yaml: string): string {
  const { profiles, succeededProvisionalTests } = report.parse(parse(yaml));
  const features = profiles
    .filter(({ core }) => core.result === "success")
    .flatMap(({ name, extended }) => [
      "Gateway",
      "ReferenceGrant",
      `${name.replace("GATEWAY-", "")}Route`,
      ...(extended?.result === "success" ? extended.supportedFeatures : []),
    ]);
  // No profile has this feature, so only its test can vouch for it.
  if (succeededProvisionalTests.includes("GRPCRouteNamedRule")) features.push("GRPCRouteNamedRouteRule");
  const lines = unique(features)
    .sort()
    .map((name) => `  "${name}",\n`);
  return `// Generated from ${CONFORMANCE_REPORT} by \`npm run generate\`.\n\nexport const SUPPORTED_FEATURES = [\n${lines.join("")}];\n`;
}
