import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { Pod, Service, StatefulSet } from "../../src/api/workloads.ts";
import { inspect } from "../support/cli.ts";
import { OUT4, testWithPods as test } from "../support/lab/fixture.ts";
import { createPod, joined, pod, template } from "../support/lab/pods.ts";
import { allocatedIP, gateway, inProd } from "../support/objects.ts";
import {
  addressOf,
  ConfigMap,
  Deployment,
  expectPodCondition,
  expectWarning,
  GATE,
  nicOf,
  Secret,
  service,
} from "../support/workloads.ts";

const web = { app: "web" };
const distinct = (values) => [...new Set(values)].sort();
const rolledOut = (world, name) =>
  world.kubectl(["rollout", "status", `--namespace=${world.namespace}`, name]);

test("a Deployment behind a Service is reached, leaves through NAT, and loses no request in a rolling update", async ({
  world,
}) => {
  const templateOf = (VERSION, PORT) => {
    const container = {
      ports: [{ name: "http", containerPort: PORT }],
      lifecycle: { preStop: { sleep: { seconds: 3 } } },
    };
    return template(world, { ...GATE, labels: web, env: { VERSION, PORT: String(PORT) }, container });
  };
  await gateway(world);
  await world.create(Deployment, "web", {
    replicas: 3,
    selector: { matchLabels: web },
    template: await templateOf("old", 8080),
  });
  await service(world, "web", { selector: web, ports: [{ port: 80, targetPort: "http" }] });
  const ip = await addressOf(world, "web");
  await rolledOut(world, "deployment/web");
  const names = await world.names(Pod);
  const spread = async () =>
    distinct(
      await Promise.all(Array.from({ length: 40 }, async () => (await world.outside.call(ip, 80)).name)),
    );
  await expect.poll(spread).toEqual(names);
  await world.outside.reaches(ip, 80, { from: OUT4, port: 8080 });
  const explained = await inspect(world, ["explain", OUT4, `${ip}:80`]);
  expect(explained.stdout).toMatch(/to port 8080 of 3 backends/);

  await world.outside.serve(7100);
  const [{ ip: natIP }] = (await world.ready(NATGateway, "egress")).ips;
  await (await joined(world, names[0])).reachesBoth(OUT4, 7100, { from: natIP });

  // The named port moves too, so old and new Pods are served on different ports side by side.
  const held = await world.outside.hold(ip, 80, 6);
  const holders = await held.names();
  await world.edit(Deployment, "web", { template: await templateOf("new", 8081) });
  const answers = [];
  const rollout = rolledOut(world, "deployment/web");
  const isDrained = async () =>
    (await world.list(Pod))
      .filter(({ metadata }) => names.includes(metadata.name))
      .every(({ metadata }) => metadata.deletionTimestamp);
  const call = async () =>
    answers.push(...(await Promise.all([1, 2, 3].map(() => world.outside.call(ip, 80, { timeoutMs: 900 })))));
  await expect.poll(() => call().then(isDrained), { timeout: 90_000, interval: 10 }).toBe(true);
  await expect
    .poll(async () => distinct((await call(), answers.slice(-30)).map(({ version }) => version)))
    .toEqual(["new"]);
  await rollout;
  expect(await held.names(), "connections to terminating Pods last").toEqual(holders);

  world.outside.close();
  const outside = world.host("outside");
  const oldOnesLeft = async () => {
    answers.push(await outside.call(ip, 80, { timeoutMs: 900 }));
    return (await world.names(NetworkInterface)).filter((nic) => names.map(nicOf).includes(nic));
  };
  await expect.poll(oldOnesLeft).toEqual([]);
  expect(distinct(answers.map(({ version, port }) => `${version} ${port}`))).toEqual([
    "new 8081",
    "old 8080",
  ]);
  expect(answers.length).toBeGreaterThan(100);
});

test("a port that only some Pods have goes to those alone, also through an internal Service", async ({
  world,
}) => {
  const ports = (...names) => ({
    ports: names.map((name, at) => ({ name, containerPort: [8080, 9000][at] })),
  });
  const [a] = await Promise.all([
    pod(world, "a", { labels: web, container: ports("http") }),
    pod(world, "b", { labels: web, container: ports("http", "admin") }),
  ]);
  const served = [
    { name: "http", port: 80, targetPort: "http" },
    { name: "admin", port: 81, targetPort: "admin" },
  ];
  await service(world, "public", { selector: web, ports: served });
  await service(world, "inner", { selector: web, ports: served }, { internal: "true", ips: "10.0.0.77" });
  expect(await addressOf(world, "inner")).toBe("10.0.0.77");
  for (const [client, ip] of [
    [world.outside, await addressOf(world, "public")],
    [a, "10.0.0.77"],
  ]) {
    const answerers = async (port) => distinct(await (await client.hold(ip, port, 30)).names(500));
    await expect.poll(() => answerers(80)).toEqual(["a", "b"]);
    await expect.poll(() => answerers(81)).toEqual(["b"]);
  }
  for (const name of await world.names(LoadBalancer)) await world.ready(LoadBalancer, name);
});

