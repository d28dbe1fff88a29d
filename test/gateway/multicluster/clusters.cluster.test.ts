// Two API servers, each with an operator. No agent runs here.

import { X509Certificate } from "node:crypto";
import { test as base, expect, onTestFinished } from "vitest";
import { Gateway, GatewayClass, HTTPRoute, ReferenceGrant } from "../../../src/api/gateway-api.ts";
import { ConfigMap, Secret as ProxySecret } from "../../../src/api/gateway-parts.ts";
import { Importer } from "../../../src/api/importer.ts";
import { IP } from "../../../src/api/ip.ts";
import { IPPool } from "../../../src/api/ip-pool.ts";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { JOIN_LABEL, ServiceExport, ServiceImport } from "../../../src/api/multicluster.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { RemoteExport } from "../../../src/api/remote-export.ts";
import { EndpointSlice, SERVICE_NAME_LABEL, Service } from "../../../src/api/workloads.ts";
import { SOURCE_LABEL } from "../../../src/gateway/multicluster/slices.ts";
import { CONTROLLER_NAME } from "../../../src/gateway/names.ts";
import { poolsIn, unpackRouting } from "../../../src/gateway/wire.ts";
import { newAuthority } from "../../../src/util/certificates.ts";
import { encoded, GROUP, http, imported, inNetwork } from "../../support/gateway/objects.ts";
import { join, readerOf } from "../../support/joining.ts";
import { network } from "../../support/objects.ts";
import { privateCluster } from "../../support/private-cluster.ts";
import { annotated, expectWarning, Secret } from "../../support/workloads.ts";
import { World } from "../../support/world.ts";

const test = base.extend({ first: privateCluster, second: privateCluster });

async function open(cluster, prefix, namespace) {
  const world = new World(cluster.kubeconfig);
  onTestFinished(() => world.close());
  world.namespace = await world.newNamespace(undefined, namespace);
  world.startOperator();
  await Promise.all([world.create(IPPool, "public", { prefixes: [prefix] }), network(world)]);
  return world;
}

async function exportWeb(world, ports = [{ name: "http", port: 80 }]) {
  await world.create(Service, "web", { ports }, { annotations: annotated({ network: "prod" }) });
  await world.create(ServiceExport, "web");
}

const importWeb = (world, key = "web", more) =>
  world.create(ServiceImport, key, { type: "ClusterSetIP", ports: [{ name: "http", port: 80 }], ...more });

function expectSlices(world, expected, namespace) {
  const read = async () =>
    Object.fromEntries(
      (await world.list(EndpointSlice, namespace)).map(({ metadata, endpoints }) => [
        metadata.labels[SOURCE_LABEL],
        endpoints[0].addresses[0],
      ]),
    );
  return expect.poll(read).toEqual(expected);
}

test("an import keeps slices of every exporter, through an outage and a restart", async ({
  first,
  second,
}) => {
  const near = await open(first, "203.0.113.1/32");
  const far = await open(second, "203.0.113.129/32", near.namespace);
  await importWeb(near);
  await near.expectCondition(ServiceImport, "web", "Ready", "Pending");
  await Promise.all([
    exportWeb(near),
    exportWeb(far, [
      { name: "http", port: 80 },
      { name: "admin", port: 81 },
    ]),
  ]);
  await join(near, "west", await readerOf(far));
  const both = { local: "203.0.113.1", west: "203.0.113.129" };
  await expectSlices(near, both);
  await near.expectStatus(ServiceImport, "web", { clusters: [{ cluster: "local" }, { cluster: "west" }] });
  await near.expectCondition(ServiceImport, "web", "Connected", true);
  await near.expectCondition(ServiceExport, "web", "Conflict", true, /cluster west exports other ports/);

  const stranger = await near.newNamespace();
  await importWeb(near, `${stranger}/web`);
  await join(near, `${stranger}/east`, await far.kubectl(["config", "view", "--raw"]));
  await near.expectCondition(ServiceImport, `${stranger}/web`, "Ready", "Pending");
  const [slice] = await near.list(EndpointSlice);
  await near.client.patch(EndpointSlice, slice.metadata, { endpoints: [{ addresses: ["192.0.2.1"] }] });
  await expectSlices(near, both);
  await near.settle();
  await expectSlices(near, {}, stranger);
  expect((await near.client.list(RemoteExport)).items).toHaveLength(1);

  await second.stopApiServer();
  const silence = /cluster west does not answer; its last endpoints are kept until \S+/;
  const messageOf = ({ conditions }) => conditions.find(({ type }) => type === "Connected").message;
  const before = messageOf(
    await near.expectCondition(ServiceImport, "web", "Connected", "ClusterUnreachable", silence),
  );
  const operator = await near.restartOperator();
  await expect.poll(() => operator.logs.map(({ msg }) => msg)).toContain("cannot read a joined cluster");
  await near.settle();
  expect(messageOf(await near.status(ServiceImport, "web"))).toBe(before);
  expect(await operator.metric("netloom_joined_cluster_up")).toBe(0);
  await expectSlices(near, both);

  await near.restartOperator({ clusterGracePeriodMs: 1000 });
  await expectSlices(near, { local: both.local });
  await near.expectCondition(ServiceImport, "web", "Connected", "ClusterUnreachable", /west.*no endpoints/);
  await second.startApiServer();
  await expectSlices(near, both);
  await near.expectCondition(ServiceImport, "web", "Connected", true);
  expect(await near.operator.metric("netloom_joined_cluster_up")).toBe(1);

  await near.label(Secret, "west", { [JOIN_LABEL]: null });
  await expectSlices(near, { local: both.local });
  for (const key of ["web", `${stranger}/web`]) await near.remove(ServiceImport, key);
  await Promise.all([near, far].map((world) => world.remove(ServiceExport, "web")));
  await expect.poll(() => near.names(IP)).toEqual([]);
});

