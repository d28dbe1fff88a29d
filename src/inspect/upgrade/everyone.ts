import { AddressBlock } from "../../api/address-block.ts";
import { ANNOTATION_PREFIX, NETWORK } from "../../api/annotations.ts";
import { ClusterNode, Namespace } from "../../api/builtin.ts";
import { ClusterNetworkPolicy } from "../../api/cluster-network-policy.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { IPPool } from "../../api/ip-pool.ts";
import { networkKeyOf } from "../../api/member.ts";
import { Network } from "../../api/network.ts";
import { Node } from "../../api/node.ts";
import { keyOf } from "../../api/object.ts";
import { labelOf } from "../../api/schema/selector.ts";
import { DEFAULT_TENANT_LIMITS } from "../../api/tenant-limit.ts";
import { strandedIn } from "../../network/ipam/stranded.ts";
import { defaultShare } from "../../network/public-ip/choose-address.ts";
import { addressesOf } from "../../network/public-ip/pool-overlap.ts";
import { groupBy } from "../../util/collections.ts";
import { FAMILIES, familyOfText } from "../../util/ip/address.ts";
import { KNOWN_KEYS } from "../../workloads/known-keys.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Affected, type Change, detailed, those } from "./change.ts";
import { type PodMeta, podSources, WholeService } from "./workloads.ts";

const holderOf = ({ spec }: IPAddress): string => spec.claimRef.namespace;

function atTenantLimits(objects: Snapshot): Affected[] {
  const networks = groupBy(objects.all(Network), ({ metadata }) => metadata.namespace);
  const claims = groupBy(objects.all(IPAddress), holderOf);
  const ifAtLeast = (most: number, noun: string, { length }: readonly unknown[] = []): string[] =>
    length >= most ? [`has ${length} ${noun}`] : [];
  return detailed(objects.all(Namespace), ({ metadata: { name } }) => [
    ...ifAtLeast(DEFAULT_TENANT_LIMITS.networks, "Networks", networks.get(name)),
    ...ifAtLeast(DEFAULT_TENANT_LIMITS.publicAddresses, "public addresses", claims.get(name)),
  ]);
}

/** A share that is above a tenant's own limit matters only to a namespace that has reached it. */
function sharesOf(pool: IPPool, claims: readonly IPAddress[]): string[] {
  if (pool.spec.maxPerNamespace !== undefined) return [];
  return FAMILIES.flatMap((family) => {
    const share = defaultShare({ spec: pool.spec, addresses: addressesOf(pool) }, family);
    if (share === undefined) return [];
    const given = claims.filter(
      ({ spec }) => spec.poolRef?.name === pool.metadata.name && familyOfText(spec.ip) === family,
    );
    const full = [...groupBy(given, holderOf)].filter(([, held]) => held.length >= share);
    if (full.length === 0 && share >= DEFAULT_TENANT_LIMITS.publicAddresses) return [];
    return [
      `the limit for ${family} is ${share}`,
      ...full.map(([name, held]) => `${name} has ${held.length}`),
    ];
  });
}

function unknownKeys({ annotations = {}, labels = {} }: PodMeta, known: readonly string[]): string[] {
  const ours = (type: string, keys: object): string[] =>
    Object.keys(keys).flatMap((key) => (key.startsWith(ANNOTATION_PREFIX) ? `${type} ${key}` : []));
  return [...ours("annotation", annotations), ...ours("label", labels)].filter((key) => !known.includes(key));
}

function withUnknownKeys(objects: Snapshot): Affected[] {
  return [
    ...detailed(objects.all(Namespace), ({ metadata }) => unknownKeys(metadata, KNOWN_KEYS.Namespace)),
    ...detailed(objects.all(WholeService), ({ metadata }) => unknownKeys(metadata, KNOWN_KEYS.Service)),
    ...podSources(objects).flatMap(({ object, pods }) =>
      detailed([object], ({ kind, metadata: { annotations } }) => [
        ...unknownKeys(pods, KNOWN_KEYS.Pod),
        ...(kind === "Pod"
          ? []
          : unknownKeys({ annotations }, []).map((key) => `${key} outside its template`)),
      ]),
    ),
  ];
}

