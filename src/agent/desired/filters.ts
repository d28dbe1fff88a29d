import { selectsInterface } from "../../api/membership.ts";
import type { Direction } from "../../api/network-policy.ts";
import type { Labels } from "../../api/object.ts";
import { type Allowance, allowancesOf } from "../../network/policy/flatten.ts";
import { isolatedBy, type Rule, rulesOf } from "../../network/policy/rules.ts";
import { type PortRange, portRangesOf, servicesOf } from "../../network/policy/services.ts";
import { by, getOrCreate, groupBy, memoize } from "../../util/collections.ts";
import { shortHash } from "../../util/hash.ts";
import { FAMILIES } from "../../util/ip/address.ts";
import { type IntervalSet, subtract, union } from "../../util/ip/intervals.ts";
import { parseAddressOrPrefix } from "../../util/ip/prefix.ts";
import type { Filter, PeerSet, Step, Workload } from "../state.ts";
import type { Memo } from "./memo.ts";
import type { BalancerInput, NetworkObjects, PolicyInput } from "./objects.ts";
import { peerListOf, selectsLabels } from "./peer-lists.ts";

const inPolicyOrder = by<PolicyInput>(
  ({ spec }) => spec.priority ?? Number.POSITIVE_INFINITY,
  ({ metadata }) => metadata.name,
);

const servicesOfRule = memoize(({ ports }: Rule) => servicesOf(ports));
const blocksOfRule = memoize(({ peers }: Rule) =>
  union(...peerListOf(peers).blocks.map(({ inside, outside }) => subtract(inside, outside))),
);
const portsOf = (rules: readonly Rule[]): PortRange[] => portRangesOf(union(...rules.map(servicesOfRule)));

function selectsBalancer({ peers }: Rule, { metadata }: BalancerInput): boolean {
  return peers.some(
    ({ objectSelector: one }) => one?.kind === "LoadBalancer" && selectsInterface(one, metadata.labels),
  );
}

/** The filters of one router. Interfaces with the same policies share one. */
export class Filters {
  readonly #objects: NetworkObjects;
  readonly #addressesOf: (balancer: BalancerInput) => string[];
  readonly #memo: Memo<Allowance[]>;
  readonly #filters = new Map<string, Filter>();
  readonly #names = new Map<string, Workload["filters"]>();
  readonly #sets = new Map<string, PeerSet[]>();

  constructor(
    objects: NetworkObjects,
    addressesOf: (balancer: BalancerInput) => string[],
    memo: Memo<Allowance[]>,
  ) {
    this.#objects = objects;
    this.#addressesOf = addressesOf;
    this.#memo = memo;
  }

  get all(): Filter[] {
    return [...this.#filters.values()].sort(by(({ name }) => name));
  }

  policiesFor(labels: Labels | undefined): PolicyInput[] {
    return this.#objects.policies
      .filter(({ spec }) => selectsInterface(spec.networkInterfaceSelector, labels))
      .sort(inPolicyOrder);
  }

  namesFor(policies: readonly PolicyInput[]): Workload["filters"] {
    return getOrCreate(this.#names, policies.map(({ metadata }) => metadata.name).join(), () => ({
      Ingress: this.#nameFor(policies, "Ingress"),
      Egress: this.#nameFor(policies, "Egress"),
    }));
  }

  /** One for each family in which the list has members. */
  setsOf(list: string): PeerSet[] {
    return getOrCreate(this.#sets, list, () =>
      FAMILIES.map((family) => ({
        name: list,
        family,
        members: this.#objects.membersOf(list, family),
      })).filter(({ members }) => members.length > 0),
    );
  }

  #nameFor(all: readonly PolicyInput[], direction: Direction): string | undefined {
    const rulesIn = ({ spec }: PolicyInput): Rule[] =>
      rulesOf(spec).filter((rule) => rule.direction === direction);
    const isolates = ({ spec }: PolicyInput): boolean => isolatedBy(spec).includes(direction);
    const policies = all.filter((policy) => isolates(policy) || rulesIn(policy).length > 0);
    if (policies.length === 0) return undefined;

    // The filter's name outlives an edit, which is then a small diff.
    const names = policies.map(({ metadata }) => metadata.name).sort();
    return getOrCreate(this.#filters, `${direction} ${names.join()}`, () => {
      const name = `${direction.toLowerCase()}_${shortHash(...names)}`;
      const steps = runsOf(policies.flatMap(rulesIn)).map((rules, at) =>
        this.#stepOf(`${name} ${at}`, rules),
      );
      return { name, direction, steps, isolates: policies.some(isolates) };
    }).name;
  }

  #stepOf(key: string, rules: readonly [Rule, ...Rule[]]): Step {
    const [{ action, direction }] = rules;
    const named = rules.filter(({ peers }) => peers.length > 0);
    const through = (direction === "Ingress" ? this.#objects.balancers : []).flatMap((balancer) => {
      const ports = portsOf(named.filter((rule) => selectsBalancer(rule, balancer)));
      return ports.length > 0 ? { addresses: this.#addressesOf(balancer), ports } : [];
    });
    const peers = [...groupBy(named, (rule) => peerListOf(rule.peers).id)].flatMap(([list, alike]) =>
      this.setsOf(list).map((set) => ({ set, ports: portsOf(alike) })),
    );
    const ranges = named
      .map((rule) => ({ addresses: this.#rangesOf(rule), services: servicesOfRule(rule) }))
      .filter(({ addresses }) => addresses.length > 0);
    const anyone = portsOf(rules.filter((rule) => rule.peers.length === 0));
    return { action, anyone, through, peers, blocks: this.#memo.of(key, ranges, () => allowancesOf(ranges)) };
  }

  /** What a rule matches besides the single addresses of interfaces. */
  #rangesOf(rule: Rule): IntervalSet {
    const { interfaces, balancers } = this.#objects;
    const list = peerListOf(rule.peers);
    const selected = [
      ...interfaces.flatMap(({ metadata, status: { prefixes } }) =>
        prefixes && selectsLabels(list, metadata.labels) ? prefixes : [],
      ),
      ...(rule.direction === "Egress" ? balancers.filter((one) => selectsBalancer(rule, one)) : []).flatMap(
        this.#addressesOf,
      ),
    ];
    return selected.length > 0
      ? union(blocksOfRule(rule), selected.map(parseAddressOrPrefix))
      : blocksOfRule(rule);
  }
}

/** Splits the rules wherever the action changes. */
function runsOf(rules: readonly Rule[]): [Rule, ...Rule[]][] {
  const runs: [Rule, ...Rule[]][] = [];
  for (const rule of rules) {
    const last = runs.at(-1);
    if (last?.[0].action === rule.action) last.push(rule);
    else runs.push([rule]);
  }
  return runs;
}
