import { expect } from "vitest";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { Pod, StatefulSet } from "../../src/api/workloads.ts";
import { test as base } from "../support/memory/world.ts";
import { allocatedIP, network, nic, pool } from "../support/objects.ts";
import { annotate, expectPodCondition, expectWarning, GATE, nicOf } from "../support/workloads.ts";
import { addressed, containers, pod } from "./controllers.support.ts";

// No kubelet and no workload controller runs here. The lab's tests have those.
const test = base.extend({
  world: async ({ bare }, use) => {
    bare.startOperator();
    await Promise.all([pool(bare), network(bare, { subnets: [{ name: "db", prefixes: ["10.0.9.0/24"] }] })]);
    await use(bare);
    await bare.checkInvariants();
    for (const kind of [StatefulSet, Pod])
      for (const name of await bare.names(kind)) await bare.remove(kind, name);
  },
});

test("a Pod's interface has its labels and what it asks for, and goes when the Pod ends", async ({
  world,
}) => {
  const ip = await allocatedIP(world, "front");
  await pod(
    world,
    "a",
    { subnet: "db", ips: "10.0.9.7", "public-ip": "front" },
    {},
    { labels: { app: "web" } },
  );
  await world.expectStatus(NetworkInterface, nicOf("a"), { ips: ["10.0.9.7"], publicIPs: [{ ip }] });
  await world.label(Pod, "a", { app: null, tier: "db" });
  await expect
    .poll(async () => (await world.get(NetworkInterface, nicOf("a"))).metadata.labels)
    .toEqual({ tier: "db", "netloom.dev/pod-namespace": world.namespace });

  await annotate(world, Pod, "a", { ips: "nonsense" });
  await expectWarning(world, "a", /netloom.dev\/ips is "nonsense"/);
  for (const slip of [{ ips: "10.0.8.7" }, { ips: null, subnet: "bd" }, { network: "prodd" }]) {
    await annotate(world, Pod, "a", slip);
    await expectWarning(
      world,
      "a",
      new RegExp(`netloom.dev/${Object.keys(slip).at(-1)} .*nothing is changed`),
    );
  }
  expect((await addressed(world, "a")).ips).toEqual(["10.0.9.7"]);

  await world.patchStatus(Pod, "a", { phase: "Succeeded" });
  await world.expectGone(NetworkInterface, nicOf("a"));
});

test("a Pod that cannot join is told why, in an Event and its readiness gate", async ({ world }) => {
  await nic(world, nicOf("taken"));
  await Promise.all([
    pod(world, "lost", { network: "nowhere" }, GATE),
    pod(world, "host", {}, { hostNetwork: true }),
    pod(world, "taken"),
  ]);
  await expectWarning(world, "lost", /^annotation netloom.dev\/network: .*nowhere/);
  await expectPodCondition(world, "lost", {
    type: "netloom.dev/ready",
    status: "False",
    reason: "NetworkNotFound",
  });
  await expectWarning(world, "host", /hostNetwork/);
  await expectWarning(world, "taken", /is not this Pod's/);
});

test("a StatefulSet's interface waits for its next Pod, also across a restart of the operator", async ({
  world,
}) => {
  const labels = { app: "db" };
  const set = await world.create(StatefulSet, "db", {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
  });
  const ownerReferences = [
    { apiVersion: "apps/v1", kind: "StatefulSet", name: "db", uid: set.metadata.uid, controller: true },
  ];
  await pod(world, "db-0", {}, {}, { ownerReferences });
  const { ips } = await addressed(world, "db-0");
  const holder = async () =>
    (await world.get(NetworkInterface, nicOf("db-0"))).metadata.annotations["netloom.dev/pod-uid"];
  await world.remove(Pod, "db-0");
  await expect.poll(holder).toBeUndefined();
  await world.restartOperator();
  await pod(world, "other");
  expect((await addressed(world, "other")).ips).not.toEqual(ips);

  const next = await pod(world, "db-0", {}, {}, { ownerReferences });
  await expect.poll(holder).toBe(next.metadata.uid);
  expect((await addressed(world, "db-0")).ips).toEqual(ips);
  await world.remove(Pod, "db-0");
  await world.edit(StatefulSet, "db", { replicas: 0 });
  await world.expectGone(NetworkInterface, nicOf("db-0"));
});
