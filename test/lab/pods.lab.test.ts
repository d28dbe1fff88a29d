import { realpathSync } from "node:fs";
import { get } from "node:https";
import { expect } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { EndpointSlice, Pod, Service } from "../../src/api/workloads.ts";
import { API_SERVICE } from "../../src/lab/cluster.ts";
import { CLUSTER_DNS } from "../../src/lab/guests/network.ts";
import { OUT4, testInLab } from "../support/lab/fixture.ts";
import { pod } from "../support/lab/pods.ts";
import { gateway, inProd } from "../support/objects.ts";
import { annotated, expectPodCondition } from "../support/workloads.ts";

const test = testInLab("file", { pods: true, services: true, images: { shell: realpathSync("/bin/sh") } });

const SERVER = 'require("http").createServer((_, reply) => reply.end("hello")).listen(8080)';
const CLIENT =
  'fetch("http://web").then(async (reply) => process.exit(await reply.text() === "hello" ? 0 : 1))';

async function run(world, name, nodeName, command, container = {}, spec = {}) {
  await world.expectServiceAccount();
  const containers = [{ name: "main", image: "node", command, ...container }];
  await world.create(Pod, name, { nodeName, containers, ...spec }, { labels: { app: name } });
  await expectPodCondition(world, name, { type: "Ready", status: "True" });
}

test.for([
  ["outside any Network", {}],
  ["in a Network", { network: "prod" }],
])("a Pod %s reaches a Service by its short name", async ([, labels], { world }) => {
  await world.label(Namespace, world.namespace, annotated(labels));
  await world.create(Service, "web", { selector: { app: "web" }, ports: [{ port: 80, targetPort: 8080 }] });
  const readinessProbe = { exec: { command: ["node", "-e", CLIENT] }, periodSeconds: 1, timeoutSeconds: 5 };
  await Promise.all([
    run(world, "web", "node-1", ["node", "-e", SERVER]),
    run(world, "client", "node-2", ["node", "-e", SERVER], { readinessProbe }),
  ]);
});

test("cluster DNS shows a Pod its Network's Services, and hides the others", async ({ world }) => {
  await world.label(Namespace, world.namespace, annotated({ network: "prod" }));
  const other = await world.newNamespace();
  world.afterwards(() => world.remove(Namespace, other));
  const ports = [{ port: 80 }];
  const [own, hidden] = await Promise.all(
    ["own", `${other}/hidden`].map(
      async (key) => (await world.create(Service, key, { ports })).spec.clusterIP,
    ),
  );
  const nameOf = (service, namespace = world.namespace) => `${service}.${namespace}.svc.cluster.local`;
  for (const [name, target] of [
    ["dangling", "missing"],
    ["alias", "hidden"],
  ])
    await world.create(Service, name, { type: "ExternalName", externalName: nameOf(target, other) });
  const client = await pod(world, "client", { annotations: {} });

  const ask = async (host, server, verb, subject) => {
    const script = `const r = new dns.promises.Resolver({ timeout: 500, tries: 1 }); r.setServers(["${server}"]);
      r.${verb}("${subject}").then(String, ({ code }) => code).then(console.log)`;
    return (await host.run(process.execPath, "-e", script)).trim();
  };
  const lookUp = (name) => ask(client, CLUSTER_DNS, "resolve4", name);
  await expect.poll(() => ask(world.host("node-1"), CLUSTER_DNS, "resolve4", nameOf("alias"))).toBe(hidden);
  await expect.poll(() => lookUp(nameOf("own"))).toBe(own);
  expect(
    await Promise.all(
      [nameOf("kubernetes", "default"), nameOf("hidden", other), nameOf("alias"), nameOf("dangling")].map(
        lookUp,
      ),
    ),
  ).toEqual([API_SERVICE.host, "ENOTFOUND", "ENODATA", "ENODATA"]);
  expect(await Promise.all([own, hidden].map((ip) => ask(client, CLUSTER_DNS, "reverse", ip)))).toEqual([
    nameOf("own"),
    "ENOTFOUND",
  ]);

  // Without the redirection in its own namespace, a Pod gets no answer at all.
  await client.run("nft", "flush ruleset");
  expect(await lookUp(nameOf("hidden", other))).toBe("ETIMEOUT");
});

const kubectlIn = (world) => (args, options) =>
  world.lab.cluster.kubectl([`--namespace=${world.namespace}`, ...args], options);

