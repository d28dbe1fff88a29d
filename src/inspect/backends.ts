import type { LoadBalancer } from "../api/load-balancer.ts";
import type { Backend, LoadBalancerRouting } from "../api/load-balancer-routing.ts";
import { selectsInterface } from "../api/membership.ts";
import type { NetworkInterface } from "../api/network-interface.ts";

export type Selected = Backend & { nic: NetworkInterface };

/** The interfaces that a balancer picks, of those in its Network. Only its routing says who a Service's Pods are. */
export function selectedBy(
  { metadata, spec }: LoadBalancer,
  interfaces: readonly NetworkInterface[],
  routings: readonly LoadBalancerRouting[],
): Selected[] {
  const routed = new Map(
    routings
      .filter((routing) => spec.serviceRef && routing.spec.loadBalancerRef.name === metadata.name)
      .flatMap((routing) => routing.spec.backends.map((backend) => [backend.name, backend])),
  );
  return interfaces.flatMap((nic) => {
    const { name, labels } = nic.metadata;
    const isPicked = spec.serviceRef
      ? routed.has(name)
      : selectsInterface(spec.networkInterfaceSelector, labels);
    return isPicked ? { ...routed.get(name), name, ips: nic.status.ips ?? [], nic } : [];
  });
}
