// Writes what a Gateway's proxies read.

import { randomBytes } from "node:crypto";
import type { AuthPolicy } from "../../api/auth-policy.ts";
import { ConfigMap, type Secret } from "../../api/gateway-parts.ts";
import { type KubeObject, keyOf, type ObjectRef, refKey } from "../../api/object.ts";
import { childrenOf } from "../../controller/children.ts";
import type { Context } from "../../controller/context.ts";
import type { ItemOf } from "../../kube/reader.ts";
import { memoize } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import { acceptedIn, type MutualTls, type Routing } from "../model.ts";
import { importTls } from "../multicluster/authority.ts";
import { authCheck } from "../policy/lag.ts";
import { type Assembly, importsOf } from "../translate/assemble.ts";
import { PEER_KEY_ENTRY, type Pools, poolOf, poolsIn } from "../wire.ts";
import { type ENDPOINT_READS, locator } from "./endpoints.ts";
import type { ProxySet } from "./pods.ts";
import { endpointCuts, fitEndpoints } from "./quota.ts";
import { keepRouting, storedSecret, storedTls } from "./routing-secret.ts";
import { joined, Retirement, shardsFor } from "./shards.ts";

export const SHARD_ROLE = "gateway-endpoints";

type Ctx = Context<ItemOf<typeof ENDPOINT_READS> | AuthPolicy | Secret | ConfigMap, Secret | ConfigMap>;

export class Publisher {
  readonly #retirement = new Retirement();
  #last?: { routing: Routing; secret: Secret | undefined; tls: MutualTls | undefined };

  /** Endpoints go first, so that a proxy never has a route without them. */
  async publish(
    ctx: Ctx,
    proxies: ProxySet,
    network: ObjectRef | undefined,
    assembly: Assembly,
  ): Promise<void> {
    const [{ owner }, { routing }, last] = [proxies, assembly, this.#last];
    const beforeChange = policyCheck(ctx, owner, routing, last?.routing);
    await this.#publishEndpoints(ctx, owner, network, assembly);
    const tls = await importTls(ctx, owner, importsOf(assembly), () => last?.tls ?? storedTls(ctx, proxies));
    const stored = storedSecret(ctx, proxies);
    if (last?.routing === routing && last.secret === stored && sameData(last.tls, tls)) return;

    const entries = {
      [PEER_KEY_ENTRY]: stored?.data?.[PEER_KEY_ENTRY] ?? randomBytes(32).toString("base64"),
    };
    await keepRouting(ctx, proxies, { ...routing, mutualTls: tls }, { entries, beforeChange });
    this.#last = { routing, secret: storedSecret(ctx, proxies), tls };
  }

  async #publishEndpoints(
    ctx: Ctx,
    owner: KubeObject,
    network: ObjectRef | undefined,
    { backends, routing }: Assembly,
  ): Promise<void> {
    const locate = locator(ctx, network ? refKey(network) : "");
    const located = backends.map((backend) => ({
      backend: backend.id,
      endpoints: locate(backend).endpoints,
    }));
    const { kept, cuts } = fitEndpoints(located, routing.routes);
    ctx.publish(endpointCuts, [[keyOf(owner), cuts]]);
    const current = new Map(kept.map(({ backend, endpoints }) => [poolOf(backend), endpoints]));
    const stored = poolsIn(childrenOf(ctx, ConfigMap, owner, SHARD_ROLE));
    const pools = joined(current, this.#retirement.keep(stored, current, ctx.now));
    ctx.wakeAt(this.#retirement.nextAfter(ctx.now));
    await keepEndpoints(ctx, owner, { name: owner.metadata.name, role: SHARD_ROLE }, pools);
  }
}

/** Where one endpoint replaces another in a different shard, the new one must be there first. */
export async function keepEndpoints(
  ctx: Context<ConfigMap, ConfigMap>,
  owner: KubeObject,
  { name, role }: { name: string; role: string },
  pools: Pools,
): Promise<void> {
  const stored = poolsIn(childrenOf(ctx, ConfigMap, owner, role));
  for (const step of [joined(stored, pools), pools])
    await ctx.own(ConfigMap, { owner, role, mode: "in-step", wanted: shardsFor(name, step) });
}

/** All that could have a policy of its own. Those of routes begin with the route's key. */
const targetsIn = memoize(
  (routing: Routing) =>
    new Set([
      ...routing.listeners.map(({ name }) => name),
      ...acceptedIn(routing).flatMap(({ kind, key, rules }) =>
        rules.map(({ name }) => `${key} ${kind} ${name}`),
      ),
    ]),
);

/** For what is new in this routing. */
function policyCheck(
  ctx: Ctx,
  gateway: KubeObject,
  routing: Routing,
  earlier?: Routing,
): () => Promise<unknown> {
  const known = earlier && targetsIn(earlier);
  const fresh = [...targetsIn(routing)].filter((target) => !known?.has(target));
  return authCheck(ctx, fresh.length > 0 ? [keyOf(gateway), ...fresh] : []);
}
