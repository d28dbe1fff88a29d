import { selectsInterface } from "../../api/membership.ts";
import type { Direction } from "../../api/network-policy.ts";
import type { Labels } from "../../api/object.ts";
import { type GuardRule, podOf, selectsPod } from "../../network/guardrails/rules.ts";
import { canonicalName, hasTooManyNames } from "../../network/policy/domain-names.ts";
import { type Allowance, allowancesOf } from "../../network/policy/flatten.ts";
import { isAudit, isolatedBy, type Rule, rulesOf } from "../../network/policy/rules.ts";
import { type PortRange, portRangesOf, servicesOf } from "../../network/policy/services.ts";
import { by, getOrCreate, groupBy, memoize } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import { FAMILIES } from "../../util/ip/address.ts";
import { type IntervalSet, subtract, union } from "../../util/ip/intervals.ts";
import { parseAddressOrPrefix } from "../../util/ip/prefix.ts";
import type { Filter, PeerSet, Step, Workload } from "../state.ts";
import { exposedParts } from "./exposure.ts";
import { guardrailsFor } from "./guardrails.ts";
import { forPresentPeers } from "./listed-peers.ts";
import type { Memo } from "./memo.ts";
import type { BalancerInput, InterfaceInput, NetworkObjects, PolicyInput } from "./objects.ts";
import { peerListOf, selectsPeer } from "./peer-lists.ts";

const inPolicyOrder = by<PolicyInput>(
  ({ spec }) => spec.priority ?? Number.POSITIVE_INFINITY,
  ({ metadata }) => metadata.name,
);

const servicesOfRule = memoize(({ ports }: Rule) => servicesOf(ports));
const blocksOfRule = memoize(({ peers }: Rule) =>
  union(...peerListOf(peers).blocks.map(({ inside, outside }) => subtract(inside, outside))),
);
const portsOf = (rules: readonly Rule[]): PortRange[] => portRangesOf(union(...rules.map(servicesOfRule)));

const enforcedRules = memoize((spec: PolicyInput["spec"]): Rule[] =>
  hasTooManyNames(spec)
    ? rulesOf(spec).map((rule) => ({
        ...rule,
        peers: rule.peers.map((peer) => ({ ...peer, domainNames: [] })),
      }))
    : rulesOf(spec),
);

function domainNamesOf(rules: readonly Rule[]): Step["domainNames"] {
  const pairs = rules.flatMap((rule) =>
    rule.peers.flatMap(({ domainNames = [] }) =>
      domainNames.map((name) => ({ name: canonicalName(name), rule })),
    ),
  );
  return Array.from(
    groupBy(pairs, ({ name }) => name),
    ([name, alike]) => ({ name, ports: portsOf(alike.map(({ rule }) => rule)) }),
  );
}

function canMatch({ anyone, through, peers, blocks, domainNames }: Step): boolean {
  return [anyone, through, peers, blocks, domainNames].some(({ length }) => length > 0);
}

function selectsBalancer({ peers }: Rule, { metadata }: BalancerInput): boolean {
  return peers.some(
    ({ objectSelector: one }) => one?.kind === "LoadBalancer" && selectsInterface(one, metadata.labels),
  );
}

/** The filters of one router. Interfaces with the same policies share one. */
export class Filters {
  readonly #objects: NetworkObjects;
  readonly guardrails: readonly GuardRule[];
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
    this.guardrails = guardrailsFor(objects);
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

  namesFor(nic: InterfaceInput, selecting: readonly PolicyInput[]): Workload["filters"] {
    const policies = selecting.filter(({ spec }) => !isAudit(spec));
    const places = this.guardrails.flatMap(({ subject }, at) => (selectsPod(subject, podOf(nic)) ? at : []));
    return getOrCreate(
      this.#names,
      `${policies.map(({ metadata }) => metadata.name).join()} ${places.join()}`,
      () => ({
        Ingress: this.#nameFor(policies, places, "Ingress"),
        Egress: this.#nameFor(policies, places, "Egress"),
      }),
    );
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

  /** `places` are those of the guardrails' rules that apply. */
  #nameFor(all: readonly PolicyInput[], places: readonly number[], direction: Direction): string | undefined {
    const rulesIn = (policy: PolicyInput): Rule[] =>
      forPresentPeers(policy, enforcedRules(policy.spec), this.#objects.peers).filter(
        (rule) => rule.direction === direction,
      );
    const isolates = ({ spec }: PolicyInput): boolean => isolatedBy(spec).includes(direction);
    const policies = all.filter((policy) => isolates(policy) || rulesIn(policy).length > 0);
    const guarding = places.filter((at) => this.guardrails[at]?.direction === direction);
    if (policies.length + guarding.length === 0) return undefined;

    // The filter's name outlives an edit, which is then a small diff. No tenant may make it that of another.
    const id = digest(policies.map(({ metadata }) => metadata.name).sort(), guarding);
    return getOrCreate(this.#filters, `${direction} ${id}`, () => {
      const name = `${direction.toLowerCase()}_${id}`;
      const stepsOf = (part: string, rules: readonly Rule[]): Step[] =>
        runsOf(rules)
          .map((run, at) => this.#stepOf(`${name} ${part} ${at}`, run))
          .filter(canMatch);
      const inTier = (tier: GuardRule["tier"]): GuardRule[] =>
        guarding.flatMap((at) => this.guardrails[at] ?? []).filter((rule) => rule.tier === tier);
      const isIsolated = policies.some(isolates);
      const steps = stepsOf("", [...policies.flatMap(rulesIn), ...(isIsolated ? [] : inTier("Baseline"))]);
      return { name, direction, admin: stepsOf("admin", inTier("Admin")), steps, isolates: isIsolated };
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
    const blocks = this.#memo.of(key, ranges, () => allowancesOf(ranges));
    return { action, anyone, through, peers, blocks, domainNames: domainNamesOf(named) };
  }

  /** What a rule matches besides the single addresses of interfaces. */
  #rangesOf(rule: Rule): IntervalSet {
    const { interfaces, balancers, peers } = this.#objects;
    const list = peerListOf(rule.peers);
    const prefixesIfSelected = (nic: InterfaceInput): string[] =>
      nic.status.prefixes && selectsPeer(list, nic) ? nic.status.prefixes : [];
    const selected = [
      ...interfaces.flatMap(prefixesIfSelected),
      ...(list.pods.length > 0 ? peers : []).flatMap(({ routing, theirs }) =>
        exposedParts(routing.flatMap(prefixesIfSelected), theirs, () => false),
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
