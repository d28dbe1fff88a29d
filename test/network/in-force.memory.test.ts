// An edit can leave a Node with nothing to enforce. Until that Node has heard, the edit is not in force.

import { digestOfImposed, Network } from "../../src/api/network.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { NodeReport } from "../../src/api/node-report.ts";
import { heartbeat } from "../node/health.support.ts";
import { expectEnforced, guardrail, named } from "../support/guardrails.ts";
import { test } from "../support/memory/world.ts";
import { addressedNic, network } from "../support/objects.ts";
import { nodes } from "../support/placement.ts";
import { policy } from "./policy/compiler.support.ts";

const NOTHING = { addresses: [], takesIn: [], draining: false, instances: [], balancers: [], policies: [] };

/** A Node with an interface of `prod`. Gives the function that reports as its agent. */
async function reporter(world) {
  await nodes(world, { n1: "a" });
  await heartbeat(world, "n1");
  await network(world);
  await addressedNic(world, "db", { nodeRef: { name: "n1" } }, { app: "db" });
  const networkID = Number((await world.status(Network, "prod")).id);
  const name = `n1.${networkID}`;
  const inForce = { ...NOTHING, resolvesPeers: true };
  await world.create(NodeReport, name, {
    nodeName: "n1",
    networkID,
    network: `${world.namespace}/prod`,
    held: [],
    inForce,
  });
  return (parts) =>
    parts ? world.edit(NodeReport, name, { inForce: parts }) : world.remove(NodeReport, name);
}

test("a policy waits for a Node whose interfaces it no longer selects", async ({ world }) => {
  const report = await reporter(world);
  const { name, uid } = (await policy(world, {})).metadata;
  await report({ policies: [{ name, uid, generation: 1, targets: 1 }] });
  await world.expectCondition(NetworkPolicy, "db", "Ready", true);

  await world.edit(NetworkPolicy, "db", { networkInterfaceSelector: { matchLabels: { app: "web" } } });
  await world.expectCondition(NetworkPolicy, "db", "Ready", "Programming", /Node n1/);
  await report({ policies: [] });
  await world.expectCondition(NetworkPolicy, "db", "Ready", true);
  await report();
});

test("a guardrail waits for a Network that it no longer bears on", async ({ world }) => {
  const report = await reporter(world);
  const egress = [{ action: "Accept", to: [{ networks: ["192.0.2.0/24"] }] }];
  await guardrail(world, "open", { egress });
  const { guardrails } = await world.expectStatus(Network, "prod", { guardrails: { policies: [{}] } });
  await report({ guardrails: ["open"], imposed: digestOfImposed({ guardrails }) });
  await expectEnforced(world, "open");

  await guardrail(world, "open", { egress, subject: { namespaces: named("another") } });
  await world.expectStatus(Network, "prod", { guardrails: { policies: [] } });
  await world.settle();
  await expectEnforced(world, "open", { status: "False", reason: "NotInForce" });
  await report({ guardrails: null });
  await expectEnforced(world, "open");
  await report();
});
