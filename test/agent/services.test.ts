import { expect, test } from "vitest";
import { staleFlows } from "../../src/agent/conntrack.ts";
import { routerTable } from "../../src/agent/nft/router.ts";
import { Ruleset } from "../../src/agent/nft/ruleset.ts";
import { ServiceRouting } from "../../src/api/service-routing.ts";
import { AgentModel, overlayNetwork, placedNic } from "../support/agent.ts";
import { stored } from "../support/property.ts";

const podAt = (name, node, ip, podIP) => placedNic(name, node, [ip], { podIPs: [podIP] });
const hostAt = (name, ip, network) => placedNic(name, 2, [ip], { network });
const [near, far] = [podAt("near", 1, "10.0.0.1", "10.244.1.2"), podAt("far", 2, "10.0.0.2", "10.244.2.2")];

function serviceOf(endpoints, more, name = "web", metadata = {}) {
  const served = { protocol: "UDP", port: 53 };
  const spec = {
    serviceRef: { name },
    network: "test/prod",
    shard: 0,
    service: { ips: ["10.96.0.5"], ports: [served], ...more },
    endpoints: endpoints.map((one) => ({ ...one, ports: [{ ...served, targetPort: 5353 }] })),
  };
  return stored(ServiceRouting, `${name}-0`, spec, metadata);
}

function routerOf({ interfaces = [near, far], services = [], peer = [] }) {
  const networks = [
    ...overlayNetwork("prod", 1, { hub: ["10.64.0.0/10", "10.244.0.0/16"] }),
    ...(peer.length > 0 ? overlayNetwork("hub", 2, { prod: ["10.0.0.0/16"] }) : []),
  ];
  return new AgentModel([...networks, ...interfaces, ...services, ...peer]).desired.router;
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
  expect([podAddresses, services]).toMatchObject([[{ ip: "10.0.0.1", podIP: "10.244.1.2" }], []]);
});

test("a peer cannot take a podIP or a ClusterIP by holding it", () => {
  const peer = ["10.244.2.2", "10.96.0.5", "10.96.0.6"].map((ip) =>
    hostAt(ip.replaceAll(".", "-"), ip, "hub"),
  );
  const { destinations, services } = routerOf({ peer, services: [serviceOf([ready("far")])] });
  expect(destinations.flatMap(({ ranges, networkId }) => ranges.map((to) => `${to} ${networkId}`))).toEqual([
    "10.0.0.2 1",
    "10.244.2.2 1",
    "10.96.0.6 2",
  ]);
  expect(services).toHaveLength(1);
});

test("a podIP that a stale interface still shows goes to the Pod that has it now", () => {
  const { podAddresses } = routerOf({ interfaces: [podAt("earlier", 2, "10.0.0.9", "10.244.1.2"), near] });
  expect(podAddresses).toMatchObject([{ ip: "10.0.0.1", podIP: "10.244.1.2" }]);
});

test("a ClusterIP that a deleted Service's shard still shows goes to the Service that has it now", () => {
  const deleted = serviceOf([ready("near")], {}, "zombie", { creationTimestamp: "2029-01-01T00:00:00Z" });
  const { services } = routerOf({ services: [deleted, serviceOf([ready("far")])] });
  expect(services).toMatchObject([{ backends: [{ ip: "10.0.0.2" }] }]);
});

test("a ClusterIP's rules", () => {
  const tableOf = (...endpoints) => routerTable(routerOf({ services: [serviceOf(endpoints)] }));
  const isOurs = (line) =>
    /endpoint|services4|one_of|refused4|pod_ips4|cluster_ips4/.test(line) && !/ip6|ipv6/.test(line);
  const ruleset = new Ruleset();
  const lines = [
    ...ruleset.scriptFor(tableOf(ready("near"))).filter(isOurs),
    "# another endpoint in its place",
    ...ruleset.scriptFor(tableOf(ready("far"))),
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
  expect(staleFlows(state)({ ...flow, ...changes })).toBe(isEnded);
});

test.for([
  ["open, to an endpoint that has left", "10.244.2.3", true, false],
  ["unanswered, to an endpoint that has left", "10.244.2.3", false, true],
  ["unanswered, to an endpoint that is listed", "10.244.2.2", false, false],
])("a TCP connection through a ClusterIP that is %s", ([, replySource, isAnswered, isEnded]) => {
  const state = routerOf({ services: [serviceOf([ready("far")])] });
  const services = state.services.map((port) => ({ ...port, protocol: "TCP" }));
  const dialled = { protocol: "tcp", source: "10.244.1.2", destination: "10.96.0.5", port: 53, mark: 0 };
  const flow = { ...dialled, replySource, targetPort: 5353, replyDestination: "10.244.1.2", isAnswered };
  expect(staleFlows({ ...state, services })(flow)).toBe(isEnded);
});
