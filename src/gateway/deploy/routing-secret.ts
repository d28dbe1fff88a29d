// The Secret in which a set of proxies finds its routing.

import { Secret } from "../../api/gateway-parts.ts";
import { keyNear, type Labels } from "../../api/object.ts";
import type { Context } from "../../controller/context.ts";
import type { Reader } from "../../kube/reader.ts";
import { memoize } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";
import { type MutualTls, type Routing, routing } from "../model.ts";
import { partName } from "../names.ts";
import { packRouting, unpackRouting } from "../wire.ts";
import { keep } from "./parts.ts";
import type { ProxySet } from "./pods.ts";

const onlyTls = routing.pick({ mutualTls: true }).strip();

const jsonIn = memoize((secret: Secret) => unpackRouting(secret) ?? "");
const tlsIn = memoize(
  (secret: Secret) => onlyTls.safeParse(attempt((): unknown => JSON.parse(jsonIn(secret)))).data?.mutualTls,
);

export function storedSecret(read: Reader<Secret>, { owner, name }: ProxySet): Secret | undefined {
  return read.get(Secret, keyNear(owner, partName(name)));
}

/** What these proxies have now. */
export function storedTls(read: Reader<Secret>, proxies: ProxySet): MutualTls | undefined {
  const secret = storedSecret(read, proxies);
  return secret && tlsIn(secret);
}

export async function keepRouting(
  ctx: Context<Secret, Secret>,
  proxies: ProxySet,
  wanted: Routing,
  { entries, beforeChange }: { entries?: Labels; beforeChange?: () => Promise<unknown> } = {},
): Promise<void> {
  const [stored, json] = [storedSecret(ctx, proxies), JSON.stringify(wanted)];
  // Another release of zlib packs the same text in another way.
  const kept = stored && jsonIn(stored) === json ? stored.data : undefined;
  if (!kept) await beforeChange?.();
  const data = { ...(kept ?? packRouting(json)), ...entries };
  await keep(ctx, proxies, Secret, [{ metadata: { name: partName(proxies.name) }, data }], "in-step");
}