test("a Pod's lookups through cluster DNS open what its policy names", async ({ world }) => {
  await world.label(Namespace, world.namespace, annotated({ network: "prod" }));
  await Promise.all([gateway(world), world.outside.serve(80)]);
  const client = await pod(world, "client", { annotations: {}, labels: { app: "client" } });

  // The lab's cluster DNS has no other zone, so a Service stands in for a name outside.
  await world.create(Service, "partner", { clusterIP: "None", ports: [{ port: 80 }] });
  await world.client.create(EndpointSlice, {
    metadata: { ...world.ref(EndpointSlice, "partner"), labels: { "kubernetes.io/service-name": "partner" } },
    addressType: "IPv4",
    endpoints: [{ addresses: [OUT4] }],
    ports: [{ port: 80 }],
  });
  const name = `partner.${world.namespace}.svc.cluster.local`;
  await expect.poll(() => client.do("lookUp", CLUSTER_DNS, name).catch(String)).toEqual([OUT4]);
  await world.create(NetworkPolicy, "partner", {
    ...inProd,
    networkInterfaceSelector: { matchLabels: { app: "client" } },
    egress: [{ to: [{ domainNames: [name] }], ports: [{ port: 80 }] }],
  });
  await world.ready(NetworkPolicy, "partner");
  await client.cannotReach(OUT4, 80);
  const answer = await client.do("callName", { server: CLUSTER_DNS, name, port: 80, timeoutMs: 900 });
  expect(answer).toMatchObject({ name: "outside" });
});

test("exec passes on streams and the exit code, in a container whose image is a local program", async ({
  world,
}) => {
  const kubectl = kubectlIn(world);
  const container = {
    image: "example.test/tools/shell:1",
    args: ["-c", "exec sleep 600"],
    env: [{ name: "WORD", value: "own" }],
  };
  await run(world, "box", "node-2", undefined, container);
  const exec = (script, options) => kubectl(["exec", "-i", "box", "--", "/shell", "-c", script], options);

  const input = "0123456789\n".repeat(200_000);
  expect((await exec("cat", { input })) === input).toBe(true);
  expect(await exec("echo $WORD", { input })).toBe("own\n");
  await expect(exec("echo bad >&2; exit 7")).rejects.toThrow(/bad\n.*exit code 7/);
  const { podIP } = (await world.get(Pod, "box")).status;
  expect(await exec("ip -brief address")).toContain(podIP);
  const version = 'fetch("https://kubernetes.default/version").then((reply) => console.log(reply.status))';
  const trust = "NODE_EXTRA_CA_CERTS=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";
  expect(await exec(`${trust} node -e '${version}'`)).toBe("200\n");
});

test("logs has a container's output, and follows it to its end", async ({ world }) => {
  const kubectl = kubectlIn(world);
  const script = "echo one; echo two >&2; until [ -e /tmp/go ]; do sleep 0.1; done; echo three";
  const readinessProbe = { exec: { command: ["echo", "probed"] } };
  await run(world, "talker", "node-1", ["sh", "-c", script], { readinessProbe }, { restartPolicy: "Never" });
  await expect.poll(() => kubectl(["logs", "talker"])).toBe("one\ntwo\n");
  const followed = kubectl(["logs", "--follow", "talker"]);
  expect(await kubectl(["logs", "--tail=1", "talker"])).toBe("two\n");
  expect(await kubectl(["logs", "--tail=1", "--limit-bytes=2", "talker"])).toBe("tw");
  expect(await kubectl(["logs", "--since=1h", "talker"])).toBe("one\ntwo\n");
  await expect.poll(() => kubectl(["logs", "--since=1s", "talker"]), { interval: 250 }).toBe("");
  await expect(kubectl(["logs", "--timestamps", "talker"])).rejects.toThrow(
    "do not support the option timestamps",
  );
  await kubectl(["exec", "talker", "--", "touch", "/tmp/go"]).catch(() => "it may end with its container");
  expect(await followed).toBe("one\ntwo\nthree\n");
});

test("a node's kubelet answers no client without the API server's certificate", async ({ world }) => {
  const path = "--output=jsonpath={.status.daemonEndpoints.kubeletEndpoint.Port}";
  const port = Number(await kubectlIn(world)(["get", "node", "node-1", path]));
  const asked = new Promise((resolve, reject) =>
    get({ host: "127.0.0.1", port, rejectUnauthorized: false }, resolve).on("error", reject),
  );
  await expect(asked).rejects.toThrow(/certificate required/);
});
