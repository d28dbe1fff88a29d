import { expect, test } from "vitest";
import { apiVersionOf, refKey } from "../../src/api/object.ts";
import { toText } from "../../src/inspect/output.ts";
import { Snapshot } from "../../src/inspect/snapshot.ts";
import {
  CHANGES,
  checkUpgrade,
  OPTIONAL_READS,
  REQUIRED_READS,
  upgradeLines,
} from "../../src/inspect/upgrade/check.ts";
import { interfaceNameOf } from "../../src/workloads/pod-plan.ts";
import { readPage } from "../docs/markdown.ts";

/** Only a kind that the command reads can be found. An object is in `shop` unless its key says otherwise. */
function o(title, spec = {}, { status = {}, ...metadata } = {}) {
  const [, group, name, key] = /^(Kubernetes )?(\w+) (.+)$/.exec(title);
  const named = [...REQUIRED_READS, ...OPTIONAL_READS].filter((one) => one.name === name);
  const kind = group ? named.find((one) => one.group !== "netloom.dev") : named[0];
  const [own, namespace = kind.namespaced ? "shop" : undefined] = key.split("/").toReversed();
  const identity = { namespace, name: own, uid: own, ...metadata };
  return [kind, { apiVersion: apiVersionOf(kind), kind: name, metadata: identity, spec, status }];
}

function snapshotOf(objects) {
  const snapshot = new Snapshot();
  for (const [kind, object] of objects) snapshot.put(kind, object);
  return snapshot;
}

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const ownedBy = (kind, name) => ({ ownerReferences: [{ kind, name, uid: name, controller: true }] });
const inProd = { networkRef: { name: "prod" } };
const ASKS = { "netloom.dev/network": "prod" };
const OPEN = { ...ASKS, "netloom.dev/cluster-access": "true" };
const PROXY = { "netloom.dev/proxy-of": "front" };
const allowed = o("Namespace allowed", {}, { labels: { "netloom.dev/cluster-access": "allowed" } });

const claim = (ip, namespace, more) => o(`IPAddress ${ip}`, { ip, claimRef: { namespace }, ...more });
const pool = (name, prefix, more) => o(`IPPool ${name}`, { prefixes: [prefix], ...more });
const template = (metadata) => ({ template: { metadata } });
const pod = (key, metadata, status) =>
  o(`Pod ${key}`, {}, { annotations: ASKS, status: { phase: "Running", ...status }, ...metadata });
const joined = (name, metadata, status) => [
  pod(name, metadata, status),
  o(
    `NetworkInterface ${interfaceNameOf({ metadata: { name } })}`,
    { ...inProd, nodeRef: { name: "n" } },
    { annotations: { "netloom.dev/pod-uid": name }, status: { attachment: { node: "n", podUID: name } } },
  ),
];
const service = (name, spec, metadata) =>
  o(`Service ${name}`, { loadBalancerClass: "netloom.dev/lb", ...spec }, metadata);
const policy = (name, matchLabels, more) =>
  o(`NetworkPolicy ${name}`, { ...inProd, networkInterfaceSelector: { matchLabels }, ...more });

const gateway = (name, gatewayClassName, listeners = [], more) =>
  o(`Gateway ${name}`, { gatewayClassName, listeners, ...more });
const GATEWAYS = [
  o("GatewayClass linux", { controllerName: "netloom.dev/gateway" }),
  o("GatewayClass lattice", { controllerName: "netloom.dev/lattice" }),
  o("GatewayClass other", { controllerName: "example.com/gateway" }),
  gateway("front", "linux"),
  gateway("mesh", "lattice"),
  gateway("foreign", "other"),
];
const route = (title, parent, rules, metadata) =>
  o(title, { parentRefs: [{ namespace: "shop", name: parent }], rules }, metadata);
const on = (title, kind, name, more) => o(title, { targetRef: { kind, name }, ...more });
const https = (port, hostname) => ({ protocol: "HTTPS", port, hostname });
const verdict = (controllerName, reason) => ({
  status: { parents: [{ controllerName, conditions: [{ reason, message: "Dropped Rule: 0" }] }] },
});
const headers = (...values) => values.map((value) => ({ matches: [{ headers: [{ name: "tier", value }] }] }));
const exported = (name, spec) => [
  o(`ServiceExport ${name}`),
  o(`Service ${name}`, spec),
  o(`LoadBalancer export-${name}`, {}, ownedBy("ServiceExport", name)),
];
const subnets = (...zones) => ({
  status: { subnets: zones.flatMap((zone) => [true, false].map((one) => ({ zone, public: one }))) },
});
const onVPC = (name) => ({ infrastructure: { parametersRef: { name } } });

