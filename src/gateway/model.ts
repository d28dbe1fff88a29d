// What a Gateway does with requests, with all references resolved and nothing of any provider in it.
// The schemas are strict, so that a proxy refuses what a newer operator means rather than ignore a part of it.

import { z } from "zod";
import { headerName } from "../api/attached-policy.ts";
import type { AnyRoute } from "../api/gateway-api.ts";
import { limit } from "../api/rate-limit-policy.ts";
import { port } from "../api/schema/names.ts";
import { HOSTNAME } from "./hostnames.ts";

const hostname = z.string().regex(HOSTNAME);
const pairs = z.array(z.tuple([headerName, z.string()]));

/** A regular expression, which must match all of a value. */
const pattern = z.strictObject({ pattern: z.string() });

/** Null stands for a name or a value that cannot be checked, so that any will do. Only rules that fail have one. */
const conditions = z.array(z.tuple([headerName.nullable(), z.union([z.string(), pattern]).nullable()]));
export type Conditions = z.output<typeof conditions>;

const match = z.strictObject({
  /** Normalized. As a prefix it has no slash at its end, so the root is empty. */
  path: z.string(),
  isExact: z.boolean().optional(),
  /** The path is plain text that begins every path which `pattern` takes, or which an unsupported match might. */
  isStem: z.boolean().optional(),
  pattern: z.string().optional(),
  method: z.string().optional(),
  headers: conditions.optional(),
  query: conditions.optional(),
});
export type Match = z.output<typeof match>;

export const hasWidenedPath = (one: Match): boolean => one.isStem === true && one.pattern === undefined;

/** It stands for an unsupported match, and may take requests that that one would not. */
export function isWidened(one: Match): boolean {
  const { headers = [], query = [] } = one;
  return hasWidenedPath(one) || [...headers, ...query].some(([, value]) => value === null);
}

export function patternsIn(one: Match): string[] {
  const values = [...(one.headers ?? []), ...(one.query ?? [])].map(([, value]) => value);
  return [one, ...values].flatMap((value) => (typeof value === "object" ? (value?.pattern ?? []) : []));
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

const cors = z.strictObject({
  origins: z.array(z.string()),
  methods: z.array(z.string()),
  headers: z.array(z.string()),
  exposed: z.array(z.string()),
  hasCredentials: z.boolean(),
  maxAge: z.int().min(0),
});
export type Cors = z.output<typeof cors>;

const hex = z.string().regex(/^[\da-f]+$/);

const backendTls = z.strictObject({
  hostname,
  /** A key of the routing's authorities. Absent means the public ones. */
  authorities: hex.optional(),
  /** The certificate must have one of these, in place of the hostname. */
  names: z.array(z.tuple([z.enum(["DNS", "URI"]), z.string()])).optional(),
});
export type BackendTls = z.output<typeof backendTls>;

/** A backend, and how to speak to it. */
const destination = z.strictObject({
  backend: z.string().optional(),
  isH2c: z.boolean().optional(),
  /** Null if it needs TLS, but its policy is not valid. */
  tls: backendTls.nullable().optional(),
});
export type Destination = z.output<typeof destination>;

const mirror = destination.extend({ numerator: z.int().min(1), denominator: z.int().min(1) });
export type Mirror = z.output<typeof mirror>;

const handling = z.strictObject({
  cors: cors.optional(),
  mirrors: z.array(mirror).optional(),
  request: headerChanges.optional(),
  response: headerChanges.optional(),
  /** For the backend, or for the redirect if there is one. */
  host: hostname.optional(),
  path: pathChange.optional(),
  redirect: redirect.optional(),
  /** For the whole exchange. 0 is none. */
  timeoutMs: z.int().min(0).optional(),
});
export type Handling = z.output<typeof handling>;

/** One without a backend is answered with 500. */
const share = destination.extend({ weight: z.int().min(1), handling: handling.optional() });
export type Share = z.output<typeof share>;

export const SECTION_NAME = /^[a-z\d][-a-z\d.]{0,252}$/;

const rule = handling.extend({
  name: z.string().regex(SECTION_NAME).optional(),
  matches: z.array(match),
  shares: z.array(share).min(1),
});
export type Rule = z.output<typeof rule>;

const host = z.strictObject({ listener: z.string(), hostname });
export type Host = z.output<typeof host>;

/** A route comes in several parts if its listeners or rules have different policies. */
const route = z.strictObject({
  /** Absent for an HTTPRoute. */
  kind: z.enum(["GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"]).optional(),
  key: z.string().regex(/^[-a-z\d]+\/[-a-z\d.]+$/),
  /** How many of its rules come before this part. */
  firstRule: z.int().optional(),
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

export const kindOf = ({ kind }: Pick<Route, "kind">): AnyRoute["kind"] => kind ?? "HTTPRoute";
export const idOf = (one: Pick<Route, "kind" | "key">): string => `${kindOf(one)} ${one.key}`;
export const readsRequests = ({ kind }: Pick<Route, "kind">): boolean =>
  kind === undefined || kind === "GRPCRoute";

export const FAILING: Share[] = [{ weight: 1 }];

const listener = z.strictObject({
  /** That of a ListenerSet begins with the set's key. */
  name: z.string(),
  port,
  hostname,
  /** Absent for HTTP and HTTPS. */
  protocol: z.enum(["TLS", "TCP", "UDP"]).optional(),
  /** If it ends TLS: each a chain and its key, as PEM. */
  certificates: z.array(z.string()).optional(),
  /** Those who must have signed a client's certificate, as PEM. If it is optional, one is only asked for. */
  clients: z.strictObject({ authorities: z.string(), isOptional: z.boolean() }).optional(),
  /** It serves nothing, and only keeps its hosts from wider listeners. */
  isClosed: z.boolean().optional(),
});
export type Listener = z.output<typeof listener>;

export const signingKey = z.strictObject({
  algorithms: z.array(z.string().regex(/^[RE]S\d+$/)),
  pem: z.string(),
});
export type SigningKey = z.output<typeof signingKey>;

const keySource = z.strictObject({
  url: z.string(),
  /** The URL is that of this issuer's OpenID configuration. */
  discoveryOf: z.string().optional(),
  /** As PEM. Absent means the public ones. */
  authorities: z.string().optional(),
  refreshSeconds: z.int().min(1),
});
export type KeySource = z.output<typeof keySource>;

const issuer = z.strictObject({
  /** Where a proxy gets the keys, which are then none here. */
  source: keySource.optional(),
  issuer: z.string(),
  audiences: z.array(z.string()),
  keys: z.array(signingKey),
});
export type Issuer = z.output<typeof issuer>;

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
  /** A stamp for each ListenerSet's generation. */
  listenerSets: z.array(hex).optional(),
  /** For backends with TLS: bundles of PEM by their digest, and the Gateway's own chain and key. */
  authorities: z.record(hex, z.string()).optional(),
  clientCertificate: z.string().optional(),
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

export const countRoutes = (routes: readonly Pick<Route, "kind" | "key">[]): number =>
  new Set(routes.map(idOf)).size;

export const destinationsOf = ({ shares, mirrors = [] }: Rule): Destination[] => [
  ...shares.flatMap((one) => [one, ...(one.handling?.mirrors ?? [])]),
  ...mirrors,
];

export const sourcesIn = (policy: Policy<Auth> | undefined): KeySource[] =>
  (policy?.terms?.issuers ?? []).flatMap(({ source }) => source ?? []);