test("status says what is wrong with an export, an import or a kubeconfig", async ({ first }) => {
  const world = await open(first, "203.0.113.1/32");
  await world.create(ServiceExport, "web", { exportedLabels: { a: "b" } });
  await world.expectCondition(ServiceExport, "web", "Valid", "NoService");
  await world.create(Service, "web", { type: "ExternalName", externalName: "example.com" });
  await world.expectCondition(ServiceExport, "web", "Valid", "InvalidServiceType");
  await world.edit(Service, "web", { type: "ClusterIP", externalName: null, ports: [{ port: 80 }] });
  await world.expectCondition(ServiceExport, "web", "Ready", "NoNetwork");
  await world.client.patch(Service, world.ref(Service, "web"), {
    metadata: { annotations: annotated({ network: "prod" }) },
  });
  await world.expectCondition(ServiceExport, "web", "Ready", "Pending", /no Ready, schedulable Node/);
  await world.expectCondition(ServiceExport, "web", "PartiallyInvalid", true, /exportedLabels/);

  await importWeb(world, "web", { ports: [{ port: 81 }], sessionAffinity: "ClientIP" });
  await world.expectCondition(ServiceImport, "web", "Ready", "PortNotExported", /TCP 80/);
  await world.expectCondition(ServiceImport, "web", "PartiallyInvalid", true, /sessionAffinity/);

  await world.remove(Service, "web");
  await world.expectCondition(ServiceExport, "web", "Valid", "NoService");
  await world.settle();
  expect(await world.list(LoadBalancer), "it keeps its address").toMatchObject([
    { status: { ips: [{ ip: "203.0.113.1" }] } },
  ]);

  const good = await readerOf(world);
  await join(world, "west", good.replace(/token: .*/, "exec: {command: 'true'}"));
  await world.expectCondition(ServiceImport, "web", "Connected", "InvalidKubeconfig", /cluster west/);
  await expectWarning(world, "west", /it has exec/);
  await world.client.patch(Secret, world.ref(Secret, "west"), {
    data: encoded({ kubeconfig: good.replace("token: ", "token: x") }),
  });
  await world.expectCondition(ServiceImport, "web", "Connected", "ClusterRefuses");
});

