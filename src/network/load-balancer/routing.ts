import { LoadBalancer } from "../../api/load-balancer.ts";
import { type Backend, LoadBalancerRouting } from "../../api/load-balancer-routing.ts";
import { keyOf } from "../../api/object.ts";
import { controller } from "../../controller/controller.ts";
import { type Sharding, Shards } from "../../controller/shards.ts";
import { Bookmark } from "../../kube/journal.ts";
import { backendsByBalancer, type Membership, memberships } from "./backends.ts";

/** A backend with more ports takes more of a shard's places, which keeps shards under their size. */
const PORTS_IN_A_PLACE = 32;

const SHARDING: Sharding<LoadBalancerRouting, Backend> = {
  kind: LoadBalancerRouting,
  role: "loadbalancer-routing",
  entriesOf: ({ backends }) => backends,
  idOf: ({ name }) => name,
  weigh: ({ ports = [] }) => Math.ceil((ports.length + 1) / PORTS_IN_A_PLACE),
};

/** Publishes a balancer's backends in shards. */
export const routingController = controller(LoadBalancer, {
  name: "load-balancer-routing",
  reads: [memberships],
  writes: [LoadBalancerRouting],
  debounceMs: 20,
  memory: ({ metadata }) => ({
    shards: new Shards(SHARDING, [metadata.name]),
    bookmark: new Bookmark<Membership>(),
  }),
  async reconcile(balancer, ctx, { shards, bookmark }) {
    for (const { before, after } of ctx.changes(backendsByBalancer, keyOf(balancer), bookmark))
      shards.apply({ before: before?.backend, after: after?.backend });
    const loadBalancerRef = { name: balancer.metadata.name };
    const { networkRef } = balancer.spec;
    await shards.own(ctx, balancer, ([first, ...others], stored) =>
      [first, ...others]
        .map((changed, shard) => ({
          loadBalancerRef,
          networkRef,
          shard,
          backends: changed ?? stored[shard]?.backends ?? [],
        }))
        .filter(({ shard, backends }) => shard === 0 || backends.length > 0),
    );
  },
});
