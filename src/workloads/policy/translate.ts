// Turns one of Kubernetes' NetworkPolicies into Netloom's own, for one Network.

import { POD_NAMESPACE } from "../../api/annotations.ts";
import type { KubernetesPeer, KubernetesPolicy, KubernetesPort } from "../../api/kubernetes-policy.ts";
import {
  type Direction,
  type NetworkPolicy,
  type Peer,
  POLICY_LIMITS,
  type PolicyPort,
} from "../../api/network-policy.ts";
import type { Labels } from "../../api/object.ts";
import {
  type LabelSelector,
  labelSelector,
  MAX_SELECTOR_VALUES,
  selects,
} from "../../api/schema/selector.ts";
import { portLabel } from "../../network/policy/named-ports.ts";
import type { MemberNamespace } from "../../network/sharing.ts";
import { chunked, groupBy, nonEmpty } from "../../util/collections.ts";
import { subtract } from "../../util/ip/intervals.ts";
import { covered, formatPrefix, prefixesIn, tryParsePrefix } from "../../util/ip/prefix.ts";

type Spec = Omit<NetworkPolicy["spec"], "networkRef">;

/** Named ports multiply rules, and one policy must stay well within what the API server stores. */
const MAX_PARTS = 64;
const MAX_BYTES = 512 * 2 ** 10;

/** A Pod of a peered Network, with the addresses that the peering exposes. */
export interface PeeredPod {
  /** Its Network's key, and the exposed prefixes that hold those addresses. */
  origin?: { network: string; prefixes: string[] };
  namespace: MemberNamespace;
  labels: Labels;
  ips: string[];
}

/** What a policy's selectors and named ports can see. */
export interface Surroundings {
  namespaces: readonly MemberNamespace[];
  peeredPods(): readonly PeeredPod[];
  /** The numbers that the port with this label has on the Pods that can take such a connection. */
  numbersOf(label: string, direction: Direction): readonly number[];
}

export interface Translation {
  /** The first isolates the targets. The others add what one policy cannot hold, and each has an ID that lasts. */
  parts: { id: string; spec: Spec }[];
  /** Where the peered Pods that they list are, each as `NETWORK=PREFIX`. */
  listedPeers?: string[];
  /** What could not be translated, and so allows nothing. */
  problems: string[];
}

/** In a translation, every other ipBlock counts podIPs. */
export const isPeeredPod = ({ ipBlock }: Peer): boolean => ipBlock !== undefined && !ipBlock.podIPs;

interface Rule {
  direction: Direction;
  /** It holds only for the targets that have this named port. */
  only?: Labels;
  /** Absent means all, in both. */
  peers?: Peer[];
  ports?: PolicyPort[];
}

export function translate(
  { metadata: { namespace = "" }, spec }: Pick<KubernetesPolicy, "metadata" | "spec">,
  around: Surroundings,
): Translation {
  const { podSelector, policyTypes = [], ingress = [], egress = [] } = spec;
  const inNamespace = { [POD_NAMESPACE]: namespace };
  if (!fits(podSelector)) {
    const closed = { networkInterfaceSelector: { matchLabels: inNamespace }, policyTypes };
    return {
      parts: [{ id: "", spec: closed }],
      problems: ["its podSelector is too large, so it isolates every Pod"],
    };
  }

  const translator = new RuleTranslator(namespace, around);
  const rules = [
    ...(policyTypes.includes("Ingress") ? ingress : []).flatMap(({ from, ports }) =>
      translator.rules("Ingress", from, ports),
    ),
    ...(policyTypes.includes("Egress") ? egress : []).flatMap(({ to, ports }) =>
      translator.rules("Egress", to, ports),
    ),
  ].flatMap(withinLimits);
  const targets = narrowed(podSelector, inNamespace);
  const groups = groupBy(rules, ({ only = {} }) => Object.entries(only).join());
  const parts = [...new Map([["", []], ...groups])].flatMap(([group, members]) =>
    (nonEmpty(chunked(members, POLICY_LIMITS.rules)) ?? [[]]).map((chunk, at) => ({
      id: at === 0 ? group : `${group}#${at}`,
      spec: specOf(narrowed(targets, chunk[0]?.only), policyTypes, chunk),
    })),
  );
  if (parts.length <= MAX_PARTS && JSON.stringify(parts).length <= MAX_BYTES)
    return {
      parts,
      listedPeers: nonEmpty([...translator.listedPeers].sort()),
      problems: [...translator.problems],
    };
  return {
    parts: [{ id: "", spec: specOf(targets, policyTypes, []) }],
    problems: ["it is too large, so it allows nothing; split it"],
  };
}

class RuleTranslator {
  readonly problems = new Set<string>();
  readonly listedPeers = new Set<string>();
  readonly #namespace: string;
  readonly #around: Surroundings;

  constructor(namespace: string, around: Surroundings) {
    this.#namespace = namespace;
    this.#around = around;
  }