test("an export trusts an Importer until that lapses, and a broken one holds up no other", async ({
  first,
}) => {
  const world = await open(first, "203.0.113.1/32");
  await exportWeb(world);
  const { cert } = await newAuthority("east");
  const register = (name, authority) =>
    world.create(Importer, name, { clusterName: name, authority, renewTime: "2999-01-01T00:00:00Z" });
  const trusted = async () => {
    const [routing = "{}"] = (await world.list(ProxySecret)).flatMap((one) => unpackRouting(one) || []);
    return JSON.parse(routing).mutualTls?.authorities;
  };
  await register("broken", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
  await register("east", cert);
  await world.expectStalled(Importer, "broken", "InvalidAuthority");
  const { authority, expiryTime } = await world.expectCondition(Importer, "east", "Ready", true);
  expect(Date.parse(expiryTime), "it cannot choose its own term").toBeLessThanOrEqual(
    Date.now() + 86_400_000,
  );
  await expect.poll(trusted).toBe([cert, authority].sort().join(""));
  await world.expectFreshOperatorIdle();

  await world.edit(Service, "web", { type: "LoadBalancer", loadBalancerSourceRanges: ["198.51.100.0/24"] });
  await expect
    .poll(() => world.list(LoadBalancer))
    .toMatchObject([{ spec: { sourceRanges: ["198.51.100.0/24"] } }]);

  await world.create(NetworkInterface, "web", { networkRef: { name: "prod" }, ips: ["10.0.0.5"] });
  await world.client.create(EndpointSlice, {
    metadata: { ...world.ref(EndpointSlice, "web"), labels: { [SERVICE_NAME_LABEL]: "web" } },
    addressType: "IPv4",
    ports: [{ name: "http", port: 80 }],
    endpoints: [{ addresses: ["10.0.0.5"] }],
  });
  const endpoints = async () => [...poolsIn(await world.list(ConfigMap)).values()].flat();
  await expect.poll(endpoints).toEqual(["10.0.0.5:80"]);
  const tooMany = Array.from({ length: 1025 }, (_, at) => `10.${at >> 8}.${at % 256}.0/24`);
  await world.edit(Service, "web", { loadBalancerSourceRanges: tooMany });
  await world.expectCondition(ServiceExport, "web", "Ready", "Unsupported", /^closed/);
  await expect.poll(endpoints).toEqual([]);

  await world.patchStatus(Importer, "east", { expiryTime: new Date().toISOString() });
  await world.expectGone(Importer, "east");
  await expect.poll(trusted).toBe(authority);
});

test("each exporter admits a Gateway only while that has a route and a grant", async ({ first, second }) => {
  const near = await open(first, "203.0.113.0/28");
  const far = await open(second, "203.0.113.129/32", near.namespace);
  await Promise.all([exportWeb(near), exportWeb(far), importWeb(near)]);
  await join(near, "west", await readerOf(far));
  await near.create(GatewayClass, "netloom", { controllerName: CONTROLLER_NAME });
  const routingsIn = async (world, namespace) =>
    (await world.list(ProxySecret, namespace)).map((one) => JSON.parse(unpackRouting(one) || "{}"));
  const admittedBy = async (world) => (await routingsIn(world)).find((one) => one.exportedPorts)?.gateways;
  const expectAdmitted = (ids) =>
    expect.poll(() => Promise.all([near, far].map(admittedBy))).toEqual([ids.toSorted(), ids.toSorted()]);

  /** Gives the ID in its Gateway's certificate. */
  const addImporter = async () => {
    const namespace = await near.newNamespace();
    const from = [{ group: GROUP, kind: "HTTPRoute", namespace }];
    const to = [{ group: ServiceImport.group, kind: ServiceImport.name }];
    await near.create(ReferenceGrant, namespace, { from, to });
    await network(near, {}, `${namespace}/prod`);
    const front = { gatewayClassName: "netloom", infrastructure: inNetwork(), listeners: [http("http", 80)] };
    await near.create(Gateway, `${namespace}/main`, front);
    const rules = [{ backendRefs: [imported("web", { namespace: near.namespace })] }];
    await near.create(HTTPRoute, `${namespace}/shop`, { parentRefs: [{ name: "main" }], rules });
    const pem = async () =>
      Object.values((await routingsIn(near, namespace))[0]?.mutualTls?.certificates ?? {})[0];
    await expect.poll(pem).toBeDefined();
    return { namespace, id: new X509Certificate(await pem()).toLegacyObject().subject.O };
  };
  const [ann, bob] = [await addImporter(), await addImporter()];
  await expectAdmitted([ann.id, bob.id]);
  await near.remove(ReferenceGrant, ann.namespace);
  await expectAdmitted([bob.id]);
  await near.remove(Gateway, `${bob.namespace}/main`);
  await expectAdmitted([]);
});

test("the API server accepts the examples", async ({ first: world }) => {
  await world.kubectl(["create", "namespace", "shop"]);
  await world.kubectl(["apply", "--dry-run=server", "-f", "examples/multicluster"]);
});
