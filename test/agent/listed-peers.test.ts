import { expect, test } from "vitest";
import { forPresentPeers } from "../../src/agent/desired/listed-peers.ts";
import { LISTED_PEERS } from "../../src/api/annotations.ts";

const [RED, BLUE] = ["10.0.1.5/32", "10.0.2.5/32"];
const WRITTEN = "10.0.0.0/8";
const BOTH = "blue/prod=10.0.2.0/24,red/prod=10.0.1.0/24";
const RULES = [
  { peers: [RED, BLUE].map((cidr) => ({ ipBlock: { cidr } })) },
  { peers: [{ ipBlock: { cidr: WRITTEN, podIPs: true } }] },
];

test.for([
  ["the peers are those listed", BOTH, { red: "10.0.1.0/24", blue: "10.0.2.0/24" }, [[RED, BLUE], [WRITTEN]]],
  [
    "a peer has widened its prefix",
    BOTH,
    { red: "10.0.0.0/23", blue: "10.0.2.0/24" },
    [[RED, BLUE], [WRITTEN]],
  ],
  ["a listed peer has taken the other's range", BOTH, { blue: "10.0.0.0/16" }, [[BLUE], [WRITTEN]]],
  ["a new peer has both ranges", BOTH, { pink: "10.0.0.0/16" }, [[WRITTEN]]],
  ["the annotation is damaged", "red/prod=,=,x", { red: "10.0.1.0/24" }, [[BLUE], [WRITTEN]]],
  ["the policy is no translation", undefined, { pink: "10.0.0.0/16" }, [[RED, BLUE], [WRITTEN]]],
])("when %s", ([, listed, exposed, expected]) => {
  const peers = Object.entries(exposed).map(([name, prefix]) => ({ key: `${name}/prod`, theirs: [prefix] }));
  const rules = forPresentPeers({ metadata: { annotations: { [LISTED_PEERS]: listed } } }, RULES, peers);
  expect(rules.map((rule) => rule.peers.map(({ ipBlock }) => ipBlock.cidr))).toEqual(expected);
});
