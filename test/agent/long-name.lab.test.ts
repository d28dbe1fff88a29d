import { expect } from "vitest";
import { Instance } from "../../src/api/instance.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { Node } from "../../src/api/node.ts";
import { testInLab } from "../support/lab/fixture.ts";
import { nic } from "../support/objects.ts";

const test = testInLab("file", { nodes: 2, certificates: true });

/** As long as Kubernetes allows, and alike but for the last character. */
const NAMES = ["1", "2"].map((last) => `${"n".repeat(222)}.${"m".repeat(29)}${last}`);

test("Nodes with names of 253 characters get certificates, carry traffic and serve a balancer", async ({
  world,
}) => {
  const { lab } = world;
  for (const [at, node] of lab.nodes.entries()) {
    await lab.agents.get(node.name).stop();
    await world.remove(Node, node.name);
    await lab.startAgent(node, [`--node-name=${NAMES[at]}`]);
    await expect.poll(() => world.get(Node, NAMES[at])).toBeDefined();
    await world.ready(Node, NAMES[at]);
  }
  await nic(world, "client", { nodeRef: { name: NAMES[0] } });
  await nic(world, "server", { nodeRef: { name: NAMES[1] } }, { app: "web" });
  const client = await world.attached("client");
  const server = await (await world.attached("server")).serve(80);
  await client.reachesBoth(server.v4, 80, { from: client.v4 });

  await world.create(LoadBalancer, "web", {
    networkRef: { name: "prod" },
    type: "Public",
    ports: [{ port: 80 }],
    networkInterfaceSelector: { matchLabels: { app: "web" } },
  });
  const { ips } = await world.ready(LoadBalancer, "web");
  await world.outside.reaches(ips[0].ip, 80);
  expect((await world.list(Instance)).map(({ spec }) => spec.nodeRef.name).sort()).toEqual(NAMES);
  expect((await world.reports()).map(({ nodeName }) => nodeName).sort()).toEqual(NAMES);
});
