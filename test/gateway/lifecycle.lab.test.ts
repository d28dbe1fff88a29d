import { expect } from "vitest";
import { sumOf } from "../../bench/rig.ts";
import { Gateway, GatewayClass, HTTPRoute } from "../../src/api/gateway-api.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { EndpointSlice, Pod, PROXY_LABEL, SERVICE_NAME_LABEL, Service } from "../../src/api/workloads.ts";
import { CONTROLLER_NAME, partName } from "../../src/gateway/names.ts";
import { packagePath } from "../../src/util/package.ts";
import {
  bearer,
  certificateFor,
  conditions,
  http,
  https,
  inNetwork,
  prefix,
  regex,
  rule,
  to,
} from "../support/gateway/objects.ts";
import { test } from "../support/gateway/site.ts";
import { allocatedIP, inProd, network } from "../support/objects.ts";
import { annotated, Deployment, nicOf, Secret } from "../support/workloads.ts";

const proxiesOf = async (site, gateway) =>
  (await site.list(Pod)).filter(({ metadata }) => metadata.labels[PROXY_LABEL] === gateway);

async function proxyMetric(site, series) {
  const [{ spec, status }] = await proxiesOf(site, "main");
  const text = await site.host(spec.nodeName).do("fetch", `http://${status.podIP}:8080/metrics`);
  return sumOf(text, (line) => line.startsWith(series));
}

async function underLoad(site, options) {
  const id = await site.send("startLoad", options);
  const countOf = async (name) => (await site.outside.do("loadCounts", id))[name] ?? 0;
  return {
    reaches: async (name) => expect.poll(() => countOf(name)).toBeGreaterThan((await countOf(name)) + 20),
    outcomes: async () => Object.keys(await site.outside.do("stopLoad", id)).sort(),
  };
}

test("endpoints change without a reload, routes with one, and no request fails", async ({ site }) => {
  await site.backend("moving");
  await site.route("load", [rule("moving")]);
  await site.expectAnswers([["/", "moving"]]);
  const load = await underLoad(site, {});
  const reloads = await proxyMetric(site, "netloom_proxy_reloads_total");
  await site.echoPod("successor", "moving");
  await load.reaches("successor");
  await site.remove(Pod, "moving");
  await site.expectGone(Pod, "moving");
  expect(await proxyMetric(site, "netloom_proxy_reloads_total")).toBe(reloads);
  const responses = `netloom_proxy_backend_responses_total{backend="Service/${site.namespace}/moving:80",code="2xx"}`;
  expect(await proxyMetric(site, responses)).toBeGreaterThan(20);

  for (const name of ["v1", "v2", "v1", "v2"]) {
    await site.edit(HTTPRoute, "load", { rules: [rule(name)] });
    await load.reaches(name);
  }
  expect(await load.outcomes()).toEqual(["moving", "successor", "v1", "v2"]);
  expect(await proxyMetric(site, "netloom_proxy_reloads_total")).toBe(reloads + 4);
});

test("proxies are replaced under load, and a restart of the operator writes nothing", async ({ site }) => {
  await site.gateway("rolling", [http("http", 80)]);
  await site.route("load", [rule("v1")], { parentRefs: [{ name: "rolling" }] });
  const ip = await site.programmed("rolling");
  await site.expectAnswers([[{ ip }, "v1"]]);
  const [old] = await proxiesOf(site, "rolling");
  const load = await underLoad(site, { ip });
  await site.edit(Gateway, "rolling", { infrastructure: { labels: { edition: "second" } } });
  await site.expectGone(Pod, old.metadata.name);
  await load.reaches("v1");
  expect(await load.outcomes()).toEqual(["v1"]);

  await site.programmed("rolling");
  const kinds = [Gateway, HTTPRoute, Secret, Service];
  const versions = async () =>
    (await Promise.all(kinds.map((kind) => site.list(kind))))
      .flat()
      .filter(({ metadata }) => /rolling|load/.test(metadata.name))
      .map(({ metadata }) => `${metadata.name} ${metadata.resourceVersion}`);
  const before = await versions();
  await site.lab.operator.daemon.stop("SIGTERM");
  await site.lab.launchOperator("restarted");
  await site.caughtUp();
  expect(await versions()).toEqual(before);
  expect((await site.get(Deployment, partName("rolling"))).metadata.generation).toBe(2);
});

