import { expect } from "vitest";
import { DaemonSet, HASH_LABEL } from "../../src/api/daemon-set.ts";
import { Instance } from "../../src/api/instance.ts";
import { Node } from "../../src/api/node.ts";
import { expectPlaced, nodes } from "../support/placement.ts";
import { test } from "../support/world.ts";
import { daemonSet, uids } from "./daemon-set.support.ts";

test("addresses and ports change in place, and another Network replaces the Instance", async ({ world }) => {
  await nodes(world, { n1: "a" });
  await daemonSet(world);
  const [before] = await expectPlaced(world, "n1");
  const spec = { ips: ["203.0.113.8"], loadBalancerPorts: [{ protocol: "UDP", port: 53 }] };
  await world.edit(DaemonSet, "edge", { template: { spec } });
  await expect
    .poll(() => world.list(Instance))
    .toMatchObject([{ metadata: { uid: before.metadata.uid }, spec }]);
  expect((await world.list(Instance))[0].metadata.labels[HASH_LABEL]).not.toBe(
    before.metadata.labels[HASH_LABEL],
  );

  await world.edit(DaemonSet, "edge", { template: { spec: { networkRef: { name: "other" } } } });
  await expect
    .poll(() => world.list(Instance))
    .toMatchObject([{ spec: { networkRef: { name: "other" }, nodeRef: { name: "n1" } } }]);
});

test("a lagging cache, lost replies and a rival operator never make a second Instance on a Node", async ({
  bare: world,
}) => {
  const proxy = await world.newProxy();
  world.startOperator({ proxy });
  await nodes(world, { n1: "a", n2: "b" });
  const catchUp = proxy.holdWatches("instances");
  const isCreate = ({ method, resource }) => method === "POST" && resource === "instances";
  const heal = proxy.intercept((request) => (isCreate(request) ? { dropReply: true } : undefined));
  world.startOperator();

  await daemonSet(world);
  const before = await expectPlaced(world, "n1", "n2");
  await world.label(Node, "n1", { wake: "up" });
  await expect.poll(() => proxy.writes.filter(isCreate).length).toBeGreaterThanOrEqual(2);
  expect(uids(await expectPlaced(world, "n1", "n2"))).toEqual(uids(before));
  heal();
  catchUp();
});
