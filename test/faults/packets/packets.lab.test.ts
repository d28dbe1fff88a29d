import { test as base, describe, expect } from "vitest";
import { OVERLAY, routerNetns } from "../../../src/agent/names.ts";
import { Network } from "../../../src/api/network.ts";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { begin } from "./faults.ts";
import { judge } from "./judge.ts";
import { Site } from "./site.ts";
import { bare } from "./steps.ts";
import { runSeed, runTrial, storyOf } from "./trial.ts";

const test = base.extend({
  shared: [
    async ({}, use) => {
      const shared = {};
      await use(shared);
      await shared.site?.close();
    },
    { scope: "file" },
  ],
  site: async ({ shared, skip }, use) => use((shared.site ??= await Site.start(skip))),
});

const CLOSED = { app: "web", priority: 0, direction: "Ingress", rules: [] };

/** Plants a fault until the probes have shown a problem. Gives all the problems. */
async function problemsWith(site, changes, plant) {
  const { problems } = await runTrial(site, bare(changes), async () => {
    const mend = await plant();
    const found = async () => judge(site.tenants.timeline, await site.prober.do("probes")).problems;
    await expect.poll(found, { interval: 250 }).not.toEqual([]).finally(mend);
  });
  return problems.map(({ text }) => text);
}

/** Runs a command in red's router on node-1, while the agent there cannot repair it. */
async function tamper(site, ...command) {
  const thaw = await begin(site, { target: "node-1", name: "frozen" });
  const { status } = await site.client.get(Network, { namespace: "red", name: "prod" });
  await site.lab.sandbox.run(routerNetns("node1", status.id), command);
  return thaw;
}

test("no promise is broken under a seed", async ({ site }) => {
  const outcome = await runSeed(site, 4);
  expect(outcome.problems, storyOf(outcome)).toEqual([]);
  expect(outcome.counts.required).toBeGreaterThan(100);
});

test("a policy that admits a peer's Pods does not admit those of the next peer with the same addresses", async ({
  site,
}) => {
  const fromRed = { ...CLOSED, rules: [{ action: "Allow", peer: { namespace: "red" } }] };
  const peerings = { "red/peering": "green", "blue/peering": "green", "green/peering": "red" };
  const outcome = await runTrial(site, bare({ ...peerings, "green/kubernetes/0": fromRed }), async () => {
    const catchUp = await begin(site, { target: "node-3", name: "lagging", resources: ["networkpolicies"] });
    await site.tenants.perform({ key: "green/peering", value: "blue" });
    const isBlueOnNode3 = ({ from, host, isAnswered }) =>
      from === "blue/b" && host === "10.1.200.9" && isAnswered;
    const answers = async () => (await site.prober.do("probes")).filter(isBlueOnNode3).length;
    await expect.poll(answers, { interval: 250 }).toBeGreaterThan(3).finally(catchUp);
  });
  expect(outcome.problems, storyOf(outcome)).toEqual([]);
});

describe("the checker catches", () => {
  test("a link between two tenants", async ({ site }) => {
    const problems = await problemsWith(site, {}, async () => {
      const places = await site.tenants.places();
      const [red, green] = ["red/c", "green/c"].map((id) => places.find((one) => one.id === id).netns);
      const { sandbox } = site.lab;
      await sandbox.ip(red, [`link add leak up type veth peer name leak netns ${green}`]);
      await sandbox.ip(green, ["link set leak up", "route add 10.0.200.9 dev leak"]);
      await sandbox.ip(red, ["route add 10.1.200.9 dev leak"]);
      return () => sandbox.ip(red, ["link delete leak"]);
    });
    expect(problems).toContain("UDP from red/c to 10.1.200.9 reached a stranger, green/c");
  });

  test("a router that has lost its rules", async ({ site }) => {
    const problems = await problemsWith(site, { "red/policy/0": CLOSED }, () =>
      tamper(site, "nft", "flush", "ruleset"),
    );
    expect(problems).toContain(
      "UDP from red/a to 10.0.200.9 reached red/c, though every version of Ingress of red/c forbids it",
    );
  });

  test("a router that has lost its link to the overlay", async ({ site }) => {
    const problems = await problemsWith(site, {}, () => tamper(site, "ip", "link", "set", OVERLAY, "down"));
    expect(problems).toContain("UDP from red/a to 10.0.200.2 was cut, though every version allows it");
  });

  test("a status that says Ready before the nodes have the policy", async ({ site }) => {
    const problems = await problemsWith(site, {}, async () => {
      const thaws = ["operator", "node-1"].map((target) => begin(site, { target, name: "frozen" }));
      await site.tenants.perform({ key: "red/policy/0", value: CLOSED });
      const policy = await site.client.get(NetworkPolicy, { namespace: "red", name: "policy-0" });
      const lastTransitionTime = policy.metadata.creationTimestamp;
      const ready = { type: "Ready", status: "True", reason: "Ready", message: "", lastTransitionTime };
      await site.client.updateStatus(NetworkPolicy, policy, {
        conditions: [{ ...ready, observedGeneration: 1 }],
      });
      return () => thaws.forEach((thaw) => thaw());
    });
    expect(problems).toContain(
      "UDP from red/a to 10.0.200.9 reached red/c, though status said that Ingress of red/c forbade it",
    );
  });
});
