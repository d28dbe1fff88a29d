import { expect } from "vitest";
import { DaemonSet } from "../../src/api/daemon-set.ts";
import { Instance } from "../../src/api/instance.ts";
import { Node } from "../../src/api/node.ts";
import { test } from "../support/memory/world.ts";
import { expectPlaced, instance, labelled, nodes, onNodes } from "../support/placement.ts";
import { daemonSet, edge, uids } from "./daemon-set.support.ts";

test("it keeps one pinned Instance on each admitted Node, following labels", async ({ world }) => {
  await daemonSet(world, { affinity: onNodes(labelled("edge", "Exists")) });
  await world.expectCondition(DaemonSet, "edge", "Scheduled", "NoNodes");
  await nodes(world, { n1: { edge: "" }, n2: { edge: "" }, n3: {} });
  const [first] = await expectPlaced(world, "n1", "n2");
  expect(first.spec.affinity).toEqual(
    onNodes({ matchFields: [{ key: "metadata.name", operator: "In", values: ["n1"] }] }),
  );
  await world.expectStatus(DaemonSet, "edge", { desired: 2, scheduled: 2, collisionCount: 0 });

  await world.label(Node, "n1", { edge: null });
  await world.label(Node, "n3", { edge: "" });
  await expectPlaced(world, "n2", "n3");
  await world.edit(Node, "n2", { drain: true });
  await expectPlaced(world, "n3");
  await world.remove(Node, "n3");
  await expectPlaced(world);
});

test("it adopts by selector, removes duplicates keeping the oldest, and releases what stops matching", async ({
  world,
}) => {
  await nodes(world, { n1: "a" });
  const oldest = await instance(world, "a-orphan", { nodeRef: { name: "n1" } }, edge);
  await instance(world, "b-duplicate", { nodeRef: { name: "n1" } }, edge);
  await world.settle();
  await daemonSet(world);
  const [adopted] = await expectPlaced(world, "n1");
  expect(adopted.metadata).toMatchObject({ uid: oldest.metadata.uid, ownerReferences: [{ name: "edge" }] });

  await world.settle();
  await world.label(Instance, "a-orphan", { app: "debug" });
  await expectPlaced(world, "n1", "n1");
  expect((await world.get(Instance, "a-orphan")).metadata.ownerReferences).toBeUndefined();
});

test("a released Instance that has its name raises the collision count", async ({ world }) => {
  await nodes(world, { n1: "a", n2: "a" });
  await daemonSet(world);
  const before = await expectPlaced(world, "n1", "n2");
  await world.label(Instance, before[0].metadata.name, { app: "debug" });
  await world.expectStatus(DaemonSet, "edge", { collisionCount: 1, scheduled: 2 });
  expect(uids(await expectPlaced(world, "n1", "n1", "n2"))).toEqual(expect.arrayContaining(uids(before)));
});
