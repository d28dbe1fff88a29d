// What tenants and administrators do. Names and ranges are few, so that objects compete and come back as namesakes.

import { AddressBlock } from "../../src/api/address-block.ts";
import { DaemonSet } from "../../src/api/daemon-set.ts";
import { Instance } from "../../src/api/instance.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { IPPool } from "../../src/api/ip-pool.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { LoadBalancerRouting } from "../../src/api/load-balancer-routing.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../src/api/nat-gateway-autoscaler.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { Node, ZONE_LABEL } from "../../src/api/node.ts";
import { numbered } from "../support/objects.ts";
import { make } from "./story.ts";

export const TENANTS = ["red", "blue"];

export const named = (dice, stem, count) => `${stem}-${dice.below(count)}`;
export const inNetwork = (dice) => ({ networkRef: { name: dice.pick("net-0", "net-0", "net-0", "net-1") } });
const app = (dice) => ({ app: dice.pick("web", "web", "db") });
export const selector = (dice) => ({ matchLabels: app(dice) });
const publicAddress = (dice) => `203.0.113.${1 + dice.below(6)}`;

function request(dice, name) {
  const source = dice.pick(
    {},
    {},
    {},
    { ipRef: { name: named(dice, "ip", 3) } },
    { ip: publicAddress(dice) },
  );
  return { name, ...source };
}

/** The API server refuses a list that names one address twice. */
function requests(dice) {
  const drawn = dice.pick(["a"], ["a"], ["b"], ["a", "b"]).map((name) => request(dice, name));
  return drawn.filter(({ ip }, at) => !ip || drawn.findIndex((other) => other.ip === ip) === at);
}

/** For each kind: the stem and count of its names, what is set once, and what an edit may change. */
export const RECIPES = new Map(
  [
    [
      IPPool,
      {
        stem: "pool",
        count: 2,
        weight: 1,
        editable: (dice) => ({
          prefixes: [dice.pick("203.0.113.0/28", "203.0.113.0/27", "203.0.113.64/29")],
          maxPerNamespace: dice.maybe(20, 6) ?? null,
        }),
      },
    ],
    [
      IP,
      {
        stem: "ip",
        count: 3,
        weight: 3,
        fixed: (dice) => ({ ip: dice.maybe(30, publicAddress(dice)) }),
        editable: (dice) => ({ reclaimPolicy: dice.pick("Delete", "Delete", "Retain") }),
      },
    ],
    [
      Network,
      {
        stem: "net",
        count: 3,
        weight: 2,
        fixed: (dice) => ({ id: dice.maybe(20, String(200 + dice.below(4))) }),
        editable: (dice) => ({
          prefixes: dice.pick(
            ["10.0.0.0/23"],
            ["10.0.0.0/23", "fd00::/64"],
            ["10.0.0.0/29"],
            ["10.1.0.0/24"],
          ),
          peerings:
            dice.maybe(50, [
              { name: "peer", networkRef: { namespace: dice.pick(...TENANTS), name: named(dice, "net", 2) } },
            ]) ?? null,
        }),
      },
    ],
    [
      NetworkInterface,
      {
        stem: "nic",
        count: 10,
        weight: 14,
        labels: app,
        fixed: (dice) => ({
          ...inNetwork(dice),
          ips: dice.maybe(20, [`10.0.${dice.below(2)}.${1 + dice.below(4)}`]),
        }),
        editable: (dice) => ({
          nodeRef: { name: named(dice, "node", 3) },
          prefixes: dice.maybe(15, [dice.pick("10.0.0.8/29", "10.0.1.0/25", "10.0.1.0/24")]) ?? null,
          publicIPs: dice.maybe(20, [request(dice, "a")]) ?? null,
        }),
      },
    ],
    [
      NATGateway,
      {
        stem: "gateway",
        count: 2,
        weight: 3,
        fixed: (dice) => ({ ...inNetwork(dice), portsPerNetworkInterface: dice.pick(512, 16_128, 32_256) }),
        editable: (dice) => ({
          ips: requests(dice),
          drainSeconds: dice.below(2),
          priority: dice.maybe(30, dice.below(2)) ?? null,
          networkInterfaceSelector: dice.maybe(30, selector(dice)) ?? null,
        }),
      },
    ],
    [
      NATGatewayAutoscaler,
      {
        stem: "scaler",
        count: 2,
        weight: 2,
        fixed: (dice) => ({ natGatewayRef: { name: named(dice, "gateway", 2) } }),
        editable: (dice) => ({ minPublicIPs: 1 + dice.below(2), maxPublicIPs: 4, scaleDownDelaySeconds: 0 }),
      },
    ],
    [
      LoadBalancer,
      {
        stem: "balancer",
        count: 2,
        weight: 2,
        fixed: (dice) => ({ ...inNetwork(dice), type: "Public", ports: [{ port: 80 }] }),
        editable: (dice) => ({
          ips: requests(dice),
          networkInterfaceSelector: selector(dice),
          replicas: dice.pick(null, 1, 2),
        }),
      },
    ],
    [
      NetworkPolicy,
      {
        stem: "policy",
        count: 2,
        weight: 2,
        fixed: inNetwork,
        editable: (dice) => ({
          networkInterfaceSelector: selector(dice),
          ingress: [{ from: [{ objectSelector: { kind: "NetworkInterface", ...selector(dice) } }] }],
        }),
      },
    ],
    [
      Node,
      {
        stem: "node",
        count: 3,
        weight: 2,
        labels: (dice) => ({ [ZONE_LABEL]: dice.pick("a", "b") }),
        editable: (dice) => ({
          address: `192.0.2.${1 + dice.below(200)}`,
          unschedulable: dice.percent(10),
          drain: dice.percent(15),
        }),
      },
    ],
    [
      Instance,
      {
        stem: "instance",
        count: 2,
        weight: 1,
        fixed: inNetwork,
        editable: (dice) => ({ loadBalancerPorts: [{ port: 1 + dice.below(9) }] }),
      },
    ],
    [
      DaemonSet,
      {
        stem: "daemons",
        count: 1,
        weight: 1,
        fixed: () => ({ selector: { matchLabels: { app: "daemon" } } }),
        editable: (dice) => ({
          template: {
            metadata: { labels: { app: "daemon" } },
            spec: { networkRef: { name: "net-0" }, loadBalancerPorts: [{ port: 1 + dice.below(9) }] },
          },
        }),
      },
    ],
  ].map(([kind, recipe]) => [kind, { kind, ...recipe }]),
);

