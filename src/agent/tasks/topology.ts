import { CLUSTER_NETWORK, ClusterNetwork } from "../../api/cluster-network.ts";
import { Node } from "../../api/node.ts";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL, everything } from "../../kube/collection.ts";
import { stateOfNode } from "../../node/state.ts";
import { canonicalAddress } from "../../util/ip/address.ts";
import type { Agent } from "../context.ts";
import { closedFor } from "../desired/closed.ts";
import type { Site } from "../desired/objects.ts";
import { silentAddresses, sites, topology } from "../views.ts";

/** Nothing for a Node that is not part of the overlay. */
export function siteOf(node: Node, self: string): Site | undefined {
  const [{ address }, { index }] = [node.spec, node.status];
  const { name, health, draining } = stateOfNode(node);
  if (!address || !index) return undefined;
  return { name, health, draining, index, address: canonicalAddress(address), isLocal: name === self };
}

/** Works out once what routers need to know of the Nodes. A change to one wakes only the routers that send to it. */
export function topologyTask({ settings }: Agent): Controller {
  let clusterPrefixes: string[] = [];
  return task({
    name: "agent-topology",
    reads: [Node, ClusterNetwork, silentAddresses],
    run(ctx) {
      const nodes = ctx.list(everything(Node), ALL);
      const silent = new Set(ctx.keys(everything(silentAddresses), ALL));
      const overlay = nodes.flatMap((node) => siteOf(node, settings.name) ?? []);
      ctx.publish(
        sites,
        overlay.map((site) => [site.name, silent.has(site.address) ? { ...site, health: "down" } : site]),
      );
      // While the ClusterNetwork is missing, what it last said holds.
      clusterPrefixes = ctx.get(ClusterNetwork, CLUSTER_NETWORK)?.spec.prefixes ?? clusterPrefixes;
      const tunnelEnds = nodes.flatMap(({ spec }) => (spec.address ? canonicalAddress(spec.address) : []));
      const closed = closedFor(nodes, clusterPrefixes, settings.closedPrefixes);
      ctx.publish(topology, [[ALL, { tunnelEnds, clusterPrefixes, closed }]]);
    },
  });
}
