// Writes what a Gateway's proxies read.

import { randomBytes } from "node:crypto";
import type { AuthPolicy } from "../../api/auth-policy.ts";
import type { Gateway } from "../../api/gateway-api.ts";
import { ConfigMap, Secret } from "../../api/gateway-parts.ts";
import { type KubeObject, keyNear, keyOf } from "../../api/object.ts";
import { childrenOf } from "../../controller/children.ts";
import type { Context } from "../../controller/context.ts";
import type { ItemOf } from "../../kube/reader.ts";
import { sameData } from "../../util/json.ts";
import { acceptedIn, type MutualTls, type Routing } from "../model.ts";
import { importTls, storedTls } from "../multicluster/authority.ts";
import { partName, ROLE } from "../names.ts";
import { authCheck } from "../policy/lag.ts";
import { type Assembly, importsOf } from "../translate/assemble.ts";
import { PEER_KEY_ENTRY, type Pools, packRouting, poolOf, poolsIn, unpackRouting } from "../wire.ts";
import { type ENDPOINT_READS, locator } from "./endpoints.ts";
import { endpointCuts, fitEndpoints } from "./quota.ts";
import { joined, Retirement, shardsFor } from "./shards.ts";

export const SHARD_ROLE = "gateway-endpoints";

type Ctx = Context<ItemOf<typeof ENDPOINT_READS> | AuthPolicy | Secret | ConfigMap, Secret | ConfigMap>;

export class Publisher {
  readonly #retirement = new Retirement();
  #last?: { routing: Routing; secret: Secret | undefined; tls: MutualTls | undefined };
  #tls?: MutualTls;

  /** Endpoints go first, so that a proxy never has a route without them. */
  async publish(ctx: Ctx, gateway: Gateway, network: string | undefined, assembly: Assembly): Promise<void> {
    const checkPolicies = policyCheck(ctx, gateway, assembly.routing, this.#last?.routing);
    await this.#publishEndpoints(ctx, gateway, network, assembly);
    this.#tls = await importTls(
      ctx,
      gateway,
      importsOf(assembly),
      () => this.#tls ?? storedTls(ctx, gateway, gateway.metadata.name),
    );
    await this.#publishRouting(ctx, gateway, assembly.routing, checkPolicies);
  }

  async #publishEndpoints(
    ctx: Ctx,
    owner: Gateway,
    network: string | undefined,
    { backends, routing }: Assembly,
  ): Promise<void> {
    const locate = locator(ctx, keyNear(owner, network ?? ""));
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

  async #publishRouting(
    ctx: Ctx,
    owner: Gateway,
    routing: Routing,
    checkPolicies: () => Promise<unknown>,
  ): Promise<void> {
    const name = partName(owner.metadata.name);
    const stored = (): Secret | undefined => ctx.get(Secret, keyNear(owner, name));
    const tls = this.#tls;
    if (this.#last?.routing === routing && this.#last.secret === stored() && sameData(this.#last.tls, tls))
      return;

    // Another release of zlib packs the same text in another way.
    const json = JSON.stringify({ ...routing, mutualTls: tls });
    const kept = unpackRouting(stored()) === json ? stored()?.data : undefined;
    if (!kept) await checkPolicies();
    const key = stored()?.data?.[PEER_KEY_ENTRY] ?? randomBytes(32).toString("base64");
    const wanted = [{ metadata: { name }, data: { ...(kept ?? packRouting(json)), [PEER_KEY_ENTRY]: key } }];
    await ctx.own(Secret, { owner, role: ROLE, mode: "in-step", wanted });
    this.#last = { routing, secret: stored(), tls };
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

/** For the routes that are new in this routing. */
function policyCheck(
  ctx: Ctx,
  gateway: Gateway,
  routing: Routing,
  earlier?: Routing,
): () => Promise<unknown> {
  const keysIn = (some?: Routing): string[] => (some ? acceptedIn(some).map(({ key }) => key) : []);
  const known = new Set(keysIn(earlier));
  const fresh = keysIn(routing).filter((key) => !known.has(key));
  const owners = fresh.length > 0 ? [keyOf(gateway), ...fresh] : [];
  return authCheck(ctx, owners);
}
