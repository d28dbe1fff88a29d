// Follows the keys of issuers whose AuthPolicies say where to fetch them.

import { z } from "zod";
import type { ConfigMap } from "../../api/gateway-parts.ts";
import type { Kind } from "../../api/object.ts";
import type { Controller } from "../../controller/controller.ts";
import { taskFor } from "../../controller/task.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { backoffMs } from "../../util/async.ts";
import { uniqueBy } from "../../util/collections.ts";
import { attempt, messageOf } from "../../util/errors.ts";
import { truncate } from "../../util/text.ts";
import type { Link } from "../haproxy/binds.ts";
import {
  type Issuer,
  type KeySource,
  type Routing,
  type SigningKey,
  signingKey,
  sourcesIn,
} from "../model.ts";
import { keysEntryOf, type Report, sourceIdOf } from "../wire.ts";
import { fetchKeys } from "./fetch-keys.ts";

const RETRY_MS = { first: 1000, most: 30_000 };

interface Fetched {
  /** Those of the last fetch that went well. */
  keys?: SigningKey[];
  error?: string;
}

/** The ConfigMap that a Gateway's proxies share. */
export interface Shared {
  kind: Kind<ConfigMap>;
  key: string;
}

export const keySources = view<KeySource>("key sources");
export const fetchedKeys = view<Fetched>("fetched keys");

/** By their IDs. Of several policies with one source, the most eager sets the pace. */
export function sourcesOf({ auth }: Routing): Map<string, KeySource> {
  const all = auth.flatMap(sourcesIn).sort((a, b) => b.refreshSeconds - a.refreshSeconds);
  return new Map(all.map((source) => [sourceIdOf(source), source]));
}

export function keysTask(link: Link, shared: Shared): Controller {
  return taskFor(keySources, {
    name: "proxy-keys",
    reads: [shared.kind],
    // An issuer that is away must not hold up the others.
    workers: 32,
    memory: (): { keys?: SigningKey[]; dueAt: number; failures: number } => ({ dueAt: 0, failures: 0 }),
    async run(source, ctx, memory) {
      const id = sourceIdOf(source);
      const periodMs = source.refreshSeconds * 1000;
      if (ctx.now >= memory.dueAt || memory.dueAt > ctx.now + periodMs) {
        const fetched = await fetchKeys(source, link, ctx.lifetime().signal).then(
          (keys): Fetched => ({ keys }),
          (error: unknown): Fetched => ({
            keys: memory.keys,
            // Its path may hold a secret, and this goes into a status.
            error: truncate(`${source.url.split("/", 3).join("/")} failed: ${messageOf(error)}`, 300),
          }),
        );
        memory.keys = fetched.keys;
        memory.failures = fetched.error ? memory.failures + 1 : 0;
        const retryMs = backoffMs(memory.failures, RETRY_MS.first, Math.min(RETRY_MS.most, periodMs));
        memory.dueAt = Date.now() + (fetched.error ? retryMs : periodMs);
        ctx.publish(fetchedKeys, [[id, fetched]]);
      }
      ctx.wakeAt(memory.dueAt);

      // Not on every change of the entry, or two proxies that have fetched at different times would take turns.
      const [stored, text] = [ctx.getForWrite(shared.kind, shared.key), JSON.stringify(memory.keys)];
      if (stored && memory.keys && memory.failures === 0 && stored.data?.[keysEntryOf(id)] !== text)
        await ctx.patch(shared.kind, stored, { data: { [keysEntryOf(id)]: text } });
    },
  });
}

const storedKeys = z.array(signingKey);

/** The routing with the keys that this proxy has fetched, or else with those that another one has. */
export function withKeys(
  read: Reader<Fetched | ConfigMap>,
  routing: Routing,
  shared: Shared,
): { routing: Routing; unfetched: NonNullable<Report["unfetched"]> } {
  const unfetched: NonNullable<Report["unfetched"]> = [];
  const fill = (issuer: Issuer): Issuer => {
    if (!issuer.source) return issuer;
    const id = sourceIdOf(issuer.source);
    const fetched = read.get(fetchedKeys, id);
    const entryIn = ({ data }: ConfigMap): string => data?.[keysEntryOf(id)] ?? "";
    const stored = (): SigningKey[] | undefined =>
      storedKeys.safeParse(
        attempt((): unknown => JSON.parse(read.get(shared.kind, shared.key, entryIn) ?? "")),
      ).data;
    // Another proxy may have reached the issuer since this one last did.
    const keys = (fetched && !fetched.error ? fetched.keys : (stored() ?? fetched?.keys)) ?? [];
    if (fetched ? fetched.error : keys.length === 0)
      unfetched.push({ source: id, error: fetched?.error, hasKeys: keys.length > 0 });
    return { ...issuer, keys };
  };
  const auth = routing.auth.map(({ terms, ...rest }) => ({
    ...rest,
    terms: terms && { ...terms, issuers: terms.issuers.map(fill) },
  }));
  return { routing: { ...routing, auth }, unfetched: uniqueBy(unfetched, ({ source }) => source) };
}
