import { expect } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { Pod, Service } from "../../src/api/workloads.ts";
import { testWithServices as test } from "../support/lab/fixture.ts";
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
