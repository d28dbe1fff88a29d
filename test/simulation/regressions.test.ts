// Stories that once broke a promise.

import { expect, test } from "vitest";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { IPPool } from "../../src/api/ip-pool.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../src/api/nat-gateway-autoscaler.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { PrivateEndpoint } from "../../src/api/private-endpoint.ts";
import { isLive } from "../faults/history.ts";
import { inProd, make, unmake } from "../faults/story.ts";
import { ZONES } from "../support/aws/cloud.ts";
import { awsOpening } from "./aws/workload.ts";
import { storyWith } from "./story.ts";
import { simulate } from "./trial.ts";

const prod = make(Network, "prod", { prefixes: ["10.0.0.0/24"] });
const endpoint = make(PrivateEndpoint, "db", { ...inProd, serviceRef: { namespace: "blue", name: "db" } });
const gateway = (request) => make(NATGateway, "egress", { ...inProd, ips: [request], drainSeconds: 0 });
const lag = (...kinds) => ({
  action: "lag",
  operator: 1,
  resources: kinds.map(({ plural }) => plural),
  ms: 1000,
});
const waiting = (thenMs, step) => ({ ...step, thenMs });

async function play(steps, operators) {
  const { problems, changes } = await simulate(storyWith(steps, { operators }));
  expect(problems).toEqual([]);
  return changes;
}

test.for([
  ["a Network leaves its endpoint's address alone", [lag(Network), prod, endpoint]],
  [
    "a new endpoint does not give its interface to the old one",
    [
      prod,
      endpoint,
      lag(PrivateEndpoint),
      { ...lag(NetworkInterface), ms: 500 },
      { ...endpoint, action: "replace" },
    ],
  ],
  [
    "a new gateway does not give its extra address to the old one",
    [
      make(IPPool, "public", { prefixes: ["203.0.113.0/28"] }),
      prod,
      gateway({ name: "a" }),
      waiting(
        1000,
        make(NATGatewayAutoscaler, "egress", { natGatewayRef: { name: "egress" }, minPublicIPs: 2 }),
      ),
      { ...lag(NATGateway), ms: 8000 },
      waiting(3000, unmake(NATGateway, "egress")),
      gateway({ name: "a" }),
    ],
  ],
  [
    "an interface does not let its Network go",
    [prod, lag(NetworkInterface), make(NetworkInterface, "a", inProd), unmake(Network, "prod")],
  ],
])("an operator that has yet to see %s", ([, steps]) => play(steps, 2));

test("an operator that has yet to see a retained address's user does not let its IP go", async () => {
  const changes = await play(
    [
      make(IPPool, "public", { prefixes: ["203.0.113.0/28"] }),
      prod,
      make(IP, "kept", { reclaimPolicy: "Retain" }),
      lag(IPAddress, NATGateway),
      gateway({ name: "a", ipRef: { name: "kept" } }),
      unmake(IP, "kept"),
    ],
    2,
  );
  const goneAt = (kind) => changes.findIndex((change) => change.kind === kind && !change.object);
  const freedAt = changes.findLastIndex(({ kind, object }) => kind === IPAddress && object?.spec.usedBy);
  expect(freedAt).toBeGreaterThan(0);
  expect(goneAt(IP)).toBeGreaterThan(freedAt);
});

test("an operator that has yet to see a gateway go gives out no ports of its address", async () => {
  const changes = await play(
    [
      make(IPPool, "public", { prefixes: ["203.0.113.0/28"] }),
      prod,
      waiting(1000, gateway({ name: "a" })),
      { ...lag(IP, IPAddress, NATGateway), ms: 4000 },
      waiting(1000, unmake(NATGateway, "egress")),
      waiting(1000, make(NetworkInterface, "a", inProd)),
    ],
    2,
  );
  expect(changes.filter(({ kind }) => kind === NATTable)).toEqual([]);
});

test("on AWS, a gateway gets back a request that it has just dropped", () =>
  play(
    [
      ...awsOpening([ZONES[0]]),
      make(Network, "prod", { className: "aws", prefixes: ["10.0.0.0/20"] }),
      make(NetworkInterface, "a", inProd),
      waiting(5000, gateway({ name: "a" })),
      gateway({ name: "b" }),
      // That IP cannot go until AWS has deleted the NAT gateway that has its address.
      waiting(0, { action: "await", holds: (state) => !state.get(IP).every(isLive) }),
      gateway({ name: "a" }),
    ],
    1,
  ));

test("a claim that is deleted during its transfer goes, though its IP has a namesake", () =>
  play([
    make(IPPool, "public", { prefixes: ["203.0.113.0/28"] }),
    waiting(1000, make(IP, "moving", {})),
    { action: "transfer", position: 0, to: { namespace: "missing", name: "moved" }, deletesHolder: true },
    make(IP, "moving", {}),
    { action: "deleteAny", kind: IPAddress, position: 0 },
  ]));

test.for([0, 10, 20, 30])(
  "on AWS, an IP that turns to Retain %i ms into its deletion does not retain a released address",
  (delayMs) => {
    const ip = (reclaimPolicy) => make(IP, "late", { className: "aws", reclaimPolicy });
    return play(
      [
        ...awsOpening([ZONES[0]]),
        waiting(2000, ip("Delete")),
        waiting(delayMs, unmake(IP, "late")),
        ip("Retain"),
      ],
      1,
    );
  },
);
