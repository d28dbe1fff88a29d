import { expect, test } from "vitest";
import { staleFlowFilters } from "../../src/agent/conntrack.ts";
import { desiredState } from "../../src/agent/desired/router.ts";
import { nftScript, parseListing } from "../../src/agent/nft/diff.ts";
import { routerTable } from "../../src/agent/nft/router.ts";
import { annotated } from "../support/workloads.ts";

const sites = new Map(
  [1, 2].map((index) => [
    `node-${index}`,
    { name: `node-${index}`, index, address: `192.0.2.${index}`, health: "ready" },
  ]),
);

function podAt(name, node, ip, podIP) {
  const nodeRef = { name: `node-${node}` };
  return {
    kind: "NetworkInterface",
    metadata: { name, namespace: "test", annotations: annotated({ pod: name, "pod-uid": name }) },
    spec: { nodeRef },
    status: { ips: [ip], attachment: { node: nodeRef.name, podUID: name, podIPs: [podIP] } },
  };
}
const hostAt = (name, ip) => ({ ...podAt(name, 2, ip), metadata: { name }, status: { ips: [ip] } });
const [near, far] = [podAt("near", 1, "10.0.0.1", "10.244.1.2"), podAt("far", 2, "10.0.0.2", "10.244.2.2")];

function serviceOf(endpoints, more) {
  const served = { protocol: "UDP", port: 53 };
  return {
    metadata: { name: "web-0", namespace: "test", creationTimestamp: "" },
    spec: {
      serviceRef: { name: "web" },
      service: { ips: ["10.96.0.5"], ports: [served], ...more },
      endpoints: endpoints.map((one) => ({ ...one, ports: [{ ...served, targetPort: 5353 }] })),
    },
  };
}

function routerOf({ interfaces = [near, far], services = [], peer }) {
  const shared = (id, name, other, prefixes) => ({
    id: { metadata: { name: id }, spec: { claimRef: { name }, peers: peer && [{ name: other, prefixes }] } },
    ...Object.fromEntries(
      ["interfaces", "balancers", "routings", "services", "reports"].map((kind) => [kind, []]),
    ),
  });
  const objects = {
    ...shared("1", "prod", "hub", ["10.64.0.0/10", "10.244.0.0/16"]),
    ...Object.fromEntries(["claims", "tables", "instances", "policies", "shards"].map((kind) => [kind, []])),
    network: { metadata: {}, spec: {} },
    interfaces,
    services,
    peers: peer ? [{ ...shared("2", "hub", "prod", ["10.0.0.0/16"]), interfaces: peer }] : [],
  };
  const sandboxOf = (key) =>
    key === "test/near"
      ? { podUid: "near", netns: "near", cluster: { routesPodIPs: true, addresses: [{ ip: "10.244.1.2" }] } }
      : undefined;
  const closed = { always: [], unlessReply: [] };
  return desiredState(objects, {
    self: sites.get("node-1"),
    sites,
    closed,
    clusterPrefixes: [],
    settings: {},
    sandboxOf,
  }).router;
}

const [ready, draining] = [(podUID) => ({ podUID }), (podUID) => ({ podUID, draining: true })];

test.for([
  ["ready endpoints", [ready("near"), ready("far")], {}, ["10.0.0.1", "10.0.0.2"], false],
  ["a terminating one beside a ready one", [draining("near"), ready("far")], {}, ["10.0.0.2"], false],
  ["only a terminating one", [draining("far")], {}, ["10.0.0.2"], false],
  [
    "a terminating one here, under the policy Local",
    [draining("near"), ready("far")],
    { local: true },
    ["10.0.0.1"],
    false,
  ],
  ["none here, under the policy Local", [ready("far")], { local: true }, [], false],
  ["a Pod outside the Network", [ready("stranger")], {}, [], true],
  [
    "a podIP, an outside address and the wrong family",
    ["10.244.2.2", "192.0.2.9", "fd00::1"].map((ip) => ({ ip })),
    {},
    ["10.0.0.2", "192.0.2.9"],
    false,
  ],
])("a ClusterIP with %s", ([, endpoints, more, ips, isRefused]) => {
  const [port] = routerOf({ services: [serviceOf(endpoints, more)] }).services;
  expect([port.backends.map(({ ip }) => ip), port.isRefused]).toEqual([ips, isRefused]);
});

test("an address that an interface holds stays its own, though the cluster has it too", () => {
  const interfaces = [near, far, hostAt("a", "10.244.2.2"), hostAt("b", "10.96.0.5")];
  const { podAddresses, services } = routerOf({ interfaces, services: [serviceOf([ready("near")])] });
  expect([podAddresses, services]).toEqual([[{ ip: "10.0.0.1", podIP: "10.244.1.2" }], []]);
});

test("a peer cannot take a podIP or a ClusterIP by holding it", () => {
  const peer = ["10.244.2.2", "10.96.0.5", "10.96.0.6"].map((ip) => hostAt(ip, ip));
  const { routes, services } = routerOf({ peer, services: [serviceOf([ready("far")])] });
  expect(routes.map(({ to, hop }) => `${to} ${hop.networkId}`)).toEqual([
    "10.0.0.2 1",
    "10.244.2.2 1",
    "10.96.0.6 2",
  ]);
  expect(services).toHaveLength(1);
});

test("a podIP that a stale interface still shows goes to the Pod that has it now", () => {
  const { podAddresses } = routerOf({ interfaces: [podAt("earlier", 2, "10.0.0.9", "10.244.1.2"), near] });
  expect(podAddresses).toEqual([{ ip: "10.0.0.1", podIP: "10.244.1.2" }]);
});

test("a ClusterIP's rules", () => {
  const tableOf = (...endpoints) => routerTable(routerOf({ services: [serviceOf(endpoints)] }));
  const isOurs = (line) =>
    /endpoint|services4|one_of|refused4|pod_ips4|cluster_ips4/.test(line) && !/ip6|ipv6/.test(line);
  const lines = [
    ...nftScript(parseListing(""), tableOf(ready("near"))).filter(isOurs),
    "# another endpoint in its place",
    ...nftScript(tableOf(ready("near")), tableOf(ready("far"))),
  ];
  return expect(`${lines.join("\n")}\n`).toMatchFileSnapshot("golden/services.nft");
});

test.for([
  ["an endpoint that is listed", { replySource: "10.244.2.2" }, false],
  ["an endpoint that has left", { replySource: "10.244.2.3" }, true],
  ["a target port that has changed", { replySource: "10.244.2.2", targetPort: 53 }, true],
  ["a port that the Service no longer has", { replySource: "10.244.2.2", protocol: "tcp" }, true],
  [
    "a caller that is shown by its address in the Network",
    { replySource: "10.0.0.2", replyDestination: "10.0.0.1" },
    false,
  ],
])("a flow through a ClusterIP to %s", ([, changes, isEnded]) => {
  const flow = {
    protocol: "udp",
    source: "10.244.1.2",
    destination: "10.96.0.5",
    port: 53,
    targetPort: 5353,
    replyDestination: "10.244.1.2",
    mark: 0,
  };
  const state = routerOf({ services: [serviceOf([ready("far")])] });
  expect(staleFlowFilters([{ ...flow, ...changes }], state)).toHaveLength(isEnded ? 1 : 0);
});
