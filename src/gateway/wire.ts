// What the operator and a Gateway's proxies tell each other: a routing in a Secret, and the rest in ConfigMaps.

import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { ConfigMap, Secret } from "../api/gateway-parts.ts";
import type { Labels } from "../api/object.ts";
import { getOrCreate } from "../util/collections.ts";
import { attempt } from "../util/errors.ts";
import { digest } from "../util/hash.ts";
import { tryParseAddress } from "../util/ip/address.ts";
import type { KeySource } from "./model.ts";

const ROUTING_ENTRY = "routing.json.gz";
/** In the Secret, beside the routing: the key by which a Gateway's proxies know each other. */
export const PEER_KEY_ENTRY = "peer-key";
/** On which they share the counts of rate limits, in the Network. */
export const PEER_PORT = 61_000;
/** Among the reports, under a name that no Pod can have: the Pods that get new connections. */
export const SERVING_ENTRY = "_serving";
/** Among the reports too: the keys that were last fetched from a source, for proxies that start while it is away. */
export const keysEntryOf = (sourceId: string): string => `_keys.${sourceId}`;
export const sourceIdOf = (source: KeySource): string =>
  digest(source.url, source.discoveryOf, source.authorities);
const MAX_UNPACKED_BYTES = 4 * 2 ** 20;

/** On the ConfigMaps with a Gateway's endpoints. */
export const ENDPOINTS_LABEL = "netloom.dev/endpoints-of";

export function packRouting(json: string): Labels {
  return { [ROUTING_ENTRY]: gzipSync(json).toString("base64") };
}

export function unpackRouting(secret: Secret | undefined): string | undefined {
  const packed = Buffer.from(secret?.data?.[ROUTING_ENTRY] ?? "", "base64");
  return attempt(() => gunzipSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).toString());
}

/** Each pool's endpoints, as `10.0.0.1:80` or `[fd00::1]:80`. */
export type Pools = ReadonlyMap<string, readonly string[]>;

export const poolOf = (backend: string): string => digest(backend);

export function endpointAt(ip: string, port: number): string {
  return ip.includes(":") ? `[${ip}]:${port}` : `${ip}:${port}`;
}

function isEndpoint(text: string): boolean {
  const [, v4, v6, port] = /^(?:([\d.]+)|\[([\da-f]*:[\da-f:]+)\]):([1-9]\d{0,4})$/.exec(text) ?? [];
  return tryParseAddress(v4 ?? v6 ?? "") !== undefined && Number(port) <= 65_535;
}

export function poolsIn(shards: readonly Pick<ConfigMap, "data">[]): Pools {
  const pools = new Map<string, string[]>();
  for (const [pool, text] of shards.flatMap(({ data = {} }) => Object.entries(data)))
    getOrCreate(pools, pool, () => []).push(...text.split(" ").filter(isEndpoint));
  return pools;
}

/** What a proxy has in force. It is written under its Pod's name, and only when this changes. */
const report = z.object({
  generation: z.int(),
  stamps: z.array(z.string()),
  /** Where other proxies find it, and those of them that it cannot share counts with. Only with rate limits. */
  address: z.string().optional(),
  unreached: z.array(z.string()).optional(),
  /** The sources whose keys it has not fetched yet, or could not when it last tried. */
  unfetched: z
    .array(z.object({ source: z.string(), error: z.string().optional(), hasKeys: z.boolean() }))
    .optional(),
  /** Why it still serves an earlier routing. */
  error: z.string().optional(),
});
export type Report = z.output<typeof report>;

export function readReport(text = ""): Report | undefined {
  return report.safeParse(attempt((): unknown => JSON.parse(text))).data;
}