function withStrandedAddresses(objects: Snapshot): Affected[] {
  const blocks = groupBy(objects.all(AddressBlock), networkKeyOf);
  return detailed(objects.all(Network), (network) =>
    strandedIn(network, blocks.get(keyOf(network)) ?? []).map(({ address }) => address),
  );
}

export const EVERYONE: readonly Change[] = [
  {
    id: "guardrails",
    when: "before",
    effect: "ClusterNetworkPolicies were ignored, and are now enforced in Networks.",
    action: "Check that each allows what tenants need.",
    find: (objects) => those(objects.all(ClusterNetworkPolicy), () => true),
  },
  {
    id: "tenant-limits",
    when: "before",
    effect: `A namespace keeps what it has, but gets no more than ${DEFAULT_TENANT_LIMITS.networks} Networks and ${DEFAULT_TENANT_LIMITS.publicAddresses} public addresses.`,
    action: "Create a TenantLimit for it once the new CRDs are installed.",
    find: atTenantLimits,
  },
  {
    id: "pool-share",
    when: "before",
    effect: "A namespace gets at most half of a pool that has no maxPerNamespace.",
    action: "Set spec.maxPerNamespace if that is too little.",
    find: (objects) => detailed(objects.all(IPPool), (pool) => sharesOf(pool, objects.all(IPAddress))),
  },
  {
    id: "unknown-keys",
    when: "before",
    effect:
      "A new object with an unknown netloom.dev/ annotation or label is rejected. So are a workload's new Pods.",
    action: "Remove these keys.",
    find: withUnknownKeys,
  },
  {
    id: "namespace-label",
    when: "before",
    effect: `The label ${NETWORK} had no effect on a Namespace, and now puts all its new Pods into that Network.`,
    action: "Remove the label, unless you want that.",
    find: (objects) =>
      those(objects.all(Namespace), ({ metadata }) => labelOf(metadata.labels, NETWORK) !== undefined),
  },
  {
    id: "deleted-peer",
    when: "before",
    effect: "A peering lapses with its peer's namespace, but not if that was deleted before the upgrade.",
    action: "Remove these peerings, or a new namespace of that name can take them up.",
    find: (objects) =>
      detailed(objects.all(Network), ({ spec: { peerings = [] } }) =>
        peerings.flatMap(({ name, networkRef: { namespace } }) =>
          namespace && !objects.get(Namespace, { name: namespace }) ? `${name} names ${namespace}` : [],
        ),
      ),
  },
  {
    id: "deleted-holder",
    when: "before",
    effect: "An address that a deleted namespace retained now waits for an administrator.",
    action: "Create the namespace and its IP again now, or transfer the address after the upgrade.",
    find: (objects) =>
      detailed(objects.all(IPAddress), (claim) =>
        claim.spec.reclaimPolicy === "Retain" && !objects.get(Namespace, { name: holderOf(claim) })
          ? [`retained for ${holderOf(claim)}`]
          : [],
      ),
  },
  {
    id: "outside-agent",
    when: "before",
    effect: "An agent outside the cluster needs certificates.enabled, which now defaults to false.",
    action:
      "Set that value to true. If the host's nftables is 1.1.3 or later, give the agent such a version too.",
    // Only an agent lists its machine's addresses.
    find: (objects) =>
      those(
        objects.all(Node),
        ({ metadata, spec }) => spec.hostAddresses !== undefined && !objects.get(ClusterNode, metadata),
      ),
  },
  {
    id: "stranded-addresses",
    when: "after",
    effect: "A Network with addresses outside its prefixes is no longer Ready. Its traffic is not affected.",
    action: "Add the prefix back, or recreate the objects that have these addresses.",
    find: withStrandedAddresses,
  },
];
