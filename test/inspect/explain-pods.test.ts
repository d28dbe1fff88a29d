import { expect, test } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { ClusterNetwork } from "../../src/api/cluster-network.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { LoadBalancerRouting } from "../../src/api/load-balancer-routing.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { ServiceRouting } from "../../src/api/service-routing.ts";
import { Pod, Service } from "../../src/api/workloads.ts";
import { explain } from "../../src/inspect/explain/explain.ts";
import { forecastPolicies } from "../../src/inspect/explain/forecast-policies.ts";
import { parseQuestion } from "../../src/inspect/explain/question.ts";
import { World } from "../../src/inspect/explain/world.ts";
import { readPolicy } from "../../src/inspect/manifests/kubernetes-policy.ts";
import { list, manifest, netloom } from "../support/cli.ts";
import { stored } from "../support/property.ts";
import { annotated } from "../support/workloads.ts";

const object = (kind, key, spec, more) => {
  const [name, namespace] = key.split("/").toReversed();
  return [kind, stored(kind, name, spec, { namespace, ...more })];
};
const network = (namespace, prefix, peerings = {}) =>
  object(
    Network,
    `${namespace}/prod`,
    {
      prefixes: [prefix],
      peerings: Object.keys(peerings).map((name) => ({
        name,
        networkRef: { namespace: name, name: "prod" },
      })),
    },
    { status: { peerings: Object.entries(peerings).map(([name, status]) => ({ name, ...status })) } },
  );
function pod(key, ip, podIP, owner = key.split("/")[0]) {
  const [namespace, name] = key.split("/");
  return object(
    NetworkInterface,
    `${owner}/${name}-0123456789`,
    { networkRef: { name: "prod" }, nodeRef: { name } },
    {
      labels: { app: name, ...annotated({ "pod-namespace": namespace }) },
      annotations: annotated({ pod: name, "pod-uid": name }),
      status: { ips: [ip], attachment: { node: name, podUID: name, podIPs: [podIP] } },
    },
  );
}
function service(key, ip, endpoints, more) {
  const [namespace, name] = key.split("/");
  const port = { protocol: "TCP", port: 80 };
  return object(ServiceRouting, key, {
    serviceRef: { name },
    network: `${namespace}/prod`,
    shard: 0,
    service: { ips: [ip], ports: [port], ...more },
    endpoints: endpoints.map((one) => ({
      ...(typeof one === "string" ? { podUID: one } : one),
      ports: [{ ...port, targetPort: 8080 }],
    })),
  });
}

const OBJECTS = [
  network("shop", "10.0.0.0/16", {
    bank: { state: "Ready", prefixes: ["10.1.0.0/24"] },
    wide: { state: "Error", message: "what the other side exposes overlaps this Network" },
  }),
  network("bank", "10.1.0.0/16", { shop: { state: "Ready", prefixes: ["10.0.0.0/16"] } }),
  network("wide", "10.0.0.0/15"),
  network("blog", "10.0.0.0/16"),
  pod("shop/web", "10.0.0.1", "10.244.0.1"),
  pod("shop/db", "10.0.0.2", "10.244.0.2"),
  pod("shop/cache", "10.0.0.3", "10.244.0.3"),
  pod("team/guest", "10.0.0.4", "10.244.0.4", "shop"),
  pod("bank/shown", "10.1.0.1", "10.244.1.1"),
  pod("bank/vault", "10.1.9.1", "10.244.1.2"),
  pod("blog/www", "10.0.0.1", "10.244.2.1"),
  pod("wide/far", "10.0.7.7", "10.244.3.1"),
  service("shop/db", "10.96.0.1", ["db"]),
  service("shop/both", "10.96.0.2", ["db", "cache"]),
  service("shop/empty", "10.96.0.3", ["not-joined"]),
  service("shop/local", "10.96.0.4", ["db"], { local: true }),
  service("shop/rolling", "10.96.0.5", ["db", { podUID: "cache", draining: true }]),
  service("shop/external", "10.96.0.6", [{ ip: "198.51.100.10" }]),
  service("shop/shadowed", "10.0.0.3", ["db"]),
  service("bank/api", "10.96.1.1", ["shown", "vault"]),
  service("bank/vault", "10.96.1.2", ["vault"]),
  service("blog/www", "10.96.2.1", ["www"]),
  object(
    LoadBalancer,
    "shop/db-0123456789",
    {
      networkRef: { name: "prod" },
      type: "Public",
      ips: [{ name: "v4" }],
      ports: [{ port: 80 }],
      serviceRef: { name: "db" },
    },
    {
      ownerReferences: [{ kind: "Service", name: "db", controller: true }],
      status: { ips: [{ name: "v4", ip: "203.0.113.1" }] },
    },
  ),
  [
    LoadBalancerRouting,
    {
      ...stored(
        { name: "LoadBalancerRouting", namespaced: true },
        "db",
        {
          networkRef: { name: "prod" },
          loadBalancerRef: { name: "db-0123456789" },
          backends: [{ name: "db-0123456789", ips: ["10.0.0.2"] }],
        },
        { namespace: "shop" },
      ),
    },
  ],
  object(Namespace, "shop", undefined, { labels: annotated({ network: "prod" }) }),
  object(Pod, "shop/old", {}),
  object(Pod, "shop/cache", {}, { annotations: annotated({ network: "prod", "cluster-access": "true" }) }),
  object(Service, "shop/headless", { clusterIPs: ["None"] }),
  object(Service, "kube-system/kube-dns", { clusterIPs: ["10.96.0.10"] }),
];

