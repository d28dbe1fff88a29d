import { expect, test } from "vitest";
import { sandboxOrSkip } from "../support/lab/start.ts";
import { skipLoudly } from "../support/skip.ts";
import { runGatewaySuite } from "./gateway.ts";
import { ensureGatewayTools } from "./tools.ts";

const SAMPLE = [
  "BackendTLSPolicy",
  "GatewayFrontendClientCertificateValidation",
  "GatewayInvalidTLSConfiguration",
  "GatewayWithAttachedRoutes",
  "GRPCExactMethodMatching",
  "HTTPRouteCORS",
  "HTTPRouteHostnameIntersection",
  "HTTPRouteInvalidReferenceGrant",
  "HTTPRouteMatching",
  "HTTPRouteRequestMirror",
  "HTTPRouteServiceTypes",
  "ListenerSetHTTPRouting",
  "TCPRouteWeightedRouting",
  "TLSRouteSimpleSameNamespace",
  "UDPRoute",
];

test("a sample of Gateway API's own tests passes", { timeout: 1_200_000 }, async ({ skip, signal }) => {
  await (await sandboxOrSkip(skip)).close();
  await ensureGatewayTools(process.env).catch(skipLoudly(skip, "the sample of Gateway API's suite"));
  const lines = [];
  const flags = [`-test.run=^TestConformance$/^(${SAMPLE.join("|")})$`];
  const { outcomes } = await runGatewaySuite({ flags, onLine: (line) => lines.push(line), signal });
  expect(outcomes, lines.slice(-100).join("\n")).toEqual(
    Object.fromEntries(SAMPLE.map((name) => [name, "PASS"])),
  );
});