  rules(
    direction: Direction,
    peers: readonly KubernetesPeer[] = [],
    ports: readonly KubernetesPort[] = [],
  ): Rule[] {
    const resolved = peers.length === 0 ? undefined : peers.flatMap((peer) => this.#peers(peer));
    const numbered = ports.flatMap(({ protocol = "TCP", port, endPort }) =>
      typeof port === "string" ? [] : { protocol, port, endPort },
    );
    // A name is looked up on the Pod that takes the connection.
    const named = ports.flatMap(({ protocol = "TCP", port: name }) => {
      const label = typeof name === "string" ? portLabel(protocol, name) : undefined;
      return (label === undefined ? [] : this.#around.numbersOf(label, direction)).map((port): Rule => {
        const [only, one] = [{ [label ?? ""]: String(port) }, [{ protocol, port }]];
        if (direction === "Ingress") return { direction, only, peers: resolved, ports: one };
        const destinations = peers.length === 0 ? [{ namespaceSelector: {} }] : peers;
        return { direction, peers: destinations.flatMap((peer) => this.#peers(peer, only)), ports: one };
      });
    });
    return [{ direction, peers: resolved, ports: ports.length === 0 ? undefined : numbered }, ...named];
  }

  #peers({ ipBlock, podSelector, namespaceSelector }: KubernetesPeer, port?: Labels): Peer[] {
    if (ipBlock)
      return port ? this.#refuse("a named port cannot be used with an ipBlock") : this.#blocks(ipBlock);
    if (!fits(podSelector)) return this.#refuse("a peer's podSelector is too large");

    const isChosen = ({ name, labels }: MemberNamespace): boolean =>
      namespaceSelector ? selects(namespaceSelector, labels) : name === this.#namespace;
    const pods = narrowed(podSelector, port);
    const names = this.#around.namespaces
      .filter(isChosen)
      .map(({ name }) => name)
      .sort();
    const own = chunked(names, MAX_SELECTOR_VALUES).map((values): Peer => {
      const matchExpressions = [
        ...(pods.matchExpressions ?? []),
        { key: POD_NAMESPACE, operator: "In" as const, values },
      ];
      return { objectSelector: { kind: "NetworkInterface", ...pods, matchExpressions } };
    });
    // A selector of Netloom's sees one Network, so a peered Pod is listed by its addresses.
    const peered = this.#around
      .peeredPods()
      .filter(({ namespace, labels }) => isChosen(namespace) && selects(pods, labels));
    for (const { network, prefixes } of peered.flatMap(({ origin }) => origin ?? []))
      for (const prefix of prefixes) this.listedPeers.add(`${network}=${prefix}`);
    const hosts = peered.flatMap(({ ips }) => ips.map((ip) => `${ip}/${ip.includes(":") ? 128 : 32}`));
    return [...own, ...hosts.map((cidr) => ({ ipBlock: { cidr } }))];
  }

  #blocks({ cidr, except = [] }: NonNullable<KubernetesPeer["ipBlock"]>): Peer[] {
    const [outer, ...inner] = [cidr, ...except]
      .flatMap((text) => tryParsePrefix(text) ?? [])
      .map(formatPrefix);
    if (outer === undefined || inner.length < except.length)
      return this.#refuse(`the ipBlock ${cidr} cannot be read`);
    if (inner.length <= POLICY_LIMITS.exceptions)
      return [{ ipBlock: { cidr: outer, except: nonEmpty(inner), podIPs: true } }];
    return prefixesIn(subtract(covered([outer]), covered(inner))).map((part) => ({
      ipBlock: { cidr: formatPrefix(part), podIPs: true },
    }));
  }

  #refuse(why: string): Peer[] {
    this.problems.add(`${why}, so that peer allows nothing`);
    return [];
  }
}

/** Whether a selector is within Netloom's limits, with room for what the translation adds. */
function fits(selector: LabelSelector = {}): boolean {
  const spare = { key: POD_NAMESPACE, operator: "Exists" };
  const matchLabels = { ...selector.matchLabels, [POD_NAMESPACE]: "", [portLabel("TCP", "any")]: "" };
  return labelSelector.safeParse({
    matchLabels,
    matchExpressions: [...(selector.matchExpressions ?? []), spare],
  }).success;
}

function narrowed({ matchLabels, matchExpressions }: LabelSelector = {}, labels?: Labels): LabelSelector {
  const merged = { ...matchLabels, ...labels };
  return { matchLabels: Object.keys(merged).length > 0 ? merged : undefined, matchExpressions };
}

/** Rules only allow, so one can be split in any way. With an empty list it goes, since that would mean all. */
function withinLimits(rule: Rule): Rule[] {
  // Peered Pods get rules of their own, which an agent can shorten without touching its sets for selectors.
  const peers = rule.peers
    ? [...groupBy(rule.peers, isPeeredPod).values()].flatMap((alike) => chunked(alike, POLICY_LIMITS.peers))
    : [undefined];
  const ports = rule.ports ? chunked(rule.ports, POLICY_LIMITS.ports) : [undefined];
  return peers.flatMap((some) => ports.map((part) => ({ ...rule, peers: some, ports: part })));
}

function specOf(
  networkInterfaceSelector: LabelSelector,
  policyTypes: Direction[],
  rules: readonly Rule[],
): Spec {
  const of = (direction: Direction): Rule[] => rules.filter((rule) => rule.direction === direction);
  const action = "Allow" as const;
  return {
    networkInterfaceSelector,
    policyTypes,
    ingress: nonEmpty(of("Ingress").map(({ peers, ports }) => ({ action, from: peers, ports }))),
    egress: nonEmpty(of("Egress").map(({ peers, ports }) => ({ action, to: peers, ports }))),
  };
}
