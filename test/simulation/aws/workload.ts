// What tenants do on AWS. The names are those of the workload on Linux.

import { Namespace } from "../../../src/api/builtin.ts";
import { IP } from "../../../src/api/ip.ts";
import { IPPool } from "../../../src/api/ip-pool.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { Network } from "../../../src/api/network.ts";
import { NetworkClass } from "../../../src/api/network-class.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { applying, inNetwork, named, RECIPES, randomStep, TENANTS, weighted } from "../../faults/workload.ts";
import { REGION, ZONES } from "../../support/aws/cloud.ts";
import { turnover } from "../themes.ts";

const MOVES = 30;
const ON_AWS = { className: "aws" };

const request = (dice, name) => ({ name, ipRef: dice.maybe(30, { name: named(dice, "ip", 3) }) });

const NETWORK = {
  ...RECIPES.get(Network),
  count: 2,
  fixed: (dice) => ({ ...ON_AWS, prefixes: [`10.${dice.below(4)}.0.0/20`] }),
  editable: (dice) => ({ peerings: RECIPES.get(Network).editable(dice).peerings }),
};

const WEIGHTED = weighted([
  NETWORK,
  RECIPES.get(NetworkPolicy),
  { ...RECIPES.get(IP), fixed: () => ON_AWS },
  {
    ...RECIPES.get(NetworkInterface),
    count: 5,
    weight: 8,
    fixed: inNetwork,
    editable: (dice) => ({ publicIPs: dice.maybe(35, [request(dice, "a")]) ?? null }),
  },
  {
    ...RECIPES.get(NATGateway),
    fixed: inNetwork,
    editable: (dice) => ({
      ips: dice.pick(["a"], ["b"], ["a", "b"]).map((name) => request(dice, name)),
      drainSeconds: dice.below(2),
    }),
  },
]);

export function awsOpening(zones) {
  const apply = (kind, name, editable) => ({ action: "apply", kind, metadata: { name }, editable });
  return [
    // The provider names the cluster after it.
    apply(Namespace, "kube-system"),
    apply(NetworkClass, "aws", { provider: "AWS", region: REGION, zones, namespaceSelector: {} }),
    apply(IPPool, "elastic", ON_AWS),
  ];
}

export function awsWorkload(dice) {
  const network = (tenant) => {
    const networkRef = { namespace: TENANTS.find((other) => other !== tenant), name: "net-0" };
    return applying(dice, NETWORK, tenant, "net-0", {
      peerings: dice.maybe(70, [{ name: "peer", networkRef }]),
    });
  };
  return [
    ...awsOpening(ZONES.slice(dice.below(2))),
    ...TENANTS.map(network),
    ...Array.from({ length: MOVES }, () =>
      dice.percent(2) ? turnover(dice, network) : randomStep(dice, WEIGHTED),
    ).flat(),
  ];
}