test("deleting a Gateway releases its address and clears its routes' status, but not another controller's", async ({
  site,
}) => {
  const untouched = [
    await site.create(GatewayClass, "foreign", { controllerName: "example.com/other" }),
    await site.gateway("foreign", [http("http", 80)], { gatewayClassName: "foreign" }),
  ];
  await site.gateway("brief", [http("http", 80)]);
  await site.route("shared", [rule("v1")], { parentRefs: [{ name: "foreign" }, { name: "brief" }] });
  const { parents } = await site.expectRoute("shared", { Accepted: true });
  const foreign = {
    ...parents[0],
    controllerName: "example.com/other",
    parentRef: { ...parents[0].parentRef, name: "foreign" },
  };
  await site.patchStatus(HTTPRoute, "shared", { parents: [foreign, ...parents] });
  const ip = await site.programmed("brief");

  await site.remove(Gateway, "brief");
  await expect.poll(() => site.status(HTTPRoute, "shared")).toEqual({ parents: [foreign] });
  await expect.poll(async () => (await site.list(IPAddress)).map(({ spec }) => spec.ip)).not.toContain(ip);
  const parts = [
    "get",
    "deployments,pods,services,secrets,configmaps,serviceaccounts,roles,rolebindings,nllb,nlip",
    "-o=name",
    `--namespace=${site.namespace}`,
  ];
  await expect.poll(() => site.kubectl(parts), { interval: 500 }).not.toMatch(/brief|foreign/);
  expect([await site.get(GatewayClass, "foreign"), await site.get(Gateway, "foreign")]).toEqual(untouched);
});

test("a Gateway takes an address that its namespace holds, and certificates by name, renewed in place", async ({
  site,
}) => {
  const ip = await allocatedIP(site, "kept");
  await site.secret("shop", await certificateFor("first"));
  const listeners = [
    https("any", { name: "main" }),
    https("shop", { name: "shop" }, { hostname: "*.shop.example" }),
  ];
  await site.gateway("pinned", listeners, { addresses: [{ type: "IPAddress", value: ip }] });
  expect(await site.programmed("pinned")).toBe(ip);
  const expectCertificates = (certificate) =>
    site.expectAnswers(
      [
        [{ sni: "a.shop.example" }, { certificate }],
        [{ sni: "b.example" }, { certificate: "main.example" }],
      ],
      { ip, port: 443 },
    );
  await expectCertificates("first");
  await site.client.patch(Secret, site.ref(Secret, "shop"), { data: await certificateFor("second") });
  await expectCertificates("second");

  await site.gateway("thief", [http("http", 80)], { addresses: [{ type: "IPAddress", value: site.ip }] });
  await site.expectCondition(Gateway, "thief", "Programmed", "AddressNotUsable");
  await site.remove(Gateway, "pinned");
  await site.expectStatus(IP, "kept", { ip });
});

test("pinning the address that a Gateway has, and scaling its proxies, change nothing else", async ({
  site,
}) => {
  await site.gateway("settled", [http("http", 80)]);
  const value = await site.programmed("settled");
  const name = partName("settled");
  const address = await site.get(IP, name);
  const template = { metadata: { annotations: { "example.com/note": "kept" } } };
  await site.edit(Deployment, name, { replicas: 0, template });
  await site.edit(Gateway, "settled", {
    addresses: [{ type: "IPAddress", value }],
    listeners: [http("http", 81)],
  });
  await expect.poll(async () => (await site.get(Service, name)).spec.ports).toMatchObject([{ port: 81 }]);
  await site.caughtUp();
  expect((await site.get(IP, name)).metadata).toEqual(address.metadata);
  expect((await site.get(Deployment, name)).spec).toMatchObject({ replicas: 0, template });
});

test("an Internal LoadBalancer is a backend", async ({ site }) => {
  const spec = {
    ...inProd,
    type: "Internal",
    ports: [{ port: 80, targetPort: 8080 }],
    networkInterfaceSelector: { matchLabels: { app: "v3" } },
  };
  await site.create(LoadBalancer, "inner", spec);
  await site.route("inner", [rule(to("inner", { group: "netloom.dev", kind: "LoadBalancer" }))]);
  await site.expectAnswers([["/", "v3"]]);
});

