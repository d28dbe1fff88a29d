import { expect } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { Pod, Service } from "../../src/api/workloads.ts";
import { API_SERVICE } from "../../src/lab/cluster.ts";
import { CLUSTER_DNS } from "../../src/lab/guests/network.ts";
import { testWithServices as test } from "../support/lab/fixture.ts";
import { pod } from "../support/lab/pods.ts";
import { annotated, expectPodCondition } from "../support/workloads.ts";

const SERVER = 'require("http").createServer((_, reply) => reply.end("hello")).listen(8080)';
const CLIENT =
  'fetch("http://web").then(async (reply) => process.exit(await reply.text() === "hello" ? 0 : 1))';

async function run(world, name, nodeName, command, container = {}) {
  await world.expectServiceAccount();
  const containers = [{ name: "main", image: "node", command, ...container }];
  await world.create(Pod, name, { nodeName, containers }, { labels: { app: name } });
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
  await world.create(Service, "alias", { type: "ExternalName", externalName: nameOf("hidden", other) });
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
      [nameOf("kubernetes", "default"), nameOf("hidden", other), nameOf("alias")].map(lookUp),
    ),
  ).toEqual([API_SERVICE.host, "ENOTFOUND", "ENOTFOUND"]);
  expect(await Promise.all([own, hidden].map((ip) => ask(client, CLUSTER_DNS, "reverse", ip)))).toEqual([
    nameOf("own"),
    "ENOTFOUND",
  ]);

  // Without the redirection in its own namespace, a Pod gets no answer at all.
  await client.run("nft", "flush ruleset");
  expect(await lookUp(nameOf("hidden", other))).toBe("ETIMEOUT");
});
