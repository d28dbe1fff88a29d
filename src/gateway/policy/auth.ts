import { createHash } from "node:crypto";
import { annotationOf, IDENTITY } from "../../api/annotations.ts";
import { AuthPolicy } from "../../api/auth-policy.ts";
import { Namespace } from "../../api/builtin.ts";
import { ReferenceGrant } from "../../api/gateway-api.ts";
import { ConfigMap, ENTRIES, Secret, textOf } from "../../api/gateway-parts.ts";
import { keyNear } from "../../api/object.ts";
import { selects } from "../../api/schema/selector.ts";
import { type ConditionResult, stalled, waiting } from "../../controller/condition-result.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { by, memoize } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import { listSome } from "../../util/text.ts";
import type { ApiKeys, Auth, Issuer, KeySource } from "../model.ts";
import { authoritiesAt, type CertificateReader } from "../translate/certificates.ts";
import { sourceIdOf } from "../wire.ts";
import { type Compiled, policyKind } from "./claims.ts";
import { isWebAddress, signingKeysOf } from "./jwks.ts";

const MAX_API_KEYS = 2000;
const API_KEY = /^[!-~]{1,1024}$/;

const apiKeysByNamespace = index(Secret, ({ metadata, data }) =>
  data?.[ENTRIES.apiKey] === undefined ? undefined : metadata.namespace,
);

export const authPolicies = policyKind(AuthPolicy, {
  reads: [Secret, ConfigMap, ReferenceGrant, Namespace],
  keysOn: ({ gatewayAuth, auth }) => [gatewayAuth, auth],
  compile(policy, read): Compiled<Auth> {
    const issuers: Issuer[] = [];
    for (const [at, entry] of (policy.spec.jwt ?? []).entries()) {
      const issuer = issuerOf(read, policy, entry, `spec.jwt[${at}]`);
      if ("reason" in issuer) return { problem: issuer };
      issuers.push(issuer);
    }
    const sources = issuers.flatMap(({ source }) => (source ? sourceIdOf(source) : []));
    if (!policy.spec.apiKeys) return { terms: { issuers }, sources };
    const { terms: apiKeys, problem } = apiKeysOf(read, policy, policy.spec.apiKeys);
    return { terms: apiKeys && { issuers, apiKeys }, problem, sources };
  },
});

type Spec = Required<AuthPolicy["spec"]>;

function issuerOf(
  read: CertificateReader,
  policy: AuthPolicy,
  { issuer, audiences, jwks, secretRef, remote }: Spec["jwt"][number],
  field: string,
): Issuer | ConditionResult {
  if (remote) {
    const found = keySourceOf(read, policy, issuer, remote);
    return "url" in found
      ? { issuer, audiences, keys: [], source: found }
      : { ...found, message: `${field}: ${found.message}` };
  }
  const source = secretRef ? `the entry ${ENTRIES.jwks} of Secret ${secretRef.name}` : `${field}.jwks`;
  const json = secretRef ? textOf(read.get(Secret, keyNear(policy, secretRef.name)), ENTRIES.jwks) : jwks;
  if (json === undefined) return waiting("Invalid", `${source} does not exist; create it`);
  const keys = signingKeysOf(json);
  return Array.isArray(keys) ? { issuer, audiences, keys } : stalled("Invalid", `${source} ${keys.problem}`);
}

function keySourceOf(
  read: CertificateReader,
  policy: AuthPolicy,
  issuer: string,
  { jwksURI, caCertificateRef, refreshSeconds }: NonNullable<Spec["jwt"][number]["remote"]>,
): KeySource | ConditionResult {
  const url = jwksURI ?? `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  if (!isWebAddress(url))
    return stalled("Invalid", `${jwksURI ? "remote.jwksURI" : "issuer"} must be an https or http URL`);
  const { pem, problem } = authoritiesAt(read, policy, caCertificateRef ? [caCertificateRef] : [], "Invalid");
  if (problem) return waiting("Invalid", problem.message);
  return { url, discoveryOf: jwksURI ? undefined : issuer, authorities: pem || undefined, refreshSeconds };
}

/** One Secret that is wrong must not lock out the holders of the others. */
function apiKeysOf(
  read: Reader<Secret>,
  policy: AuthPolicy,
  { selector, header }: Spec["apiKeys"],
): Compiled<ApiKeys> {
  const secrets = read
    .list(apiKeysByNamespace, policy.metadata.namespace ?? "")
    .filter(({ metadata }) => selects(selector, metadata.labels))
    .sort(by(({ metadata }) => metadata.name));
  if (secrets.length > MAX_API_KEYS)
    return { problem: stalled("Invalid", `spec.apiKeys selects more than ${MAX_API_KEYS} Secrets`) };

  const terms = { header, hashes: secrets.map(hashOf).filter((hash) => hash !== undefined) };
  const wrong = secrets.filter((secret) => !hashOf(secret)).map(({ metadata }) => metadata.name);
  if (wrong.length > 0) {
    const rule = `${ENTRIES.apiKey} must be 1 to 1,024 visible ASCII characters`;
    return { terms, problem: waiting("InvalidKey", `Secret ${listSome(wrong)} admits nobody: ${rule}`) };
  }
  if (secrets.length > 0) return { terms };
  return {
    terms,
    problem: waiting("NoKeys", `no Secret that it selects has the entry ${ENTRIES.apiKey}; create one`),
  };
}

const hashOf = memoize((secret: Secret): [string, string] | undefined => {
  // A key from a file ends with a line break.
  const key = textOf(secret, ENTRIES.apiKey)?.trim() ?? "";
  if (!API_KEY.test(key)) return undefined;
  const identity = annotationOf(secret, IDENTITY) ?? secret.metadata.name;
  return [createHash("sha256").update(key).digest("hex"), digest(secret.metadata.namespace, identity)];
});
