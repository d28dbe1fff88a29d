import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { isLive, titleOf } from "./history.ts";

/** A Network that is being deleted must outlast the members that it had by then. */
export class Members {
  /** Their UIDs, by the Network's. */
  #awaited = new Map();

  /** Takes in a write before the state does, and returns whom it abandons. */
  follow(state, { kind, namespace, name, object }) {
    const before = kind === Network && state.find(Network, namespace, name);
    if (!before) return [];
    const { uid } = before.metadata;
    const members = [NetworkInterface, NATGateway, LoadBalancer]
      .flatMap((memberKind) => state.get(memberKind))
      .filter(({ metadata, spec }) => metadata.namespace === namespace && spec.networkRef.name === name);
    if (object && isLive(before) && before.status.id)
      this.#awaited.set(uid, new Set(members.map(({ metadata }) => metadata.uid)));
    if (object) return [];
    const abandoned = members.filter(({ metadata }) => this.#awaited.get(uid)?.has(metadata.uid));
    return abandoned.map((member) => `${titleOf(before)} went before ${titleOf(member)}`);
  }
}
