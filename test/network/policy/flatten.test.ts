import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { selects } from "../../../src/api/schema/selector.ts";
import { policyToEnforce } from "../../../src/network/policy/assemble.ts";
import { evaluate, mayReach } from "../../../src/network/policy/evaluate.ts";
import { flatten } from "../../../src/network/policy/flatten.ts";
import { parseAddress } from "../../../src/util/ip/address.ts";
import { has } from "../../../src/util/ip/intervals.ts";
import { AgentModel, filterAllows, overlayNetwork, placedNic } from "../../support/agent.ts";
import { inProd, numbered } from "../../support/objects.ts";
import { policySpecs, shardsFor } from "../../support/policies.ts";
import { check, stored } from "../../support/property.ts";

const endpoint = (kind, name, app, ...addresses) => ({ kind, name, labels: { app }, addresses });
const ENDPOINTS = [
  endpoint("NetworkInterface", "web", "web", "10.0.0.1", "fd00::1"),
  endpoint("NetworkInterface", "db", "db", "10.0.1.1", "10.0.8.0/28"),
  endpoint("LoadBalancer", "front", "web", "10.0.0.9"),
];
const ADDRESSES = [
  "10.0.0.1",
  "10.0.0.9",
  "10.0.1.1",
  "10.0.8.3",
  "192.0.2.1",
  "fd00::1",
  "fd00::2",
  "fd01::1",
];
const SERVICES = [
  ...[79, 80, 85, 90, 91].map((port) => ["TCP", port]),
  ["UDP", 53],
  ["UDP", 80],
  ["SCTP", 80],
  ["ICMP"],
  ["Other"],
];
const specs = policySpecs({
  apps: ["web", "db", "none"],
  kinds: ["NetworkInterface", "LoadBalancer"],
  blocks: [
    { cidr: "10.0.0.0/16", except: ["10.0.1.0/24"] },
    { cidr: "0.0.0.0/0" },
    { cidr: "10.0.8.0/30" },
    { cidr: "10.0.0.0/8", except: ["10.244.0.0/24"], podIPs: true },
    { cidr: "10.244.0.0/16", podIPs: true },
    { cidr: "FD00::/64", except: ["fd00::1/128"] },
  ],
  ports: [
    { port: 80 },
    { port: 80, endPort: 90 },
    { port: 85 },
    { protocol: "UDP" },
    { protocol: "UDP", port: 53 },
    { protocol: "SCTP", port: 80 },
    { protocol: "ICMP" },
  ],
});

const policyOf = (name, spec) =>
  stored(NetworkPolicy, name, { ...inProd, networkInterfaceSelector: {}, ...spec }, { generation: 1 });
const shardsOf = (policy, endpoints = ENDPOINTS) => shardsFor(policy, endpoints);
const matching = (allowances, { address, protocol, port = 0 }) =>
  allowances.filter(
    ({ addresses, ports }) =>
      has(addresses, parseAddress(address)) &&
      ports.some((range) => range.protocol === protocol && range.port <= port && port <= range.endPort),
  ).length;

test("compiled and flattened, policies allow what the evaluator allows, and no two sets overlap", () => {
  const connections = ADDRESSES.flatMap((address) =>
    SERVICES.flatMap(([protocol, port]) =>
      [undefined, "front"].map((through) => ({ address, protocol, port, through })),
    ),
  );
  const [target] = ENDPOINTS;
  check(
    fc.property(fc.array(specs, { maxLength: 4 }), (list) => {
      const policies = list.map((spec, at) => policyOf(`p${(at * 3) % 4}`, spec));
      const compiled = policies
        .filter(({ spec }) => selects(spec.networkInterfaceSelector, target.labels))
        .map((policy) => policyToEnforce(policy, shardsOf(policy)));
      for (const direction of ["Ingress", "Egress"]) {
        const { allowed, through } = flatten(compiled, direction);
        const wrong = connections.filter(
          (connection) =>
            matching(through.get(connection.through) ?? allowed, connection) !==
            Number(evaluate({ policies, endpoints: ENDPOINTS }, target, direction, connection).allowed),
        );
        expect(wrong, direction).toEqual([]);
      }
    }),
  );
});

