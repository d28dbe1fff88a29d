import { z } from "zod";
import {
  attachedColumns,
  attachedStatus,
  headerName,
  ONLY_GATEWAYS_ARE_OVERRIDABLE,
  overridable,
  targetRef,
} from "./attached-policy.ts";
import { defineKind, type ObjectOf } from "./schema/define.ts";
import { longName } from "./schema/names.ts";
import { withRules } from "./schema/rules.ts";
import { labelSelector } from "./schema/selector.ts";

export const MAX_JWKS_LENGTH = 65_536;

const apiKeys = z.object({
  selector: withRules(labelSelector, {
    cel: "(has(self.matchLabels) && self.matchLabels.size() > 0) || (has(self.matchExpressions) && self.matchExpressions.size() > 0)",
    holds: ({ matchLabels = {}, matchExpressions = [] }) =>
      Object.keys(matchLabels).length + matchExpressions.length > 0,
    message: "must name a label, or any Secret could hold a key",
  }).describe("The Secrets in this namespace whose entry api_key is a valid key."),
  header: headerName
    .optional()
    .describe("The header that holds just the key. By default it is sent as Authorization: Bearer KEY."),
});

const claim = z.string().min(1).max(1024);

const remoteKeys = z.object({
  jwksURI: z
    .string()
    .max(1024)
    .regex(/^https?:\/\/.+/, "must begin with https:// or http://")
    .optional()
    .describe("Where the set is. By default the issuer's /.well-known/openid-configuration says so."),
  caCertificateRef: z
    .object({
      kind: z.enum(["ConfigMap", "Secret"]).default("ConfigMap").describe("Its kind."),
      name: longName.describe("Its name."),
    })
    .optional()
    .describe("Trust the authorities in this object's entry ca.crt, and not the public ones."),
  refreshSeconds: z.int32().min(5).max(86_400).default(60).describe("How often the set is fetched again."),
});

const issuer = withRules(
  z.object({
    issuer: claim.describe("What the claim iss must be."),
    audiences: z.array(claim).min(1).max(8).describe("The claim aud must have one of these."),
    jwks: z
      .string()
      .min(1)
      .max(MAX_JWKS_LENGTH)
      .optional()
      .describe("Its public keys, as a JSON Web Key Set."),
    secretRef: z
      .object({ name: longName.describe("Its name.") })
      .optional()
      .describe("A Secret that has that set in its entry jwks.json."),
    remote: remoteKeys
      .optional()
      .describe("Has the proxies fetch that set through the Network. Use {} for OpenID Connect discovery."),
  }),
  {
    cel: "[has(self.jwks), has(self.secretRef), has(self.remote)].exists_one(given, given)",
    holds: ({ jwks, secretRef, remote }) => [jwks, secretRef, remote].filter(Boolean).length === 1,
    message: "is required, or else secretRef or remote, but only one of them",
    field: "jwks",
  },
);

export const AuthPolicy = defineKind({
  name: "AuthPolicy",
  plural: "authpolicies",
  shortName: "nlauth",
  namespaced: true,
  role: "user",
  description: "Answers 401 to the requests of a Gateway or route that have no valid API key or token.",
  spec: withRules(
    z.object({
      targetRef,
      overridable,
      apiKeys: apiKeys.optional().describe("Admits those who show one of these keys."),
      jwt: z
        .array(issuer)
        .min(1)
        .max(4)
        .optional()
        .describe("Admits those who show a token of one of these issuers, as Authorization: Bearer TOKEN."),
    }),
    {
      cel: "has(self.apiKeys) || has(self.jwt)",
      holds: (self) => self.apiKeys !== undefined || self.jwt !== undefined,
      message: "is required, or else jwt",
      field: "apiKeys",
    },
    ONLY_GATEWAYS_ARE_OVERRIDABLE,
  ),
  status: attachedStatus,
  columns: attachedColumns,
});
export type AuthPolicy = ObjectOf<typeof AuthPolicy>;
