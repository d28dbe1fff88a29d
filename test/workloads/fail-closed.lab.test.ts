// No container of a Pod that asks for a Network runs outside it.

import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { OWN_CONFIG } from "../../src/agent/cni/conflist.ts";
import { ClusterNode, Namespace } from "../../src/api/builtin.ts";
import { Network } from "../../src/api/network.ts";
import { Node } from "../../src/api/node.ts";
import { Pod } from "../../src/api/workloads.ts";
import { FOREVER, PODS_UNTIL } from "../../src/node/pods.ts";
import { inspect } from "../support/cli.ts";
import { testWithPods as test } from "../support/lab/fixture.ts";
import { createPod, joined, pod } from "../support/lab/pods.ts";
import { expectPodCondition, expectWarning } from "../support/workloads.ts";

const READY = { type: "Ready", status: "True" };
const UNSCHEDULABLE = { type: "PodScheduled", reason: "Unschedulable" };
const on = (node) => ({ nodeSelector: { "kubernetes.io/hostname": node } });

async function expectOpen(world, node, isOpen) {
  const label = async () => (await world.get(ClusterNode, node)).metadata.labels[PODS_UNTIL] === FOREVER;
  await expect.poll(label).toBe(isOpen);
}

function restoreAgent(world, number) {
  world.afterwards(async () => {
    await world.restartAgent(number);
    await expectOpen(world, `node-${number}`, true);
  });
}

async function evictions(world, state) {
  const text = await (await fetch(world.lab.operator.metricsUrl)).text();
  return Number(new RegExp(`^netloom_pod_evictions_total{state="${state}"} (\\d+)`, "m").exec(text)[1]);
}

test("a Pod waits for a node whose plugin cannot be installed, and starts once it is", async ({ world }) => {
  world.expectsErrors = true;
  await world.restartAgent(2, ["--cni-plugin=/nowhere"]);
  await world.expectCondition(Node, "node-2", "PodsCanJoin", "PluginNotInstalled");
  await expectOpen(world, "node-2", false);
  expect((await inspect(world, ["status"])).stdout).toMatch(
    /Pods can join on 2\n +No Pods on node-2 +PluginNotInstalled: /,
  );

  await createPod(world, "selects", on("node-2"));
  await createPod(world, "names", { nodeName: "node-2" });
  await createPod(world, "plain", { ...on("node-2"), annotations: {} });
  await expectPodCondition(world, "plain", READY);
  for (const name of ["selects", "names"]) {
    await expectPodCondition(world, name, UNSCHEDULABLE);
    await expectWarning(world, name, /Pods cannot join Networks on 1 node/);
  }

  await world.restartAgent(2);
  for (const name of ["selects", "names"])
    expect((await joined(world, name)).status.attachment.node).toBe("node-2");
});

test("a node whose agent is down, or has no CNI plugin, gets no new Pod", async ({ world }) => {
  restoreAgent(world, 3);
  await world.restartAgent(3, ["--lease-duration=2s"]);
  await world.lab.agents.get("node-3").stop();
  await world.expectCondition(Node, "node-3", "PodsCanJoin", "AgentDown");
  await expectOpen(world, "node-3", false);

  await world.lab.startAgent(world.lab.nodes[2], ["--cni-bin-dir=", "--cni-conf-dir="]);
  await world.expectCondition(Node, "node-3", "PodsCanJoin", "CNIDisabled");
  await createPod(world, "late", on("node-3"));
  await expectPodCondition(world, "late", UNSCHEDULABLE);
});

test("a drained node gets no new Pod, and the Pods that it has still match it", async ({ world }) => {
  await pod(world, "before", on("node-1"));
  await world.edit(Node, "node-1", { drain: true });
  world.afterwards(() =>
    world.edit(Node, "node-1", { drain: false }).then(() => expectOpen(world, "node-1", true)),
  );
  await expectOpen(world, "node-1", false);

  await createPod(world, "after", on("node-1"));
  await expectPodCondition(world, "after", UNSCHEDULABLE);
  expect((await pod(world, "anywhere")).status.attachment.node).not.toBe("node-1");

  // A kubelet that restarts checks this again.
  const { nodeAffinity } = (await world.get(Pod, "before")).spec.affinity;
  const [{ matchExpressions }] =
    nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms;
  const until = (await world.get(ClusterNode, "node-1")).metadata.labels[PODS_UNTIL];
  expect(Number(until)).toBeGreaterThan(Number(matchExpressions[0].values[0]));
});

/** Takes Netloom out of node-2's chain behind its agent's back. */
async function unchainUnnoticed(world) {
  restoreAgent(world, 2);
  await world.restartAgent(2, ["--lease-duration=10m"]);
  world.lab.agents.get("node-2").signal("SIGSTOP");
  const own = join(world.lab.pods.foldersOf(world.lab.nodes[1]).confDir, OWN_CONFIG);
  renameSync(own, `${own}.cilium_bak`);
}

