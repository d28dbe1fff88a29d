import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SUPPORTED_FEATURES } from "../../src/gateway/status/features.ts";

const CORE = {
  GatewayClass: "ObservedGenerationBump",
  Gateway: `InvalidParametersRef InvalidRouteKind InvalidTLSConfiguration ListenerUnsupportedProtocol ModifyListeners
    ObservedGenerationBump SecretInvalidReferenceGrant SecretMissingReferenceGrant SecretReferenceGrantAllInNamespace
    SecretReferenceGrantSpecific WithAttachedRoutes`,
  HTTPRoute: `CrossNamespace ExactPathMatching HeaderMatching HostnameIntersection HTTPSListener InvalidBackendRefUnknownKind
    InvalidCrossNamespaceBackendRef InvalidCrossNamespaceParentRef InvalidNonExistentBackendRef
    InvalidParentRefNotMatchingSectionName InvalidReferenceGrant ListenerHostnameMatching Matching MatchingAcrossRoutes
    MultipleGateways NoBackendRefs ObservedGenerationBump PartiallyInvalidViaInvalidReferenceGrant PathMatchOrder
    RedirectHostAndStatus ReferenceGrant RequestHeaderModifier ServiceTypes SimpleSameNamespace Weight`,
};

function testedIn(stem) {
  return readdirSync("test/gateway")
    .filter((file) => file.startsWith(stem))
    .flatMap((file) => [...readFileSync(`test/gateway/${file}`, "utf8").matchAll(/^test\("(\w+):/gm)])
    .map(([, name]) => name)
    .sort();
}

test("each of the 37 Core behaviours has a test", () => {
  const names = Object.entries(CORE).flatMap(([kind, list]) => list.split(/\s+/).map((name) => kind + name));
  expect(names).toHaveLength(37);
  expect(testedIn("core-")).toEqual(names.sort());
});

test("supportedFeatures lists exactly what is tested", () => {
  expect(SUPPORTED_FEATURES).toEqual(
    ["Gateway", "HTTPRoute", "ReferenceGrant", ...testedIn("extended")].sort(),
  );
});
