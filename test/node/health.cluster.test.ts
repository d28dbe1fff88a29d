import { Node } from "../../src/api/node.ts";
import { network, pool } from "../support/objects.ts";
import { balancer, expectPlaced, nodes } from "../support/placement.ts";
import { test } from "../support/world.ts";
import { heartbeat } from "./health.support.ts";

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world);
  await nodes(world, { n1: "a", n2: "b" });
});

test("a Node whose Lease runs out loses its replica, and is Ready again when it renews", async ({
  world,
}) => {
  await world.expectCondition(Node, "n1", "Heartbeat", true, /no Lease/);
  const stop = await heartbeat(world, "n1");
  await heartbeat(world, "n2");
  await balancer(world, "web", { replicas: 1 });
  await expectPlaced(world, "n1");

  stop();
  await world.expectCondition(Node, "n1", "Ready", "LeaseExpired");
  await expectPlaced(world, "n2");

  await world.restartOperator();
  await world.settle();
  await world.expectCondition(Node, "n1", "Ready", "LeaseExpired");
  await heartbeat(world, "n1");
  await expectPlaced(world, "n2");
});
