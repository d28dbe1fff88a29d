import { expect } from "vitest";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { allocatedIP } from "../support/objects.ts";
import { deleteNamespace } from "../support/tenants.ts";
import { test } from "../support/world.ts";
import {
  expectNothingInherited,
  expectPeering,
  firstTenant,
  joinPeering,
  restore,
} from "./namespaces.support.ts";

test("nor does it while the operator's cache still has the old namespace", async ({ bare: world }) => {
  const proxy = await world.newProxy();
  world.startOperator({ proxy });
  const { tenant, ip } = await firstTenant(world);
  const catchUp = proxy.holdWatches("namespaces");
  await deleteNamespace(world, tenant);
  await world.newNamespace(undefined, tenant);
  await joinPeering(world, tenant);
  await world.create(IP, `${tenant}/www`);
  for (const controller of ["ip", "peering"]) {
    const retries = () =>
      world.operator.metric("controller_runtime_reconcile_total", { controller, result: "requeue" });
    const before = await retries();
    await expect.poll(retries).toBeGreaterThan(before + 1);
  }
  catchUp();
  await expectNothingInherited(world, tenant, ip);
  await world.remove(IPAddress, ip);
});

test("a restore into new namespaces is no deletion", async ({ world }) => {
  const { tenant, ip } = await firstTenant(world);
  await restore(world, async () => {
    await deleteNamespace(world, tenant);
    await world.newNamespace(undefined, tenant);
  });
  await expectPeering(world, "prod", "Ready");
  expect(await allocatedIP(world, `${tenant}/www`)).toBe(ip);
});
