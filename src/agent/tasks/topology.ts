import { CLUSTER_NETWORK, ClusterNetwork } from "../../api/cluster-network.ts";
import { Node } from "../../api/node.ts";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL, everything } from "../../kube/collection.ts";
import { canonicalAddress } from "../../util/ip/address.ts";
import type { Agent } from "../context.ts";
import { closedFor } from "../desired/closed.ts";
import { sitesOf } from "../desired/objects.ts";
import { topology } from "../views.ts";

/** Works out once what every router needs to know of the Nodes, so that most changes to a Node stop here. */
export function topologyTask({ settings }: Agent): Controller {
  let clusterPrefixes: string[] = [];
  return task({
    name: "agent-topology",
    reads: [Node, ClusterNetwork],
    run(ctx) {
      const nodes = ctx.list(everything(Node), ALL);
      // While the ClusterNetwork is missing, what it last said holds.
      clusterPrefixes = ctx.get(ClusterNetwork, CLUSTER_NETWORK)?.spec.prefixes ?? clusterPrefixes;
      const sites = [...sitesOf(nodes).values()];
      const tunnelEnds = nodes.flatMap(({ spec }) => (spec.address ? canonicalAddress(spec.address) : []));
      const closed = closedFor(nodes, clusterPrefixes, settings.closedPrefixes);
      ctx.publish(topology, [[ALL, { sites, tunnelEnds, clusterPrefixes, closed }]]);
    },
  });
}