/** For each change: objects on both sides of it, and those that it affects. */
const CASES = {
  guardrails: [[o("ClusterNetworkPolicy deny")], ["ClusterNetworkPolicy deny"]],
  "tenant-limits": [
    [
      ...["shop", "blog", "wiki"].map((name) => o(`Namespace ${name}`)),
      ...times(100, (at) => o(`Network n${at}`)),
      ...times(99, (at) => o(`Network wiki/n${at}`)),
      ...times(101, (at) => claim(`203.0.113.${at}`, "blog")),
    ],
    ["Namespace blog (has 101 public addresses)", "Namespace shop (has 100 Networks)"],
  ],
  "pool-share": [
    [
      pool("small", "203.0.113.0/29"),
      pool("capped", "203.0.113.8/29", { maxPerNamespace: 6 }),
      pool("large", "198.51.100.0/24"),
      pool("single", "203.0.113.99/32"),
      o("IPPool cloud", { className: "aws" }),
      ...times(3, (at) => claim(`203.0.113.${at + 1}`, "shop", { poolRef: { name: "small" } })),
      claim("203.0.113.5", "blog", { poolRef: { name: "small" } }),
    ],
    ["IPPool small (the limit for IPv4 is 3, shop has 3)"],
  ],
  "unknown-keys": [
    [
      o("Namespace shop", {}, { labels: { "netloom.dev/tier": "a", "netloom.dev/aws": "allowed" } }),
      service("web", {}, { labels: { "netloom.dev/pool": "a" }, annotations: { "netloom.dev/pool": "a" } }),
      o("Deployment good", template({ annotations: { ...ASKS, "example.com/x": "y" } })),
      o("Deployment misplaced", template({}), { annotations: ASKS }),
      o("CronJob nightly", {
        jobTemplate: { spec: template({ annotations: { "netloom.dev/netwrk": "a" } }) },
      }),
      o(
        "Job nightly-1",
        template({ annotations: { "netloom.dev/netwrk": "a" } }),
        ownedBy("CronJob", "nightly"),
      ),
      pod("bare", { labels: ASKS }),
      pod("owned", { labels: ASKS, ...ownedBy("ReplicaSet", "good-5d4f") }),
      pod("rolled", { labels: ASKS, ...ownedBy("ReplicaSet", "rollout-5d4f") }),
    ],
    [
      "CronJob shop/nightly (annotation netloom.dev/netwrk)",
      "Deployment shop/misplaced (annotation netloom.dev/network outside its template)",
      "Namespace shop (label netloom.dev/tier)",
      "Pod shop/bare (label netloom.dev/network)",
      "Pod shop/rolled (label netloom.dev/network)",
      "Service shop/web (label netloom.dev/pool)",
    ],
  ],
  "namespace-label": [[o("Namespace shop", {}, { labels: ASKS }), allowed], ["Namespace shop"]],
  "deleted-peer": [
    [
      o("Namespace blog"),
      o("Network prod", {
        peerings: [undefined, "blog", "gone"].map((namespace, at) => ({
          name: `p${at}`,
          networkRef: { namespace },
        })),
      }),
    ],
    ["Network shop/prod (p2 names gone)"],
  ],
  "deleted-holder": [
    [
      o("Namespace shop"),
      claim("203.0.113.1", "shop", { reclaimPolicy: "Retain" }),
      claim("203.0.113.2", "gone", { reclaimPolicy: "Retain" }),
      claim("203.0.113.3", "gone", { reclaimPolicy: "Delete" }),
    ],
    ["IPAddress 203.0.113.2 (retained for gone)"],
  ],
  "outside-agent": [
    [
      o("Node in", { hostAddresses: [] }),
      o("Kubernetes Node in"),
      o("Node out", { hostAddresses: [] }),
      o("Node by-hand"),
    ],
    ["Node out"],
  ],
  "stranded-addresses": [
    [
      o("Network prod", { prefixes: ["10.0.0.0/25"] }),
      o("AddressBlock block", {
        ...inProd,
        prefix: "10.0.0.0/24",
        holders: ["10.0.0.1", "10.0.0.200"].map((address) => ({ address })),
      }),
    ],
    ["Network shop/prod (10.0.0.200)"],
  ],
  "kubernetes-policies": [
    [
      pod("proxy", { labels: PROXY }),
      o("StatefulSet idle/db", template({ annotations: ASKS })),
      pod("plain/web", { annotations: {} }),
      pod("done/job", {}, { phase: "Succeeded" }),
      ...["shop", "idle", "plain", "done"].map((name) => o(`Kubernetes NetworkPolicy ${name}/deny`)),
    ],
    ["Kubernetes NetworkPolicy idle/deny", "Kubernetes NetworkPolicy shop/deny"],
  ],
  "cluster-access": [
    [
      allowed,
      o("Deployment open", template({ annotations: OPEN })),
      o("Deployment allowed/open", template({ annotations: OPEN })),
      o("Deployment closed", template({ annotations: ASKS })),
      o("Deployment proxies", template({ annotations: OPEN, labels: PROXY })),
      pod("custom", { annotations: OPEN, ...ownedBy("Rollout", "web") }),
    ],
    ["Deployment shop/open", "Pod shop/custom"],
  ],
  "not-joined": [
    [
      ...joined("in"),
      pod("out"),
      pod("pending", {}, { phase: "Pending" }),
      pod("plain", { annotations: {} }),
    ],
    ["Pod shop/out"],
  ],
  "source-ranges": [
    [
      service("listed", { loadBalancerSourceRanges: ["10.0.0.0/8"] }),
      service(
        "annotated",
        {},
        { annotations: { "service.beta.kubernetes.io/load-balancer-source-ranges": "10.0.0.0/8" } },
      ),
      service("foreign", { loadBalancerClass: undefined, loadBalancerSourceRanges: ["10.0.0.0/8"] }),
      service("open"),
    ],
    ["Service shop/annotated", "Service shop/listed"],
  ],
  "session-affinity": [
    [service("sticky", { sessionAffinity: "ClientIP" }), service("plain", { sessionAffinity: "None" })],
    ["Service shop/sticky"],
  ],
  "restart-pods": [
    [
      ...joined("old"),
      ...joined("new", {}, { initContainerStatuses: [{ name: "netloom-guard" }] }),
      ...joined("proxy", { labels: PROXY }),
      pod("out"),
    ],
    ["Pod shop/old"],
  ],
  "unsupported-rules": [
    [
      route("HTTPRoute dropped", "front", [], verdict("netloom.dev/gateway", "UnsupportedValue")),
      route("HTTPRoute fine", "front", [], verdict("netloom.dev/gateway", "Accepted")),
      route("HTTPRoute theirs", "foreign", [], verdict("example.com/gateway", "UnsupportedValue")),
    ],
    ["HTTPRoute shop/dropped (Dropped Rule: 0)"],
  ],
  "gateway-policies": [
    [
      ...GATEWAYS,
      route("HTTPRoute blog/api", "front"),
      on("AuthPolicy all", "Gateway", "front"),
      on("AuthPolicy default", "Gateway", "front", { overridable: true }),
      on("AuthPolicy blog/api", "HTTPRoute", "api"),
      on("RateLimitPolicy alone", "Gateway", "front"),
    ],
    ["AuthPolicy shop/all (replaced by blog/api)"],
  ],
  "rate-limits": [
    [
      ...GATEWAYS,
      route("HTTPRoute api", "front"),
      on("RateLimitPolicy whole", "Gateway", "front"),
      on("RateLimitPolicy api", "HTTPRoute", "api"),
      on("RateLimitPolicy idle", "HTTPRoute", "front"),
    ],
    ["RateLimitPolicy shop/api", "RateLimitPolicy shop/whole"],
  ],
  "proxy-policies": [
    [
      ...GATEWAYS,
      gateway("free", "linux"),
      on("RateLimitPolicy whole", "Gateway", "front"),
      pod("front", { labels: PROXY }),
      pod("free", { labels: { "netloom.dev/proxy-of": "free" } }),
      policy("front", PROXY),
      policy("free", { "netloom.dev/proxy-of": "free" }),
      policy("elsewhere", PROXY, { networkRef: { name: "test" } }),
      o("Kubernetes NetworkPolicy all", { podSelector: {} }),
      o("Kubernetes NetworkPolicy blog/all", { podSelector: {} }),
    ],
    ["Kubernetes NetworkPolicy shop/all", "NetworkPolicy shop/front"],
  ],
  "ignored-kinds": [
    [
      ...GATEWAYS,
      route("HTTPRoute web", "mesh", [{ backendRefs: [{ name: "web" }] }]),
      route("GRPCRoute blog/rpc", "front"),
      route("TCPRoute theirs", "foreign", [{ backendRefs: [{ name: "db" }] }]),
      o("ListenerSet more", { parentRef: { name: "front" } }),
      o("ListenerSet blog/lost", { parentRef: { name: "front" } }),
      ...["web", "db"].map((name) => o(`BackendTLSPolicy ${name}`, { targetRefs: [{ name }] })),
    ],
    ["BackendTLSPolicy shop/web", "GRPCRoute blog/rpc", "ListenerSet shop/more"],
  ],
  timeouts: [
    [
      ...GATEWAYS,
      route("HTTPRoute web", "front", [
        {},
        { timeouts: { request: "0s" } },
        { timeouts: { backendRequest: "10s" } },
      ]),
      route("HTTPRoute theirs", "foreign", [{ timeouts: { request: "10s" } }]),
    ],
    ["HTTPRoute shop/web (spec.rules[2])"],
  ],
  "default-certificate": [
    [
      ...GATEWAYS,
      gateway("tls", "linux", [https(1, "a"), https(1, "b"), https(2, "a"), https(2), https(3, "a")]),
    ],
    ["Gateway shop/tls (port 1)"],
  ],
  "reserved-port": [
    [
      ...GATEWAYS,
      ...["linux", "lattice"].map((name) =>
        gateway(
          name,
          name,
          [80, 61_000].map((port) => ({ name: `p${port}`, port })),
        ),
      ),
    ],
    ["Gateway shop/linux (listener p61000)"],
  ],
  "replaced-proxies": [GATEWAYS, ["Gateway shop/front"]],
  "mutual-tls": [
    [
      ...GATEWAYS,
      ...exported("web"),
      o("ServiceExport on-lattice"),
      ...["front", "mesh"].map((name) =>
        route(`HTTPRoute ${name}`, name, [{ backendRefs: [{ kind: "ServiceImport" }] }]),
      ),
      route("HTTPRoute local", "front", [{ backendRefs: [{ name: "web" }] }]),
    ],
    ["HTTPRoute shop/front", "ServiceExport shop/web"],
  ],
  "export-policies": [
    [
      ...exported("web", { selector: { app: "web" } }),
      ...["web", "db"].flatMap((app) => [pod(app, { labels: { app } }), policy(app, { app })]),
    ],
    ["NetworkPolicy shop/web"],
  ],
  "export-udp": [
    ["TCP", "UDP"].flatMap((protocol) =>
      exported(protocol.toLowerCase(), { ports: [{ protocol, port: 53 }] }),
    ),
    ["ServiceExport shop/udp (port 53)"],
  ],
  "cluster-set": [
    [
      o("ServiceImport web"),
      o("NetworkClass plain"),
      ...["default", "eu"].map((clusterSet) => o(`NetworkClass ${clusterSet}`, { lattice: { clusterSet } })),
    ],
    ["NetworkClass default"],
  ],
  "iam-policy": [[o("NetworkClass aws")], ["NetworkClass aws"]],
  "class-selectors": [
    [o("NetworkClass none"), o("NetworkClass both", { namespaceSelector: {}, nodeSelector: {} })],
    ["NetworkClass none (has no namespaceSelector, has no nodeSelector)"],
  ],
  "offered-nodes": [
    [
      o("NetworkClass none"),
      o("NetworkClass some", { nodeSelector: { matchLabels: { pool: "a" } } }),
      ...["a", "b"].map((name) => o(`Kubernetes Node ${name}`, {}, { labels: { pool: name } })),
    ],
    ["NetworkClass some (a)"],
  ],
  "eni-ingress": [
    [
      o("Network prod", { className: "aws" }),
      o("Network linux/prod"),
      o("NetworkInterface linux/web", inProd),
      ...["web", "db", "job"].map((app) => o(`NetworkInterface ${app}`, inProd, { labels: { app } })),
      policy("db", { app: "db" }),
      policy("job", { app: "job" }, { policyTypes: ["Egress"] }),
    ],
    ["Network shop/prod (2 interfaces: web, job)"],
  ],
  "lattice-clients": [
    [
      ...GATEWAYS,
      o("Network adopted", { providerID: "vpc-1" }),
      o("Network made"),
      ...["adopted", "made"].map((name) => gateway(name, "lattice", [], onVPC(name))),
    ],
    ["Gateway shop/adopted (vpc-1)"],
  ],
  "header-case": [
    [
      ...GATEWAYS,
      route("HTTPRoute alike", "mesh", headers("gold", "Gold", "tin")),
      route("HTTPRoute same", "mesh", headers("gold", "gold")),
      route("HTTPRoute linux", "front", headers("gold", "Gold")),
    ],
    ["HTTPRoute shop/alike (tier: gold, tier: Gold)"],
  ],
  "replace-nodes": [
    [
      o("Network prod", { className: "aws" }),
      o("Node own", { providerID: "i-1" }),
      o("NetworkInterface eni", { ...inProd, nodeRef: { name: "own" } }),
      ...["i-1", "i-2"].map((id) => o(`Kubernetes Node ${id}`, { providerID: `aws:///a/${id}` })),
    ],
    ["Node i-1"],
  ],
  "nat-zones": [
    [
      o("Network prod", { className: "aws" }, subnets("a", "b")),
      o("Network small/prod", { className: "aws" }, subnets("a")),
      ...["shop", "small"].map((name) => o(`NATGateway ${name}/egress`, inProd)),
    ],
    ["NATGateway shop/egress (b)"],
  ],
  "functions-image": [[o("Runtime main")], ["Runtime shop/main"]],
  "private-fetch": [[o("Runtime out"), o("Runtime in", inProd)], ["Runtime shop/out"]],
  "registry-in-network": [
    [
      o("Runtime in", inProd),
      o("Runtime empty", inProd),
      o("Runtime out"),
      ...["in", "out"].map((name) => o(`Package ${name}`, { runtimeRef: { name } })),
    ],
    ["Runtime shop/in"],
  ],
  "private-registry": [
    [
      allowed,
      ...["shop", "allowed"].map((name) => o(`Runtime ${name}/own`, { registry: "http://npm" })),
      o("Runtime in", { registry: "http://npm", ...inProd }),
      o("Runtime public"),
    ],
    ["Runtime shop/own (http://npm)"],
  ],
  "calico-values": [[o("CalicoConfig in", inProd), o("CalicoConfig out")], ["CalicoConfig shop/in"]],
};