test("a Pod obeys policy from its first packet, and is selected by its labels as they change", async ({
  world,
}) => {
  const server = await (await world.workload("server", 1)).serve(7001, 7002);
  const egress = [{ ports: [{ protocol: "UDP", port: 7001 }] }];
  const env = { FIRST_CALLS: `${server.v4}:7002 ${server.v4}:7001` };
  await world.create(NetworkPolicy, "out", {
    ...inProd,
    networkInterfaceSelector: { matchLabels: web },
    policyTypes: ["Egress"],
    egress,
  });
  const client = await pod(world, "client", { labels: web, env, nodeName: "node-1" });
  expect(await server.do("heard", 7001)).toEqual([{ port: 7001, from: client.v4, text: "first" }]);
  expect(await server.do("heard", 7002)).toEqual([]);

  await world.label(Pod, "client", { app: "free" });
  for (const family of ["v4", "v6"]) await client.reachesBoth(server[family], 7002, { from: client[family] });
});

test("the cluster's link is closed to all but probes and DNS, unless the Pod asks for it", async ({
  world,
}) => {
  const dns = "10.96.0.10";
  await world.label(Namespace, world.namespace, { "netloom.dev/cluster-access": "allowed" });
  const node = world.host("node-1");
  await world.create(Service, "kube-system/kube-dns", { clusterIP: dns, ports: [{ port: 53 }] });
  await node.ip(`address add ${dns}/32 dev lo`);
  world.afterwards(() =>
    Promise.all([world.remove(Service, "kube-system/kube-dns"), node.ip(`address del ${dns}/32 dev lo`)]),
  );
  await node.do("serve", [53, 7200], dns);
  const here = { nodeName: "node-1" };
  await createPod(world, "plain", { annotations: {}, nodeName: "node-2" });
  const [closed, open] = await Promise.all([
    pod(world, "closed", here),
    pod(world, "open", { ...here, annotations: { network: "prod", "cluster-access": "true" } }),
  ]);
  const { podIP: plain } = await expectPodCondition(world, "plain", { type: "Ready", status: "True" });

  await open.reaches(plain, 8080, { from: open.podIP });
  await open.reachesBoth(dns, 7200);
  await open.reaches(closed.v4, 8080, { from: open.v4 });
  await node.reaches(open.podIP, 8080);
  await closed.reachesBoth(dns, 53, { from: closed.podIP });
  await node.reaches(closed.podIP, 9000);
  await Promise.all([
    ...[undefined, closed.podIP].flatMap((from) => [
      closed.cannotReach(plain, 8080, { from }),
      closed.cannotReach(dns, 7200, { from }),
    ]),
    node.cannotReach(closed.podIP, 8080),
  ]);
  // Its own Network's podIPs and ClusterIPs it reaches through the Network, under the policies there.
  await open.reaches(closed.podIP, 8080, { from: open.v4 });
  await world.label(Pod, "closed", web);
  const { spec } = await world.create(Service, "web", {
    selector: web,
    ports: [{ port: 80, targetPort: 8080 }],
  });
  await open.reaches(spec.clusterIP, 80, { name: "closed", from: open.v4 });

  // What kube-proxy masquerades comes from the node's address, as a probe does.
  const masquerade =
    "table ip test { chain nat { type nat hook postrouting priority srcnat; ip daddr 10.244.1.0/24 masquerade; }; }";
  await world.lab.sandbox.run("node-1", ["nft", "-f", "-"], masquerade);
  world.afterwards(() => node.run("nft", "delete table ip test"));
  const other = world.host("node-2");
  await other.run("sysctl", "-w", "net.ipv4.ip_default_ttl=255");
  await other.reaches(open.podIP, 9000, { from: "10.244.1.1" });
  await other.cannotReach(closed.podIP, 9000);

  // A prefix that the Network gains lies inside the cluster's ranges, and must win over them.
  await world.edit(Network, "prod", { prefixes: ["10.0.0.0/16", "fd00:1::/64", "10.1.0.0/16"] });
  const far = await (await world.workload("far", 2, { ips: ["10.1.0.5"] })).serve(80);
  await open.reaches(far.v4, 80, { from: open.v4 });
});