export const INTERNAL_BALANCER = {
  kind: LoadBalancer,
  stem: "internal",
  count: 2,
  weight: 1,
  fixed: (dice) => ({ ...inNetwork(dice), type: "Internal", ports: [{ port: 80 }] }),
  editable: (dice) => ({
    ips: [{ name: dice.pick("a", "a", "b") }],
    networkInterfaceSelector: selector(dice),
  }),
};

export const weighted = (recipes) => recipes.flatMap((recipe) => Array(recipe.weight).fill(recipe));
const WEIGHTED = weighted([...RECIPES.values(), INTERNAL_BALANCER]);
const BY_HAND = [IPAddress, NetworkID, AddressBlock, NATTable, LoadBalancerRouting];

function draft(dice, { kind, stem, count, fixed, editable, labels }, name = named(dice, stem, count)) {
  const namespace = kind.namespaced ? dice.pick("red", "red", "red", "blue") : undefined;
  return {
    kind,
    metadata: { namespace, name, labels: labels?.(dice) },
    fixed: fixed?.(dice),
    editable: editable(dice),
  };
}

/** Interfaces that one balancer and one policy select, enough for more than one shard. */
function crowdOf(size) {
  const inNet = { networkRef: { name: "net-0" } };
  const web = { matchLabels: { app: "web" } };
  const members = numbered("crowd", size).map((name) => make(NetworkInterface, name, inNet));
  return [
    make(LoadBalancer, "crowd", {
      ...inNet,
      type: "Public",
      ports: [{ port: 80 }],
      networkInterfaceSelector: web,
    }),
    make(NetworkPolicy, "crowd", {
      ...inNet,
      networkInterfaceSelector: web,
      ingress: [{ from: [{ objectSelector: { kind: "NetworkInterface", ...web } }] }],
    }),
    ...members,
  ];
}

/** Applies a random object of that name, with these fields. */
export function applying(dice, recipe, namespace, name, editable, fixed) {
  const step = draft(dice, recipe, name);
  return {
    action: "apply",
    ...step,
    metadata: { ...step.metadata, namespace },
    fixed: { ...step.fixed, ...fixed },
    editable: { ...step.editable, ...editable },
  };
}

export function randomStep(dice, recipes = WEIGHTED) {
  if (dice.percent(4)) return { action: "deleteAny", kind: dice.pick(...BY_HAND), position: dice.below(100) };
  return {
    action: dice.pick("apply", "apply", "apply", "apply", "apply", "delete", "replace"),
    ...draft(dice, dice.pick(...recipes)),
  };
}

/** Enough to be of use, a crowd if asked for, and then that many random steps. */
export function workload(dice, length, crowd) {
  const first = (kind, ...rest) => applying(dice, RECIPES.get(kind), ...rest);
  return [
    first(IPPool, undefined, "pool-0", { prefixes: ["203.0.113.0/27"] }),
    first(Node, undefined, "node-0", { drain: false }),
    ...TENANTS.map((tenant) => first(Network, tenant, "net-0", { prefixes: ["10.0.0.0/23"] })),
    first(NATGateway, "red", "gateway-0", { ips: [{ name: "a" }] }),
    ...(crowd > 0 ? crowdOf(crowd) : []),
    ...Array.from({ length }, () => randomStep(dice)),
  ];
}
