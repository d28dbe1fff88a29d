import { expect } from "vitest";
import { ZONE_LABEL } from "../../src/api/node.ts";
import { inParallel } from "../../src/util/async.ts";
import { numbered } from "../support/objects.ts";
import { awayFrom, boundNode, expectPlaced, instance, nodes } from "../support/placement.ts";
import { test } from "../support/world.ts";

const web = { app: "web" };

test("a burst is spread exactly while the watch lags, at one write each", async ({ bare: world }) => {
  const proxy = await world.newProxy();
  world.startOperator({ proxy });
  await nodes(world, { n1: "a", n2: "a", n3: "b", n4: "c" });
  await world.settle();
  const binds = proxy.gate(({ method, resource }) => method === "PUT" && resource === "instances");
  const topologySpreadConstraints = [
    { maxSkew: 1, topologyKey: ZONE_LABEL, labelSelector: { matchLabels: web } },
  ];
  await inParallel(numbered("i", 12), (name) => instance(world, name, { topologySpreadConstraints }, web));

  // All twelve are decided, and out at once, before any is confirmed.
  const writes = () => proxy.writes.filter(({ resource }) => resource === "instances");
  await expect.poll(writes).toHaveLength(12);
  binds.release();
  await expectPlaced(
    world,
    ...Object.entries({ n1: 2, n2: 2, n3: 4, n4: 4 }).flatMap(([name, count]) => Array(count).fill(name)),
  );
  await world.settle();
  expect(writes()).toHaveLength(12);
});

test("a failed bind is forgotten and tried again", async ({ bare: world }) => {
  const proxy = await world.newProxy();
  world.startOperator({ proxy });
  await nodes(world, { n1: "a" });
  let failures = 0;
  proxy.intercept(({ method, resource }) =>
    method === "PUT" && resource === "instances" && failures++ < 3
      ? { status: 500, body: "broken" }
      : undefined,
  );
  // If its own failed placement still counted, it would keep itself out.
  await instance(world, "web", { affinity: awayFrom(web) }, web);
  expect(await boundNode(world, "web")).toBe("n1");
  expect(failures).toBeGreaterThan(3);
});