test("a StatefulSet's Pod keeps its addresses on another node, until it is scaled down", async ({
  world,
}) => {
  const publicIP = await allocatedIP(world, "front");
  const on = (nodeName) =>
    template(world, { labels: web, nodeName, annotations: { network: "prod", "public-ip": "front" } });
  await world.create(StatefulSet, "db", {
    replicas: 1,
    selector: { matchLabels: web },
    template: await on("node-1"),
  });
  const before = await joined(world, "db-0");
  await world.outside.reaches(publicIP, 8080, { name: "db-0" });

  await world.edit(StatefulSet, "db", { template: await on("node-2") });
  await world.expectStatus(NetworkInterface, nicOf("db-0"), {
    ips: before.status.ips,
    attachment: { node: "node-2" },
  });
  await world.outside.reaches(publicIP, 8080, { name: "db-0" });

  await world.edit(StatefulSet, "db", { replicas: 0 });
  await world.expectGone(NetworkInterface, nicOf("db-0"));
});

test("while the agent is down, its Pods keep their traffic, ordinary Pods start, and joining Pods wait", async ({
  world,
}) => {
  const here = { nodeName: "node-1" };
  const [client] = await Promise.all([world.workload("client", 2), pod(world, "leaver", here)]);
  const stayer = await pod(world, "stayer", here);
  const flow = await client.hold(stayer.v4, 8080, 1);
  await world.lab.agents.get("node-1").stop();
  try {
    await Promise.all([
      createPod(world, "plain", { ...here, annotations: {} }),
      createPod(world, "late", here),
      world.remove(Pod, "leaver"),
    ]);
    await expectPodCondition(world, "plain", { type: "Ready", status: "True" });
    await expectWarning(world, "late", /cannot reach the Netloom agent/);
    await world.expectGone(Pod, "leaver");
    expect(await flow.names()).toEqual(["stayer"]);
  } finally {
    await world.lab.startAgent(world.lab.nodes[0]);
  }
  await client.reaches((await joined(world, "late")).v4, 8080, { name: "late" });
  expect(await flow.names()).toEqual(["stayer"]);
  await world.host("node-1").reaches(stayer.podIP, 9000);
});

test("an interface cannot take the Pod of another namespace", async ({ world }) => {
  const victim = await pod(world, "victim", { nodeName: "node-1" });
  const { annotations } = (await world.get(NetworkInterface, nicOf("victim"))).metadata;
  const other = await world.newNamespace();
  await world.create(Network, `${other}/prod`, { prefixes: ["10.9.0.0/16"] });
  await world.create(
    NetworkInterface,
    `${other}/${nicOf("victim")}`,
    { ...inProd, nodeRef: { name: "node-1" } },
    { annotations },
  );
  await world.workload(`${other}/control`, 1);
  await world.expectCondition(NetworkInterface, `${other}/${nicOf("victim")}`, "Programmed", "WaitingForPod");
  expect(await victim.run("ip", "-brief", "address")).not.toContain("10.9.");
  await world.kubectl(["delete", "namespace", other, "--wait=false"]);
});

test("the lab runs a Pod with its environment, volumes, init containers and restarts", async ({ world }) => {
  await world.client.create(ConfigMap, {
    metadata: world.ref(ConfigMap, "settings"),
    data: { colour: "red" },
  });
  await world.client.create(Secret, { metadata: world.ref(Secret, "keys"), stringData: { key: "hush" } });
  const shell = (name, script, more) => {
    const volumeMounts = [
      { name: "scratch", mountPath: "/var/lib/scratch" },
      { name: "keys", mountPath: "/etc/keys" },
    ];
    return { name, image: "sh", command: ["sh", "-c", script], volumeMounts, ...more };
  };
  const env = [
    { name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
    { name: "BOTH", value: "$(colour) on $(NODE)" },
  ];
  const script =
    "cd /var/lib/scratch; test -e again || { touch again; exit 1; }; echo $BOTH $(cat made /etc/keys/key); ! touch /usr/x 2>/dev/null";
  const { metadata } = await world.create(Pod, "job", {
    nodeName: "node-2",
    restartPolicy: "OnFailure",
    initContainers: [shell("first", "echo made > /var/lib/scratch/made")],
    containers: [shell("main", script, { env, envFrom: [{ configMapRef: { name: "settings" } }] })],
    volumes: [
      { name: "scratch", emptyDir: {} },
      { name: "keys", secret: { secretName: "keys" } },
    ],
  });
  await world.expectStatus(Pod, "job", { phase: "Succeeded", containerStatuses: [{ restartCount: 1 }] });
  const pods = world.lab.cluster.path("node-2-root/pods");
  const dir = readdirSync(pods).find((name) => name.endsWith(metadata.uid));
  expect(readFileSync(join(pods, dir, "main.log"), "utf8")).toBe("red on node-2 made hush\n");
});