test.for(CHANGES.map(({ id }) => id))("%s", (id) => {
  const [objects, expected] = CASES[id];
  const found = checkUpgrade(snapshotOf(objects)).changes.find((change) => change.id === id);
  const spelt = (one) => `${one.kind} ${refKey(one)}${one.detail ? ` (${one.detail})` : ""}`;
  expect(found?.objects.map(spelt)).toEqual(expected);
  expect(readPage("docs/reference/commands.md")).toContain(`\`${id}\``);
});

test("a tenant with nothing that changes is not listed", () => {
  const report = checkUpgrade(
    snapshotOf([
      o("Namespace shop"),
      o("Network prod"),
      o("NetworkInterface web", inProd),
      policy("web", {}),
      service("web"),
    ]),
  );
  expect(report).toEqual({ changes: [] });
  expect(toText(upgradeLines(report), false)).toMatch(/^No object is affected\./);
});

test("a namespace's report has its own objects and its Namespace, with what to do first at the top", () => {
  const objects = [
    ...["shop", "blog"].flatMap((name) => [
      o(`Namespace ${name}`, {}, { labels: ASKS }),
      o(`CalicoConfig ${name}/east`, inProd),
    ]),
    ...joined("web"),
    o("NetworkClass aws"),
  ];
  const text = toText(upgradeLines(checkUpgrade(snapshotOf(objects), "shop")), false);
  expect(text.split("\n").map((line) => line.replace(/: .*/, ""))).toEqual(
    [
      ["namespace-label", "  Namespace shop", "  Before you upgrade", ""],
      ["calico-values", "  CalicoConfig shop/east", "  Before you upgrade", ""],
      ["restart-pods", "  Pod shop/web", "  After you upgrade", ""],
      expect.stringContaining("affected by 3 changes"),
      "",
    ].flat(),
  );
});
