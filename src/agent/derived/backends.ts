import type { LoadBalancer } from "../../api/load-balancer.ts";
import { networkKeyOf } from "../../api/member.ts";
import { keyNear } from "../../api/object.ts";
import { index } from "../../kube/collection.ts";
import { view } from "../../kube/view.ts";
import { healthyIn } from "../../node/reports.ts";
import { shared } from "../../util/intern.ts";
import type { Candidate, Site } from "../desired/objects.ts";
import { checkKey, checkResults } from "../health/results.ts";
import { NETWORK_KINDS } from "../kinds.ts";
import { sites } from "../views.ts";
import { within } from "./held.ts";

export interface BalancerCandidate extends Candidate {
  /** The name of its balancer, within the Network. */
  balancer: string;
}

const reportsByNode = index(NETWORK_KINDS.Report, ({ spec }) => within(spec.network, spec.nodeName));

const checkOf = ({ metadata, spec }: LoadBalancer) => ({
  metadata: { uid: metadata.uid },
  isChecked: !!spec.healthCheck,
});
const stateOf = ({ isLocal, health }: Site) => ({ isLocal, isDown: health === "down" });

/** Each address of each backend that is on a Node of the overlay. */
export const candidates = view(NETWORK_KINDS.Routing, {
  name: "backends",
  reads: [NETWORK_KINDS.Balancer, NETWORK_KINDS.Report, sites, checkResults],
  idOf: ({ ip }: BalancerCandidate) => ip,
  derive(routing, read): BalancerCandidate[] {
    const [network, { name: balancerName }] = [networkKeyOf(routing), routing.spec.loadBalancerRef];
    const check = read.get(NETWORK_KINDS.Balancer, keyNear(routing, balancerName), checkOf);
    if (!check) return [];
    const balancer = shared(within(network, balancerName));
    return routing.spec.backends.flatMap(({ name, ips, node = "", ports, draining }) => {
      const state = read.get(sites, node, stateOf);
      if (!state) return [];
      const isReported = (): boolean =>
        read
          .list(reportsByNode, within(network, node), ({ spec }) => healthyIn(spec, check).includes(name))
          .includes(true);
      // Until this node's own check has a result, its last report stands, so that a restart takes no backend out.
      const result =
        check.isChecked && state.isLocal
          ? read.get(checkResults, checkKey(network, balancerName, name))
          : undefined;
      const passes = !check.isChecked || (result ?? isReported());
      const { isLocal, isDown } = state;
      return ips.map((ip, at) => ({
        balancer,
        name,
        ip,
        node,
        ports,
        draining,
        isLocal,
        isDown,
        passes,
        isChecked: at === 0,
      }));
    });
  },
});

export const candidatesByBalancer = index(candidates, ({ balancer }) => balancer);
export const localCandidates = index(candidates, ({ balancer, isLocal }) => (isLocal ? balancer : undefined));
