// Upgrades the last release to this version by the documented steps, under traffic.

import { expect, onTestFinished, test } from "vitest";
import { NetworkPolicyRule } from "../../src/api/network-policy-rule.ts";
import { RetainedIP } from "../../src/api/retained-ip.ts";
import { awsEnvironment } from "../../src/lab/moto.ts";
import { inspect } from "../support/cli.ts";
import { LabWorld } from "../support/lab/world.ts";
import { writeBackup } from "./backup.ts";
import { holdingsIn, lacking } from "./holdings.ts";
import { kernelOf, wipeKernel } from "./kernel.ts";
import { Probes } from "./probes.ts";
import { ReleaseLab } from "./release-lab.ts";
import {
  changePolicyPeers,
  createTenants,
  expectAllReady,
  podsOf,
  rollOut,
  startTraffic,
} from "./tenants.ts";

const PROXIES = "netloom.dev/proxy-of=front";
/** Its role lacks a permission, and its agents report the requests that their own shutdown cuts off. */
const FLAWS_OF_THE_RELEASE = /cannot set an ownerRef|The client is destroyed/;
/** What `netloom upgrade check` must find among the release's examples. */
const AFFECTED = {
  "rate-limits": ["RateLimitPolicy api"],
  "replaced-proxies": ["Gateway front"],
  "mutual-tls": ["HTTPRoute canary", "ServiceExport storefront"],
  "iam-policy": ["NetworkClass aws-eu"],
  "class-selectors": ["NetworkClass aws-eu"],
  "eni-ingress": ["Network prod"],
  "functions-image": ["Runtime functions"],
  "calico-values": ["CalicoConfig east"],
  "restart-pods": ["Pod storefront", "Pod storefront"],
  "nat-zones": ["NATGateway egress"],
};

async function storefronts(world) {
  const pods = await podsOf(world, "app=storefront");
  return pods.map(({ metadata, status }) => ({
    uid: metadata.uid,
    restarts: status.containerStatuses[0].restartCount,
    ready: status.conditions.find(({ type }) => type === "Ready"),
  }));
}

/** The kernel must be as this version makes it from nothing. */
async function expectNothingStale(lab) {
  const look = async () => (await Promise.all(lab.nodes.map((node) => kernelOf(lab, node)))).flat();
  const upgraded = await look();
  expect(upgraded).toContainEqual(expect.stringMatching(/^node3-\d+: table inet netloom . chain forward/));
  expect(upgraded).toContainEqual(expect.stringMatching(/^node3-\d+: netloom \w+ has /));
  await Promise.all(
    lab.nodes.map(async (node) => {
      await lab.agents.get(node.name).stop();
      await wipeKernel(lab, node);
      await lab.startAgent(node);
    }),
  );
  const differences = async () => {
    const fresh = await look();
    return { stale: lacking(upgraded, fresh), missing: lacking(fresh, upgraded) };
  };
  await expect.poll(differences, { interval: 500, timeout: 15_000 }).toEqual({ stale: [], missing: [] });
}

test("an upgrade from the last release keeps every address and connection", { timeout: 300_000 }, async ({
  skip,
}) => {
  const lab = await ReleaseLab.open(skip);
  onTestFinished(() => lab.close());
  await lab.start();
  const world = Object.assign(new LabWorld(lab), { namespace: "shop" });
  const probes = new Probes();
  onTestFinished(() => probes.stop().then(() => world.close()));
  const netloom = (...args) => inspect(world, args, { env: awsEnvironment(lab.cluster.awsEndpoint) });

  await createTenants(world);
  await startTraffic(world, probes);
  await expectAllReady(world);
  if (process.env.NETLOOM_WRITE_BACKUP) await writeBackup(lab);

  // The proxies are replaced, and their addresses go with them.
  const proxies = (await podsOf(world, PROXIES)).map(({ metadata }) => metadata.name);
  const held = (await holdingsIn(world)).filter((line) => !proxies.some((name) => line.includes(name)));
  const pods = await storefronts(world);
  const step = async (name, action) => {
    await probes.during(name, action);
    expect.soft(lacking(held, await holdingsIn(world)), `lost after ${name}`).toEqual([]);
  };

  const { status, json } = await netloom("upgrade", "check", "-o", "json");
  const named = ({ id, objects }) => [
    id,
    objects.map(({ kind, name }) => `${kind} ${name.replace(/-\w+-\w{5}$/, "")}`),
  ];
  expect.soft({ status, ...Object.fromEntries(json.changes.map(named)) }).toEqual({ status: 1, ...AFFECTED });

  const [first, second, last] = lab.nodes;
  const releasedAgents = [...lab.agents.values()];
  await step("the CRDs", () => lab.upgradeCrds());
  await step("the manifest", () => lab.upgradeManifest());
  await step("the operator", () => lab.upgradeOperator());
  await step("a restart of an old agent", async () => {
    await lab.agents.get(last.name).stop("SIGTERM");
    await lab.startReleasedAgent(last);
  });
  await step("the first agent", () => lab.upgradeAgent(first));
  await step("a change that an old agent must follow", () => changePolicyPeers(world));
  for (const node of [second, last])
    await step(`the agent of ${node.name}, while a policy loses a peer`, () =>
      changePolicyPeers(world, (revoke) => lab.upgradeAgent(node, revoke)),
    );
  await step("the Gateway's proxies", async () => {
    await rollOut(world);
    const names = async () => (await podsOf(world, PROXIES)).map(({ metadata }) => metadata.name);
    await expect
      .poll(async () => lacking(proxies, await names()), { interval: 250, timeout: 60_000 })
      .toEqual(proxies);
    await expectAllReady(world);
  });

  await probes.expectNoFailure();
  expect.soft(await storefronts(world)).toEqual(pods);
  expect.soft(await netloom("audit")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/cloud resources: no duplicate, leak or mismatch/),
  });
  expect.soft(await world.names(RetainedIP, "blog")).toEqual(["203.0.113.200"]);
  expect.soft(await world.names(NetworkPolicyRule)).toEqual([]);
  expect.soft(world.agentErrors()).toEqual([]);
  const complaints = releasedAgents.flatMap(({ log }) => log.match(/.*"level":"error".*/g) ?? []);
  expect.soft(complaints.filter((line) => !FLAWS_OF_THE_RELEASE.test(line))).toEqual([]);
  expect.soft(lab.operator.daemon.log).not.toContain('"level":"error"');
  await expectNothingStale(lab);
});
