import { expect } from "vitest";
import { AddressBlock } from "../../src/api/address-block.ts";
import { Lease } from "../../src/api/builtin.ts";
import { IP } from "../../src/api/ip.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import {
  addressedNic,
  expectAllHave,
  gateway,
  network,
  nic,
  nics,
  numbered,
  pool,
} from "../support/objects.ts";
import { failure } from "../support/proxy.ts";
import { test } from "../support/world.ts";

const describeWrite = ({ verb, resource, subresource }) =>
  [verb, resource, subresource].filter(Boolean).join(" ");

test("at rest, with one object unsatisfiable, nothing is written but the Lease, and a restart writes nothing", async ({
  bare: world,
}) => {
  const proxy = await world.newProxy();
  const lease = { namespace: world.namespace, name: "netloom-operator" };
  const election = { lease, leaseDurationMs: 15_000, renewDeadlineMs: 10_000, retryPeriodMs: 200 };
  world.startOperator({ proxy, election });
  await pool(world);
  await network(world);
  await gateway(world);
  await nics(world, numbered("nic", 96));
  await world.create(IP, "impossible", { ip: "192.0.2.1" });
  await expectAllHave(world, "nat", 96);
  await world.expectCondition(IP, "impossible", "Allocated", "NoPool");
  await world.settle();

  proxy.requests.length = 0;
  const passes = await world.operator.metric("controller_runtime_reconcile_total");
  await expect.poll(() => proxy.writes.length).toBeGreaterThan(12);
  expect(await world.operator.metric("controller_runtime_reconcile_total")).toBe(passes);

  await world.restartOperator({ proxy, election });
  await world.settle();
  expect(new Set(proxy.writes.map(describeWrite))).toEqual(new Set(["update leases"]));
  expect((await world.get(Lease, lease.name)).spec.leaseTransitions).toBe(1);
});

test("an object whose writes are refused backs off, says why, and holds up nobody", async ({
  bare: world,
}) => {
  const proxy = await world.newProxy();
  const isDoomed = ({ verb, resource, body }) =>
    verb === "create" && resource === "addressblocks" && body.spec.networkRef.name === "doomed";
  const mend = proxy.intercept((request) => (isDoomed(request) ? failure(403, "Forbidden") : undefined));
  world.startOperator({ proxy });
  await network(world, {}, "doomed");
  await network(world);
  await nic(world, "stuck", { networkRef: { name: "doomed" } });
  await addressedNic(world, "fine");

  await world.expectCondition(NetworkInterface, "stuck", "Allocated", "Allocating");
  await expect.poll(() => world.events("doomed")).toContain("Warning ReconcileFailed");
  await expect.poll(() => proxy.writes.filter(isDoomed).length).toBeGreaterThan(9);
  const times = proxy.writes.filter(isDoomed).map(({ at }) => at);
  expect(times[9] - times[8]).toBeGreaterThan(500);
  expect(world.operator.logs.filter(({ level }) => level === "error")).toHaveLength(1);
  mend();
  await world.expectCondition(NetworkInterface, "stuck", "Allocated", true);
});

test("an interface is served although its shards change before each read of them", async ({
  bare: world,
}) => {
  const proxy = await world.newProxy();
  world.startOperator({ proxy });
  await Promise.all([pool(world), gateway(world), nic(world, "late")]);
  await world.expectCondition(NetworkInterface, "late", "Allocated", "NetworkNotFound");
  let changes = 0;
  const calm = proxy.intercept(async ({ verb, resource, name }) => {
    const kind = [AddressBlock, NATTable].find(({ plural }) => plural === resource);
    if (kind && verb === "get") await world.label(kind, name, { change: String(++changes) });
  });

  await network(world);
  await world.expectStatus(NetworkInterface, "late", { ips: ["10.0.0.1"], nat: [{ port: 1024 }] });
  expect(changes).toBeGreaterThan(1);
  calm();
});