test("a namespace that shares the Network has backends and Gateways, but only for its own Pods", async ({
  site,
}) => {
  const team = { team: "apps" };
  await site.edit(Network, "prod", { sharedWith: { namespaceSelector: { matchLabels: team } } });
  const guest = await site.newNamespace({
    ...team,
    ...annotated({ network: "prod", "network-namespace": site.namespace }),
  });
  await site.prepareForPods(guest);
  await site.backend(`${guest}/cart`);
  const { metadata } = await site.create(Service, `${guest}/aimed`, { ports: [{ port: 80 }] });
  const { uid } = (await site.get(Pod, "v1")).metadata;
  await site.client.create(EndpointSlice, {
    metadata: { namespace: guest, name: "aimed", labels: { [SERVICE_NAME_LABEL]: metadata.name } },
    addressType: "IPv4",
    ports: [{ port: 8080 }],
    endpoints: [{ addresses: ["10.244.0.9"], targetRef: { kind: "Pod", uid } }],
  });
  await site.route(`${guest}/cart`, [rule("aimed", prefix("/aimed")), rule("cart")], {
    parentRefs: [site.parent("selected")],
  });
  await site.expectAnswers(
    [
      ["/", "cart"],
      ["/aimed", 503],
    ],
    { port: 81 },
  );

  await network(site, { prefixes: ["10.2.0.0/16"] }, `${guest}/private`);
  await site.gateway(`${guest}/own`, [http("http", 80)], { infrastructure: inNetwork("private") });
  await site.programmed(`${guest}/own`);
  await site.edit(Gateway, `${guest}/own`, { infrastructure: null });
  await site.route(`${guest}/own`, [rule("cart")], { parentRefs: [{ name: "own" }] });
  await site.expectCondition(Gateway, `${guest}/own`, "Accepted", "InvalidParameters", /no public addresses/);
  await site.edit(Network, "prod", { sharedWith: { publicAddresses: true } });
  const ip = await site.programmed(`${guest}/own`);
  await site.expectAnswers([["/", "cart"]], { ip });
  await site.edit(Gateway, `${guest}/own`, { addresses: [{ value: site.ip }] });
  await site.expectCondition(Gateway, `${guest}/own`, "Accepted", "UnsupportedAddress");
  await site.remove(Gateway, `${guest}/own`);
  await site.expectGone(IPAddress, ip);
});

test("a slice written by hand cannot aim the proxy at a node, the cluster's network or another tenant", async ({
  site,
}) => {
  const [node, stranger] = [site.lab.nodes[0], await site.newNamespace()];
  await network(site, { prefixes: ["10.2.0.0/16"] }, `${stranger}/prod`);
  const other = await site.workload(`${stranger}/victim`, 1);
  await Promise.all([site.host(node.name).serve(7300), other.serve(7300)]);
  const [{ podIP }, peered] = [
    await site.status(Pod, "v1"),
    await site.status(NetworkInterface, `${site.apps}/${nicOf("web")}`),
  ];
  const aims = {
    node: [node.address, 7300],
    tenant: [other.v4, 7300],
    cluster: [podIP, 8080],
    peer: [peered.ips[0], 8080],
  };
  for (const [name, [address, port]] of Object.entries(aims)) await site.manualService(name, [address], port);
  await site.route("aimed", [...Object.keys(aims).map((name) => rule(name, prefix(`/${name}`))), rule("v1")]);
  await site.expectRoute("aimed", { Accepted: true, ResolvedRefs: "BackendUnreachable" });
  await site.expectAnswers([["/", "v1"], ...Object.keys(aims).map((name) => [`/${name}`, 503])]);
});

test("what is not supported says so, and breaks no other rule or route", async ({ site }) => {
  const extension = {
    type: "ExtensionRef",
    extensionRef: { group: "example.com", kind: "Filter", name: "a" },
  };
  await site.route("partly", [{ ...rule("v1", prefix("/extended")), filters: [extension] }, rule("v1")]);
  await site.route("wholly", [rule("v2", regex("/admin(?!x).*"))]);
  await site.expectRoute("partly", {
    Accepted: true,
    PartiallyInvalid: { status: "True", reason: "UnsupportedValue" },
  });
  await site.expectStatus(HTTPRoute, "wholly", {
    parents: [{ controllerName: CONTROLLER_NAME, conditions: conditions({ Accepted: "UnsupportedValue" }) }],
  });
  await site.expectAnswers([
    ["/extended", 500],
    ["/admin/users", 500],
    ["/", "v1"],
  ]);
});

test("the example serves, under the restricted Pod Security profile for its proxies", async ({ site }) => {
  const files = ["02-networks.yaml", "pods", "gateway"].map(
    (name) => `--filename=${packagePath(`examples/${name}`)}`,
  );
  await site.kubectl(["apply", ...files]);
  const ip = await site.programmed("shop/front");
  const key = bearer("change-me");
  // One at a time, since calls with the key would use up its rate limit while the backends start.
  for (const row of [
    ["/", 200],
    ["/api", 401],
    [{ path: "/api", headers: key }, 200],
  ])
    await site.expectAnswers([row], { ip, host: "shop.example" });
  await site.expectAnswers([["/", 200]], { ip: "203.0.113.80" });

  const label = [
    "label",
    "--dry-run=server",
    "--warnings-as-errors",
    "namespace",
    "shop",
    "pod-security.kubernetes.io/enforce=restricted",
  ];
  const warnings = await site.kubectl(label).catch(({ message }) => message);
  expect(warnings).toContain("storefront");
  expect(warnings).not.toContain(partName("front"));
  await site.kubectl(["delete", "--wait=false", "namespace", "shop", "blog"]);
});