test("where the runtime skips the plugin unnoticed, no container runs, and the Pod is deleted and counted", async ({
  world,
}) => {
  const before = await evictions(world, "stopped");
  const witness = await world.host("node-2").serve(7400);
  await unchainUnnoticed(world);
  const calls = (name) => ({ nodeName: "node-2", env: { FIRST_CALLS: "192.0.2.2:7400" }, labels: { name } });

  await createPod(world, "raced", calls("raced"));
  await expectWarning(world, "raced", /stopped before it ran outside its Network.*node-2/);
  await world.expectGone(Pod, "raced");
  expect(await evictions(world, "stopped")).toBe(before + 1);
  expect(await witness.do("heard", 7400)).toEqual([]);

  await createPod(world, "plain", { ...calls("plain"), annotations: {} });
  await expect.poll(() => witness.do("heard", 7400)).toHaveLength(1);
});

test("the node keeps the cluster's link closed when the Pod gets round its own rules", async ({ world }) => {
  const [node, other] = await Promise.all([
    world.host("node-1").serve(7401),
    world.host("node-2").serve(7401),
  ]);
  const inside = await pod(world, "raw", { nodeName: "node-1" });
  const gateway = "10.244.1.1";
  const claim = (ip) => inside.run("arping", "-c1", "-w1", "-I", "eth0", "-s", ip, gateway);
  const forged = "10.244.1.200";
  await inside.run("nft", "flush", "ruleset");
  await inside.ip(
    `address add ${forged}/32 dev eth0`,
    ...[forged, inside.podIP].map((ip) => `rule add pref 1 from ${ip} table 176`),
  );

  const expectClosed = async () => {
    await node.reaches(inside.podIP, 9000);
    await claim(inside.podIP);
    await Promise.all([
      ...[inside.podIP, forged].flatMap((from) =>
        [gateway, "192.0.2.2"].map((to) => inside.cannotReach(to, 7401, { from })),
      ),
      node.cannotReach(inside.podIP, 8080),
      other.cannotReach(inside.podIP, 9000),
      expect(claim(forged)).rejects.toThrow(/arping/),
    ]);
    expect([...(await node.do("heard", 7401)), ...(await other.do("heard", 7401))]).toEqual([]);
  };
  await expectClosed();
  const tables = () => node.run("nft", "list", "tables", "netdev");
  const guards = await tables();
  await node.run("nft", "flush", "ruleset");
  await expect.poll(tables).toContain(guards.trim().split("\n").at(-1));
  await expectClosed();

  // The control: without the node's rules, the same calls arrive.
  restoreAgent(world, 1);
  await world.lab.agents.get("node-1").stop();
  await node.run("nft", "flush", "ruleset");
  await inside.reachesBoth("192.0.2.2", 7401, {}, { from: inside.podIP });
});

test("api-access opens the API server alone, even inside the Network's prefix, and cluster-ports those ports", async ({
  world,
}) => {
  await world.create(Network, "wide", { prefixes: ["10.96.0.0/12"] });
  await world.label(Namespace, world.namespace, { "netloom.dev/cluster-access": "allowed" });
  const node = world.host("node-1");
  await node.do("serve", [7402], "10.96.0.1");
  const inWide = (name, more) =>
    pod(world, name, { nodeName: "node-1", annotations: { network: "wide", ...more } });
  const [plain, narrow, open] = await Promise.all([
    inWide("plain", { ips: "10.100.0.1" }),
    inWide("narrow", { ips: "10.100.0.2", "api-access": "true", "cluster-ports": "8080" }),
    inWide("open", { ips: "10.100.0.3", "cluster-access": "true" }),
  ]);

  const connect = (host) => host.run("timeout", "2", "bash", "-c", "exec 3<>/dev/tcp/10.96.0.1/443");
  await Promise.all([connect(narrow), connect(open), expect(connect(plain)).rejects.toThrow(/failed/)]);
  await narrow.cannotReach("10.96.0.1", 7402, { from: narrow.podIP });
  const scraper = world.host("node-2");
  await scraper.reaches(narrow.podIP, 8080, { name: "narrow" });
  await Promise.all([scraper.cannotReach(narrow.podIP, 9000), scraper.cannotReach(plain.podIP, 8080)]);
});

test("a Pod whose namespace has lost its consent to cluster-access waits", async ({ world }) => {
  const consent = (value) => world.label(Namespace, world.namespace, { "netloom.dev/cluster-access": value });
  await consent("allowed");
  const annotations = { network: "prod", "cluster-access": "true" };
  await expect
    .poll(() =>
      createPod(world, "open", { annotations, schedulingGates: [{ name: "test/hold" }] }).catch(() => false),
    )
    .toBeTruthy();
  await consent("no");
  await world.edit(Pod, "open", { schedulingGates: null });
  await expectWarning(world, "open", /an administrator must label the namespace/);
  await consent("allowed");
  expect((await joined(world, "open")).podIP).toBeDefined();
});
