// What a Gateway does with requests, with all references resolved and nothing of any provider in it.
// The schemas are strict, so that a proxy refuses what a newer operator means rather than ignore a part of it.

import { z } from "zod";
import { headerName } from "../api/attached-policy.ts";
import { limit } from "../api/rate-limit-policy.ts";
import { port } from "../api/schema/names.ts";
import { HOSTNAME } from "./hostnames.ts";

const hostname = z.string().regex(HOSTNAME);
const pairs = z.array(z.tuple([headerName, z.string()]));

/** Null stands for a name or a value that cannot be checked, so that any will do. Only rules that fail have one. */
const conditions = z.array(z.tuple([headerName.nullable(), z.string().nullable()]));
export type Conditions = z.output<typeof conditions>;

const match = z.strictObject({
  /** Normalized. As a prefix it has no slash at its end, so the root is empty. */
  path: z.string(),
  isExact: z.boolean().optional(),
  /** The path is plain text that begins every path which an unsupported match might take. */
  isStem: z.boolean().optional(),
  method: z.string().optional(),
  headers: conditions.optional(),
  query: conditions.optional(),
});
export type Match = z.output<typeof match>;

/** It stands for an unsupported match, and may take requests that that one would not. */
export function isWidened({ isStem, headers = [], query = [] }: Match): boolean {
  return isStem === true || [...headers, ...query].some(([, value]) => value === null);
}

const headerChanges = z.strictObject({ set: pairs, add: pairs, remove: z.array(headerName) });
export type HeaderChanges = z.output<typeof headerChanges>;

/** With `prefix`, only that much of the path is replaced. */
const pathChange = z.strictObject({ prefix: z.string().optional(), to: z.string() });
export type PathChange = z.output<typeof pathChange>;

const redirect = z.strictObject({
  status: z.int(),
  scheme: z.enum(["http", "https"]).optional(),
  port: port.optional(),
});
export type Redirect = z.output<typeof redirect>;

const handling = z.strictObject({
  request: headerChanges.optional(),
  response: headerChanges.optional(),
  /** For the backend, or for the redirect if there is one. */
  host: hostname.optional(),
  path: pathChange.optional(),
  redirect: redirect.optional(),
  /** 0 is none. */
  timeoutMs: z.int().min(0).optional(),
});
export type Handling = z.output<typeof handling>;

/** One without a backend is answered with 500. */
const share = z.strictObject({
  weight: z.int().min(1),
  backend: z.string().optional(),
  isH2c: z.boolean().optional(),
});
export type Share = z.output<typeof share>;

const rule = handling.extend({ matches: z.array(match), shares: z.array(share).min(1) });
export type Rule = z.output<typeof rule>;

const host = z.strictObject({ listener: z.string(), hostname });
export type Host = z.output<typeof host>;

const route = z.strictObject({
  key: z.string(),
  hosts: z.array(host),
  rules: z.array(rule),
  /** The keys of its own policies, or else of its Gateway's defaults. */
  auth: z.string().optional(),
  rateLimit: z.string().optional(),
  /** Those of its Gateway's policies that no route can replace. */
  gatewayAuth: z.string().optional(),
  gatewayRateLimit: z.string().optional(),
  /** It is not accepted. Its rules only fail, so that no wider route serves what it was to guard. Its policies are not sent. */
  isClosed: z.boolean().optional(),
});
export type Route = z.output<typeof route>;

export const FAILING: Share[] = [{ weight: 1 }];

const listener = z.strictObject({
  name: z.string(),
  port,
  hostname,
  /** For HTTPS: each a chain and its key, as PEM. */
  certificates: z.array(z.string()).optional(),
  /** It serves nothing, and only keeps its hosts from wider listeners. */
  isClosed: z.boolean().optional(),
});
export type Listener = z.output<typeof listener>;

const signingKey = z.strictObject({ algorithms: z.array(z.string().regex(/^[RE]S\d+$/)), pem: z.string() });
export type SigningKey = z.output<typeof signingKey>;

const issuer = z.strictObject({
  issuer: z.string(),
  audiences: z.array(z.string()),
  keys: z.array(signingKey),
});
export type Issuer = z.output<typeof issuer>;

const hex = z.string().regex(/^[\da-f]+$/);
const apiKeys = z.strictObject({
  header: headerName.optional(),
  /** The SHA-256 of each key, with a digest of whose it is. */
  hashes: z.array(z.tuple([hex, hex])),
});
export type ApiKeys = z.output<typeof apiKeys>;

const auth = z.strictObject({ apiKeys: apiKeys.optional(), issuers: z.array(issuer) });
export type Auth = z.output<typeof auth>;

export type Limit = z.output<typeof limit>;

/** A policy without terms could not be programmed, and closes its routes. Proxies report the stamps that they have. */
export interface Policy<Terms> {
  key: string;
  stamp: string;
  terms?: Terms;
}

export interface Policies {
  auth?: Policy<Auth>;
  rateLimit?: Policy<Limit[]>;
}

const policies = <S extends z.ZodType>(terms: S) =>
  z.array(z.strictObject({ key: z.string(), stamp: z.string(), terms: terms.optional() }));

/** `SERVICE.NAMESPACE`. The certificates at both ends of a connection to an export have this name. */
export const exportName = z.string().regex(/^[a-z\d-]+\.[a-z\d-]+$/);

const mutualTls = z.strictObject({
  /** Those of the other ends, as PEM. */
  authorities: z.string(),
  /** By the export's name: a certificate and its key, as PEM. */
  certificates: z.record(exportName, z.string()),
});
export type MutualTls = z.output<typeof mutualTls>;

/** `id` stands for the ServiceExport's UID. A client's certificate must list it, so none outlasts the export. */
const exportedPort = z.strictObject({ name: exportName, id: hex, port, backend: z.string() });
export type ExportedPort = z.output<typeof exportedPort>;

export const routing = z.strictObject({
  /** The Gateway's. */
  generation: z.int(),
  listeners: z.array(listener),
  /** Oldest first, which breaks ties between their matches. */
  routes: z.array(route),
  auth: policies(auth),
  rateLimits: policies(z.array(limit)),
  /** Only the proxies of a ServiceExport have these. They pass on TCP, and read no HTTP. */
  exportedPorts: z.array(exportedPort).optional(),
  /** The IDs of the Gateways that may connect to those ports. */
  gateways: z.array(hex).optional(),
  /** For those ports, or for the backends that are imports. */
  mutualTls: mutualTls.optional(),
});
export type Routing = z.output<typeof routing>;

export const acceptedIn = ({ routes }: Routing): Route[] => routes.filter(({ isClosed }) => !isClosed);
