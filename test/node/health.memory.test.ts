import { expect } from "vitest";
import { Lease } from "../../src/api/builtin.ts";
import { Node } from "../../src/api/node.ts";
import { test } from "../support/memory/world.ts";
import { network, pool } from "../support/objects.ts";
import { balancer, expectPlaced, instance, nodes } from "../support/placement.ts";
import { heartbeat } from "./health.support.ts";

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world);
  await nodes(world, { n1: "a", n2: "b" });
});

test("when every Lease runs out at once, no Instance is evicted", async ({ world }) => {
  const stops = [await heartbeat(world, "n1"), await heartbeat(world, "n2")];
  await balancer(world);
  const before = await expectPlaced(world, "n1", "n2");

  for (const stop of stops) stop();
  await world.expectCondition(Node, "n1", "Ready", "AllLeasesExpired");
  await world.expectCondition(Node, "n2", "Ready", "AllLeasesExpired");
  await world.settle();
  const uids = (instances) => instances.map(({ metadata }) => metadata.uid);
  expect(uids(await expectPlaced(world, "n1", "n2"))).toEqual(uids(before));

  // Once one is heard again, the other's silence is its own.
  await heartbeat(world, "n2");
  await world.expectCondition(Node, "n1", "Ready", "LeaseExpired");
  await expectPlaced(world, "n2");
});

test("deleting a Lease does not make a Node one that is managed by hand", async ({ world }) => {
  (await heartbeat(world, "n1"))();
  await world.remove(Lease, "n1");
  await world.expectCondition(Node, "n1", "Ready", "LeaseExpired");
});

test("a cordon keeps Instances and takes no new ones", async ({ world }) => {
  await balancer(world);
  await expectPlaced(world, "n1", "n2");
  await world.edit(Node, "n1", { unschedulable: true });
  await world.settle();
  await instance(world, "late");
  await expectPlaced(world, "n1", "n2", "n2");
});

test("a drain moves a replica new before old, and then says Drained", async ({ world }) => {
  await world.edit(Node, "n2", { unschedulable: true });
  await world.settle();
  await balancer(world, "web", { replicas: 1 });
  await expectPlaced(world, "n1");

  await world.edit(Node, "n1", { drain: true });
  await expectPlaced(world, "n1", "~unbound");
  await world.expectCondition(Node, "n1", "Drained", "Draining", /1 Instance left/);

  await world.edit(Node, "n2", { unschedulable: false });
  await expectPlaced(world, "n2");
  await world.expectCondition(Node, "n1", "Drained", true);
  await world.expectCondition(Node, "n1", "Ready", true);
});
