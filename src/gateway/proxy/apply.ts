import { availableParallelism } from "node:os";
import { z } from "zod";
import { ConfigMap, Secret } from "../../api/gateway-parts.ts";
import { named, refKey } from "../../api/object.ts";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL, everything } from "../../kube/collection.ts";
import type { Store } from "../../kube/store.ts";
import { view } from "../../kube/view.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { truncate } from "../../util/text.ts";
import { render } from "../haproxy/render.ts";
import { type Routing, routing as schema } from "../model.ts";
import { partName } from "../names.ts";
import { ENDPOINTS_LABEL, PEER_KEY_ENTRY, type Pools, poolsIn, type Report, unpackRouting } from "../wire.ts";
import type { HAProxy, HAProxyOptions } from "./haproxy.ts";

const MAX_THREADS = 4;

export interface Identity {
  namespace: string;
  gateway: string;
  pod: string;
}

export interface Loaded {
  report: Report;
  hasLimits?: boolean;
  /** With it, the Gateway's proxies know each other. */
  peerKey?: string;
}

/** The configuration that HAProxy has, under the key ALL. */
export const loaded = view<Loaded>("loaded configuration");

/** Gives HAProxy what the operator has written for the Gateway. Without a Secret it goes on with what it has. */
export function applyTask(
  haproxy: HAProxy,
  { namespace, gateway, link }: Identity & HAProxyOptions,
): Controller {
  const ref = { namespace, name: partName(gateway) };
  const scope = { namespace, labelSelector: `${ENDPOINTS_LABEL}=${gateway}` };
  const RoutingSecret = { ...Secret, scope: named(ref) };
  const Shard = { ...ConfigMap, scope };
  let current: Secret | undefined;
  let state: Loaded = { report: { generation: 0, stamps: [] } };
  let shards: Store<ConfigMap>;

  return task({
    name: "proxy-apply",
    reads: [RoutingSecret, Shard],
    setup: ({ cache }) => (shards = cache.store(Shard)),
    async run(ctx) {
      const pools = (): Pools => poolsIn(ctx.list(everything(Shard), ALL));
      const load = async (secret: Secret): Promise<void> => {
        // The endpoints of its routes were written before it, but come by another watch.
        for (const shard of await ctx.fetchAll(Shard, scope)) await shards.written(shard);
        try {
          const routing = parseRouting(secret);
          await haproxy.load(render(routing, link, Math.min(availableParallelism(), MAX_THREADS)), pools());
          current = secret;
          state = describe(routing, secret);
        } catch (error) {
          state = { ...state, report: { ...state.report, error: truncate(messageOf(error), 500) } };
          throw error;
        } finally {
          ctx.publish(loaded, [[ALL, state]]);
        }
      };

      const secret = ctx.get(RoutingSecret, refKey(ref));
      try {
        if (secret && secret !== current) await load(secret);
      } finally {
        await haproxy.setEndpoints(pools());
      }
    },
  });
}

function describe({ generation, auth, rateLimits }: Routing, secret: Secret): Loaded {
  return {
    report: { generation, stamps: [...auth, ...rateLimits].map(({ stamp }) => stamp) },
    hasLimits: rateLimits.length > 0,
    peerKey: secret.data?.[PEER_KEY_ENTRY],
  };
}

function parseRouting(secret: Secret): Routing {
  const json = unpackRouting(secret);
  if (json === undefined) throw new UserError(`Secret ${secret.metadata.name} holds no routing`);
  const { data, error } = schema.safeParse(JSON.parse(json));
  if (data) return data;
  throw new UserError(`this release cannot read the routing: ${z.prettifyError(error)}`);
}
