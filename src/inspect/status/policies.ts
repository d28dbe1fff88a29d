import { refKey } from "../../api/object.ts";
import { groupBy } from "../../util/collections.ts";
import type { NetworkOverview } from "./overview.ts";

type Policies = NetworkOverview["policies"];

/** One of Kubernetes' policies may have several translations. One of them has all of its targets. */
export function wholePolicies(policies: Policies): Policies {
  const groups = groupBy(policies, ({ name, madeFor }) => (madeFor ? refKey(madeFor) : name));
  return [...groups.values()].map((parts) =>
    parts.reduce((one, other) => ({
      ...one,
      ready: one.ready && other.ready,
      targets: Math.max(one.targets, other.targets),
    })),
  );
}