const only = (app) => ({ podSelector: { matchLabels: { app } } });
const POLICIES = {
  db: { ...only("db"), ingress: [{ from: [only("web"), { ipBlock: { cidr: "198.51.100.0/24" } }] }] },
  web: { ...only("web"), egress: [{ to: [only("db")], ports: [{ port: 8080 }] }] },
};

function ask(line, prepare) {
  const world = new World();
  for (const [kind, one] of OBJECTS) world.snapshot.put(kind, one);
  prepare?.(world);
  const written = Object.entries(POLICIES).map(
    ([name, spec]) => readPolicy({ metadata: { namespace: "shop", name }, spec }).policy,
  );
  forecastPolicies(world, written);
  return explain(world, parseQuestion(...line.split(" ")));
}

test.for([
  [
    "shop/pod/web shop/pod/db:8080",
    "allowed",
    /^Kubernetes NetworkPolicy shop\/db allows it for Pod shop\/db$/,
  ],
  ["shop/pod/web 10.244.0.2:8080", "allowed", /shop\/db allows/],
  ["shop/pod/web 10.244.0.1:1", "allowed", /its own address/],
  ["team/pod/guest 10.244.0.2:8080", "denied", /and Kubernetes NetworkPolicy shop\/db isolates Pod shop\/db/],
  ["shop/pod/db team/pod/guest:1", "allowed", /no policy restricts this for Pod team\/guest/],
  ["shop/pod/db 10.244.1.1:80", "denied", /podIP of Pod bank\/shown, which only its own Network/],
  ["shop/pod/web shop/svc/db:80", "allowed", /shop\/db allows/],
  ["shop/pod/web shop/svc/db:8080", "denied", /does not serve TCP port 8080/],
  ["shop/pod/web shop/svc/both:80", "partly", /shop\/web isolates Pod shop\/web/],
  ["shop/pod/web shop/svc/rolling:80", "allowed", /shop\/db allows/],
  ["shop/pod/web shop/svc/empty:80", "denied", /no ready endpoint/],
  ["shop/pod/web shop/svc/local:80", "denied", /no endpoint on the sender's Node/],
  ["shop/pod/db shop/svc/db:80", "denied", /isolates Pod shop\/db/],
  ["shop/pod/db shop/svc/external:80", "denied", /Pod shop\/db has no public IPv4 address/],
  ["shop/pod/db shop/svc/shadowed:80", "allowed", /for Pod shop\/cache/],
  ["shop/pod/db bank/svc/api:80", "allowed", /for Pod bank\/shown$/],
  ["shop/pod/db bank/svc/vault:80", "denied", /exposes no Pod of Service bank\/vault/],
  ["shop/pod/db blog/svc/www:80", "denied", /not peered with shop\/prod/],
  ["198.51.100.10 shop/svc/db:80", "allowed", /shop\/db allows/],
  ["198.51.100.10 shop/lb/db:81", "denied", /^Service shop\/db does not serve/],
  ["shop/pod/web 10.96.0.10:53/udp", "allowed", /kube-system\/kube-dns is open to Pod shop\/web/],
  ["shop/pod/db 10.96.0.10:9153", "denied", /kube-dns is in no Network/],
  ["shop/pod/cache 10.96.9.9:80", "allowed", /cluster-access/],
  ["shop/pod/db 10.1.9.1:80", "denied", /Network bank\/prod does not expose 10.1.9.1/],
  ["shop/pod/db 10.0.7.7:80", "denied", /the peering wide is Error: .* overlaps/],
  ["shop/pod/db 10.0.7.8:80", "denied", /nothing in Network shop\/prod holds/],
  ["shop/pod/db 192.168.0.1:80", "denied", /closed to tenants/],
])("%s", ([line, verdict, last]) => {
  const result = ask(line);
  expect([result.verdict, result.steps.at(-1).message]).toEqual([verdict, expect.stringMatching(last)]);
});

test("a call to a ClusterIP leaves from the podIP, and JSON names Kubernetes' policy", () => {
  expect(ask("shop/pod/web shop/svc/db:80")).toMatchObject({
    from: "shop/pod/web",
    source: "10.244.0.1",
    destination: "10.96.0.1",
    decidedBy: { kubernetesPolicy: "shop/db" },
  });
});

test.for([
  ["shop/pod/old shop/pod/db:1", /predates its namespace's label; restart it/],
  ["shop/pod/web shop/svc/headless:1", /has no ClusterIP/],
  ["shop/pod/web shop/db:1", /did you mean shop\/pod\/db or shop\/svc\/db\?/],
  ["shop/svc/db shop/pod/web:1", /opens no connections/],
])("%s has no answer", ([line, message]) => {
  expect(() => ask(line)).toThrow(message);
});

test.for([
  ["shop/pod/db 10.96.7.7:80", (world) => world.hiddenServices.set("bank/prod", ["bank"])],
  ["shop/pod/db 10.96.7.7:53/udp", (world) => world.hidden.add(Service)],
  [
    "shop/pod/db 10.96.7.7:4317",
    (world) => {
      world.hidden.add(Service);
      world.snapshot.put(
        ...object(Namespace, "shop", undefined, {
          annotations: annotated({ "cluster-services": "monitoring/otel" }),
        }),
      );
    },
  ],
  ["other/pod/a 10.0.0.1:80", (world) => [world.owners.set("other", ["secret"]), world.hidden.add("secret")]],
])("%s is unknown to a caller who may not read what decides it", ([line, hide]) => {
  const prepare = (world) => [hide(world), world.hidden.add(ClusterNetwork)];
  expect(ask(line, prepare).verdict).toBe("unknown");
});

test("a kind comes after the namespace, and a namespace may have a kind's name", () => {
  expect(parseQuestion("pod/a", "lb/nic/b:1")).toMatchObject({
    from: { namespace: undefined, kind: "pod", name: "a" },
    to: { namespace: "lb", kind: "nic", name: "b" },
  });
});

const offline = (target, ...items) =>
  netloom(["explain", "a", target, "--offline", "-f", "-"], {
    input: list(manifest("NetworkInterface", "a", { networkRef: { name: "prod" } }), ...items),
  });

test("a peering that overlaps is the cause, and not the closed range", async () => {
  const peered = (name, prefix, other) =>
    manifest("Network", name, {
      prefixes: [prefix],
      peerings: [{ name: other, networkRef: { name: other } }],
    });
  const { stdout } = await offline(
    "10.1.0.1:80",
    peered("prod", "10.0.0.0/16", "wide"),
    peered("wide", "10.0.0.0/15", "prod"),
  );
  expect(stdout).toMatch(
    /DENIED: 10.1.0.1 is in Network default\/wide, but the peering wide is Error: .*overlaps/,
  );
});

test("a file's objects of other kinds get a note, and a slip in Kubernetes' policy is refused", async () => {
  const prod = manifest("Network", "prod", { prefixes: ["10.0.0.0/16"] });
  const policy = (spec) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name: "p" },
    spec,
  });
  const [noted, refused] = await Promise.all([
    offline("a:80", prod, policy({ podSelector: null }), { apiVersion: "v1", kind: "Pod" }),
    offline("a:80", prod, policy({ ingres: [] })),
  ]);
  expect(noted.stdout).toContain("Not taken into account: 1 object of other kinds");
  expect(refused.stderr).toContain("spec.ingres: unknown field; did you mean ingress?");
});