test("an agent's filters allow what the evaluator allows, to a Pod by either of its addresses", () => {
  const pod = { ...endpoint("NetworkInterface", "pod", "db", "10.0.1.2"), podIPs: ["10.244.0.2"] };
  const endpoints = [...ENDPOINTS, pod];
  const objects = [
    ...overlayNetwork("prod", 1),
    placedNic("web", 1, ENDPOINTS[0].addresses, { labels: { app: "web" } }),
    placedNic("db", 2, ["10.0.1.1"], { labels: { app: "db" }, prefixes: ["10.0.8.0/28"] }),
    placedNic("pod", 2, pod.addresses, { labels: pod.labels, podIPs: pod.podIPs }),
    stored(
      LoadBalancer,
      "front",
      { ...inProd, type: "Internal", ports: [{ port: 80 }], networkInterfaceSelector: {} },
      { labels: { app: "web" }, status: { ips: [{ ip: "10.0.0.9" }] } },
    ),
  ];
  const connections = [...ADDRESSES, ...pod.addresses, ...pod.podIPs].flatMap((address) =>
    SERVICES.flatMap(([protocol, port]) =>
      [undefined, "front"].map((through) => ({ address, protocol, port, through })),
    ),
  );
  const model = new AgentModel();
  check(
    fc.property(fc.array(specs, { maxLength: 4 }), (list) => {
      const policies = list.map((spec, at) => policyOf(`p${(at * 3) % 4}`, spec));
      const { router } = model.set([...objects, ...policies]).desired;
      for (const direction of ["Ingress", "Egress"]) {
        const wrong = connections.filter(
          (one) =>
            filterAllows(router, "web", direction, { ...one, through: one.through && "10.0.0.9" }) !==
            evaluate({ policies, endpoints }, ENDPOINTS[0], direction, one).allowed,
        );
        expect(wrong, direction).toEqual([]);
      }
    }),
  );
});

const fromWeb = { from: [{ objectSelector: { kind: "NetworkInterface", matchLabels: { app: "web" } } }] };
const deny = { ...fromWeb, action: "Deny" };
test.for([
  ["no policy leaves it open", [], { allowed: true, why: "open" }],
  ["a policy without rules isolates", [{}], { allowed: false, policies: ["p0"] }],
  ["an empty rule matches everything", [{ ingress: [{}] }], { allowed: true, policy: "p0", rule: 0 }],
  [
    "a selector that matches nothing admits nothing",
    [{ ingress: [{ from: [{ objectSelector: { kind: "NetworkInterface", matchLabels: { a: "b" } } }] }] }],
    { allowed: false },
  ],
  [
    "except denies nothing",
    [{ ingress: [{ from: [{ ipBlock: { cidr: "10.0.0.0/8", except: ["10.0.0.0/24"] } }] }, fromWeb] }],
    { allowed: true, rule: 1 },
  ],
  ["the first rule wins", [{ ingress: [deny, fromWeb] }], { allowed: false, rule: 0 }],
  [
    "unset priority goes last",
    [{ ingress: [deny] }, { priority: 9, ingress: [fromWeb] }],
    { allowed: true, policy: "p1" },
  ],
  [
    "Deny rules alone isolate nothing",
    [{ ingress: [{ ...deny, ports: [{ port: 22 }] }] }],
    { allowed: true, why: "open" },
  ],
])("%s", ([, list, ingress]) => {
  const scope = { policies: list.map((spec, at) => policyOf(`p${at}`, spec)), endpoints: ENDPOINTS };
  expect(
    mayReach(scope, { source: "10.0.0.1", destination: "10.0.1.1", protocol: "TCP", port: 80 }),
  ).toMatchObject({ allowed: ingress.allowed, ingress });
});

test("a generation counts only when whole; until then its stand-in is closed", () => {
  const many = numbered("web", 250).map((name, at) =>
    endpoint("NetworkInterface", name, "web", `10.1.0.${at}`),
  );
  const policy = policyOf("p", { ingress: [fromWeb] });
  const shards = shardsOf(policy, many);
  const whole = policyToEnforce(policy, shards);
  expect(whole.peers).toHaveLength(250);

  const allowAll = policyOf("a", { priority: -5, ingress: [{}] });
  const closed = policyToEnforce(policy, shards.toSpliced(1, 1));
  expect(flatten([policyToEnforce(allowAll, shardsOf(allowAll)), closed], "Ingress").allowed).toEqual([]);
});

test("the largest policy, with the largest peers, keeps every shard under 256 KiB", () => {
  const long = (at) => `fd00:1111:2222:3333:4444:5555:${(0x1000 + at).toString(16)}`;
  const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
  const blocks = range(63, (at) => ({
    ipBlock: { cidr: `${long(at)}:0/112`, except: range(16, (part) => `${long(at)}:${1000 + part}/128`) },
  }));
  const peers = [...blocks, ...fromWeb.from];
  const ports = range(64, (at) => ({ protocol: "SCTP", port: 10_000 + at, endPort: 60_000 }));
  const spec = {
    ...inProd,
    ingress: range(64, () => ({ action: "Allow", from: peers, ports })),
    egress: range(64, () => ({ action: "Allow", to: peers, ports })),
  };
  const endpoints = range(300, (at) =>
    endpoint(
      "NetworkInterface",
      `${at}`.padEnd(63, "n"),
      "web",
      ...range(34, (part) => `${long(at)}:${1000 + part}/128`),
    ),
  );
  const sizes = shardsOf({ ...policyOf("p", {}), spec }, endpoints).map(
    (shard) => JSON.stringify(shard).length,
  );
  expect(Math.max(...sizes)).toBeLessThan(250 * 1024);
});
