import { availableParallelism } from "node:os";
import { z } from "zod";
import { ConfigMap, Secret } from "../../api/gateway-parts.ts";
import { named, refKey } from "../../api/object.ts";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL, everything } from "../../kube/collection.ts";
import type { Store } from "../../kube/store.ts";
import { view } from "../../kube/view.ts";
import { memoize, nonEmpty } from "../../util/collections.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { sameData } from "../../util/json.ts";
import { truncate } from "../../util/text.ts";
import { render } from "../haproxy/render.ts";
import { type Routing, routing as schema } from "../model.ts";
import { partName, reportName } from "../names.ts";
import { ENDPOINTS_LABEL, PEER_KEY_ENTRY, type Pools, poolsIn, type Report, unpackRouting } from "../wire.ts";
import type { HAProxy, HAProxyOptions } from "./haproxy.ts";
import { fetchedKeys, keySources, type Shared, sourcesOf, withKeys } from "./keys.ts";
import type { UdpRelay } from "./udp.ts";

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

export function sharedBy({ namespace, gateway }: Identity): Shared {
  const ref = { namespace, name: reportName(gateway) };
  return { kind: { ...ConfigMap, scope: named(ref) }, key: refKey(ref) };
}

interface Engines {
  haproxy: HAProxy;
  udp: UdpRelay;
}

/** Serves what the operator has written for the Gateway. Without a Secret it goes on with what it has. */
export function applyTask(
  { haproxy, udp }: Engines,
  shared: Shared,
  { namespace, gateway, link }: Identity & HAProxyOptions,
): Controller {
  const ref = { namespace, name: partName(gateway) };
  const scope = { namespace, labelSelector: `${ENDPOINTS_LABEL}=${gateway}` };
  const RoutingSecret = { ...Secret, scope: named(ref) };
  const Shard = { ...ConfigMap, scope };
  let current: { secret: Secret; routing: Routing } | undefined;
  let state: Loaded = { report: { generation: 0, stamps: [] } };
  let shards: Store<ConfigMap>;

  return task({
    name: "proxy-apply",
    reads: [RoutingSecret, Shard, shared.kind, fetchedKeys],
    setup: ({ cache }) => (shards = cache.store(Shard)),
    async run(ctx) {
      const pools = (): Pools => poolsIn(ctx.list(everything(Shard), ALL));
      const load = async (secret: Secret): Promise<void> => {
        const written = routingIn(secret);
        ctx.publish(keySources, sourcesOf(written));
        const { routing, unfetched } = withKeys(ctx, written, shared);
        const isLoaded = secret === current?.secret && sameData(routing.auth, current.routing.auth);
        // After a failure, HAProxy may have either version.
        if (!isLoaded || state.report.error) {
          await haproxy.load(render(routing, link, Math.min(availableParallelism(), MAX_THREADS)), pools());
          current = { secret, routing };
        }
        udp.load(routing, pools());
        state = describe(routing, secret, unfetched);
      };

      const secret = ctx.get(RoutingSecret, refKey(ref)) ?? current?.secret;
      try {
        // The endpoints of its routes were written before it, but come by another watch.
        if (secret !== current?.secret)
          for (const shard of await ctx.fetchAll(Shard, scope)) await shards.written(shard);
        if (secret)
          await load(secret).catch((error: unknown) => {
            state = { ...state, report: { ...state.report, error: truncate(messageOf(error), 500) } };
            if (current) udp.load(current.routing, pools());
            throw error;
          });
      } finally {
        if (current || state.report.error) ctx.publish(loaded, [[ALL, state]]);
        await haproxy.setEndpoints(pools());
      }
    },
  });
}

function describe(routing: Routing, secret: Secret, unfetched: NonNullable<Report["unfetched"]>): Loaded {
  const { generation, auth, rateLimits, listenerSets = [] } = routing;
  const stamps = [...[...auth, ...rateLimits].map(({ stamp }) => stamp), ...listenerSets];
  return {
    report: { generation, stamps, unfetched: nonEmpty(unfetched) },
    hasLimits: rateLimits.length > 0,
    peerKey: secret.data?.[PEER_KEY_ENTRY],
  };
}

const routingIn = memoize(parseRouting);

function parseRouting(secret: Secret): Routing {
  const json = unpackRouting(secret);
  if (json === undefined) throw new UserError(`Secret ${secret.metadata.name} holds no routing`);
  const { data, error } = schema.safeParse(JSON.parse(json));
  if (data) return data;
  throw new UserError(`this release cannot read the routing: ${z.prettifyError(error)}`);
}
