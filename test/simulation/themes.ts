// What a seed may add to the fault harness's workload. `opening` sets the scene, and `move` gives the next steps.

import { Namespace } from "../../src/api/builtin.ts";
import { EndpointService } from "../../src/api/endpoint-service.ts";
import { IP } from "../../src/api/ip.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { PrivateEndpoint } from "../../src/api/private-endpoint.ts";
import { TenantLimit } from "../../src/api/tenant-limit.ts";
import {
  applying,
  INTERNAL_BALANCER,
  inNetwork,
  named,
  RECIPES,
  randomStep,
  TENANTS,
} from "../faults/workload.ts";

const NET_0 = { networkRef: { name: "net-0" } };

const LIMIT = {
  kind: TenantLimit,
  stem: "limit",
  count: 2,
  editable: (dice) => ({
    namespaceSelector:
      dice.maybe(50, { matchLabels: { "kubernetes.io/metadata.name": dice.pick(...TENANTS) } }) ?? null,
    publicAddresses: dice.pick(null, 0, 2, 4),
    networks: dice.pick(null, 1, 2),
    connections: dice.pick(null, 1000),
  }),
};

const GROWING_GATEWAY = {
  ...RECIPES.get(NATGateway),
  fixed(dice) {
    const size = dice.pick(2016, 8064);
    return { ...NET_0, portsPerNetworkInterface: size, maxPortsPerNetworkInterface: 4 * size };
  },
};

const demand = (dice) => ({
  action: "demand",
  position: dice.below(100),
  wanted: 1 + dice.below(4),
  thenMs: dice.pick(10, 300),
});

const SERVICE = {
  kind: EndpointService,
  stem: "service",
  count: 1,
  fixed: () => ({ loadBalancerRef: { name: "internal-0" } }),
  editable: (dice) => ({
    consumers: TENANTS.filter(() => dice.percent(80)).map((namespace) => ({ namespace })),
  }),
};

const ENDPOINT = {
  kind: PrivateEndpoint,
  stem: "endpoint",
  count: 3,
  fixed: (dice) => ({
    ...inNetwork(dice),
    serviceRef: { namespace: dice.pick(...TENANTS), name: "service-0" },
    ip: dice.maybe(20, `10.0.0.${1 + dice.below(4)}`),
  }),
  editable: () => ({}),
};

/** A tenant leaves, and another gets its namespace's name. Kubernetes waits five seconds before it empties one. */
export function turnover(dice, comeBack) {
  const metadata = { name: dice.pick(...TENANTS) };
  return [
    { action: "delete", kind: Namespace, metadata, thenMs: 4900 },
    { action: "apply", kind: Namespace, metadata, thenMs: dice.pick(120, 300, 1500) },
    { action: "apply", kind: Namespace, metadata },
    comeBack(metadata.name),
  ];
}

export const THEMES = [
  { name: "limits", move: (dice) => randomStep(dice, [LIMIT, RECIPES.get(IP), RECIPES.get(Network)]) },
  {
    name: "transfers",
    move(dice) {
      const to = { namespace: dice.pick(...TENANTS), name: named(dice, "ip", 3) };
      const transfer = { action: "transfer", position: dice.below(100), to, deletesHolder: dice.percent(70) };
      return dice.pick(
        transfer,
        [transfer, applying(dice, RECIPES.get(IP), to.namespace, to.name)],
        randomStep(dice, [RECIPES.get(IP)]),
      );
    },
  },
  {
    name: "namespaces",
    move: (dice) =>
      dice.percent(15)
        ? turnover(dice, (tenant) =>
            applying(dice, RECIPES.get(Network), tenant, "net-0", { prefixes: ["10.0.0.0/23"] }),
          )
        : randomStep(dice),
  },
  {
    name: "growing port blocks",
    // Other steps soon take an interface's block, so each move makes sure of one first.
    move: (dice) =>
      [
        applying(dice, GROWING_GATEWAY, "red", "growing", {
          ips: [{ name: "a" }],
          priority: 0,
          networkInterfaceSelector: null,
        }),
        {
          ...applying(dice, RECIPES.get(NetworkInterface), "red", named(dice, "nic", 2), {}, NET_0),
          thenMs: 300,
        },
        demand(dice),
        demand(dice),
      ].slice(dice.pick(0, 3, 3)),
  },
  {
    name: "private endpoints",
    opening: (dice) =>
      TENANTS.flatMap((tenant) => [
        applying(dice, INTERNAL_BALANCER, tenant, "internal-0", {}, NET_0),
        applying(dice, SERVICE, tenant, "service-0"),
      ]),
    move: (dice) => randomStep(dice, [ENDPOINT, ENDPOINT, ENDPOINT, SERVICE]),
  },
];
