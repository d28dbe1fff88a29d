import { selectsInterface } from "../../api/membership.ts";
import { assemble, type CompiledPolicy, compile } from "../../network/policy/assemble.ts";
import { groupBy, memoize } from "../../util/collections.ts";
import { type InterfaceInput, type NetworkObjects, rangesHeldBy } from "./objects.ts";

/** The policies that are in force on each interface of this node, by the interface's name and the policy's UID. */
export type Enforcement = ReadonlyMap<string, ReadonlyMap<string, CompiledPolicy>>;

/** Only then do the published peers suffice. An interface can send before it is listed, which must not get it past a Deny rule. */
export function onlyAllows(published: CompiledPolicy | undefined): boolean {
  return published?.rules.every(({ action }) => action === "Allow") ?? false;
}

/** Matches targets by label. */
export function enforce(objects: NetworkObjects, local: readonly InterfaceInput[]): Enforcement {
  const shards = groupBy(objects.shards, ({ spec }) => spec.policyRef.uid);
  let endpoints: ReturnType<typeof endpointsOf> | undefined;
  const present = memoize((policy: NetworkObjects["policies"][number]): CompiledPolicy => {
    const published = assemble(policy, shards.get(policy.metadata.uid) ?? []);
    if (published && onlyAllows(published)) return published;
    // Waiting for the shards would leave a choice between too open and too closed, for as long as the operator is away.
    endpoints ??= endpointsOf(objects);
    const own = compile(policy, endpoints);
    if (!published) return own;
    const balancers = published.peers.filter(({ kind }) => kind === "LoadBalancer");
    return {
      ...published,
      peers: [...balancers, ...own.peers.filter(({ kind }) => kind !== "LoadBalancer")],
    };
  });
  return new Map(
    local.map(({ metadata: { name, labels } }) => {
      const selecting = objects.policies.filter(({ spec }) =>
        selectsInterface(spec.networkInterfaceSelector, labels),
      );
      return [name, new Map(selecting.map((policy) => [policy.metadata.uid, present(policy)]))];
    }),
  );
}

function endpointsOf({ interfaces, balancers }: NetworkObjects): Parameters<typeof compile>[1] {
  return [...interfaces, ...balancers].map((object) => ({
    kind: object.kind,
    name: object.metadata.name,
    labels: object.metadata.labels,
    addresses:
      object.kind === "NetworkInterface"
        ? rangesHeldBy(object)
        : (object.status.ips ?? []).map(({ ip }) => ip),
  }));
}
