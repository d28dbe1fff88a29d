import { digestOfImposed } from "../../api/network.ts";
import type { InForce } from "../../api/node-report.ts";
import { by, memoize, nonEmpty, unique } from "../../util/collections.ts";
import { canonicalAddress } from "../../util/ip/address.ts";
import type { Dependencies, NetworkObjects } from "./objects.ts";
import type { Desired } from "./router.ts";

const imposedDigest = memoize(digestOfImposed);

/** What a node has in force for a Network, once `desired` has been applied. */
export function describeInForce(objects: NetworkObjects, desired: Desired, { self }: Dependencies): InForce {
  const policies = [...desired.targets].map(([policy, targets]) => {
    const { name, uid, generation = 0 } = policy.metadata;
    return { name, uid, generation, targets, unheard: desired.unheard.has(policy) || undefined };
  });

  const balancers = objects.balancers.map((balancer) => {
    const { name, uid, generation = 0 } = balancer.metadata;
    const healthy = balancer.spec.healthCheck
      ? balancer.local.filter((one) => one.isChecked && one.passes)
      : [];
    return {
      name,
      uid,
      generation,
      addresses: desired.balancerAddresses.get(name) ?? [],
      backends: balancer.backendsDigest,
      healthy: healthy.map((backend) => backend.name).sort(),
    };
  });

  const { publicAddresses } = desired.router;
  const instances = objects.instances
    .filter(
      ({ spec }) =>
        spec.nodeRef?.name === self.name &&
        (spec.ips ?? []).every((ip) => publicAddresses.includes(canonicalAddress(ip))),
    )
    .map(({ metadata: { name, uid, generation = 0 } }) => ({ name, uid, generation }));

  const byName = by<{ name: string }>(({ name }) => name);
  return {
    addresses: publicAddresses,
    takesIn: desired.announces,
    draining: self.draining,
    instances: instances.sort(byName),
    balancers: balancers.sort(byName),
    resolvesPeers: true,
    policies: policies.sort(byName),
    endpoints: nonEmpty(unique(desired.router.endpoints.map(({ name }) => name))),
    consumers: nonEmpty(desired.router.consumers.map(({ slot }) => slot)),
    guardrails: nonEmpty(objects.imposed.guardrails?.policies.map(({ name }) => name) ?? []),
    imposed: imposedDigest(objects.imposed),
  };
}
