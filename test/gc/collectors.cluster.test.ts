import { expect } from "vitest";
import { AddressBlock } from "../../src/api/address-block.ts";
import { Namespace } from "../../src/api/builtin.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { NATGatewayAutoscaler } from "../../src/api/nat-gateway-autoscaler.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import {
  addressedNic,
  allocatedIP,
  expectAllHave,
  gateway,
  missingHolder,
  network,
  nic,
  nics,
  numbered,
  pool,
} from "../support/objects.ts";
import { failure } from "../support/proxy.ts";
import { test } from "../support/world.ts";
import { LEAKED, leak, servedInterface } from "./collectors.support.ts";

const readsOf = (resource, name) => (request) =>
  request.verb === "get" && request.resource === resource && request.name === name;

test("leaked claims go after the grace period, counted from when they were noticed", async ({
  bare: world,
}) => {
  await leak(world);
  await world.create(NetworkID, "777", { claimRef: missingHolder(world, "networks", "lost") });
  const proxy = await world.newProxy();
  const startedAt = performance.now();
  world.startOperator({ proxy, gcGracePeriodMs: 1500 });
  await world.expectGone(IPAddress, LEAKED);
  await world.expectGone(NetworkID, "777");

  for (const confirmation of [readsOf("ips", "ghost"), readsOf("networks", "lost")]) {
    expect(proxy.requests.find(confirmation).at - startedAt).toBeGreaterThanOrEqual(1500);
  }
  const deletions = proxy.writes.filter(({ verb }) => verb === "delete");
  expect(deletions.map(({ body }) => Object.keys(body.preconditions))).toEqual(
    [0, 1].map(() => ["uid", "resourceVersion"]),
  );
});

test("an interface that is deleted while its claim is being written is released at once too", async ({
  bare: world,
}) => {
  const proxy = await world.newProxy();
  world.startOperator({ proxy });
  await network(world);
  const gate = proxy.gate(({ verb, resource }) => verb === "create" && resource === "addressblocks");
  await nic(world, "brief");
  await gate.reached;
  await world.remove(NetworkInterface, "brief");
  await expect.poll(() => world.operator.manager.runtime.cache.store(NetworkInterface).items.size).toBe(0);
  gate.release();
  await expect
    .poll(() => proxy.writes.some(({ verb, resource }) => verb === "delete" && resource === "addressblocks"))
    .toBe(true);
});

test("an unseen deletion waits for the grace period, and one read serves all collectors", async ({
  world,
}) => {
  await servedInterface(world);
  await world.stopOperators();
  await world.remove(NetworkInterface, "web");
  world.startOperator();
  await world.settle();
  expect([await world.names(AddressBlock), await world.names(NATTable)].flat()).toHaveLength(2);

  // The table comes back after the block has gone, so that the two collectors do not ask at the same instant.
  const proxy = await world.newProxy();
  const [table] = await world.list(NATTable);
  await world.stopOperators();
  await world.obliterate(NATTable, table.metadata.name);
  world.startOperator({ proxy, gcGracePeriodMs: 500 });
  await expect.poll(() => world.names(AddressBlock)).toEqual([]);
  const restoredAt = performance.now();
  await world.create(NATTable, table.metadata.name, table.spec);
  await expect.poll(() => world.names(NATTable)).toEqual([]);

  expect(proxy.requests.filter(readsOf("networkinterfaces", "web"))).toHaveLength(1);
  expect(proxy.writes.findLast(({ verb }) => verb === "delete").at - restoredAt).toBeGreaterThanOrEqual(500);
});

test("a cached absence is void once an object of that name exists", async ({ bare: world }) => {
  const proxy = await world.newProxy();
  world.startOperator({ proxy, gcGracePeriodMs: 0 });
  const collectOnce = async () => {
    await leak(world);
    await world.expectGone(IPAddress, LEAKED);
    return proxy.requests.filter(readsOf("ips", "ghost")).length;
  };
  expect([await collectOnce(), await collectOnce()]).toEqual([1, 1]);

  await world.create(IP, "ghost");
  await world.settle();
  await world.remove(IP, "ghost");
  await world.expectGone(IP, "ghost");
  await world.settle();
  proxy.requests.length = 0;
  expect(await collectOnce()).toBe(1);
});

test("a claim stays when its holder exists but the cache has not seen it", async ({ world }) => {
  await pool(world);
  const proxy = await world.newProxy();
  await world.restartOperator({ proxy, gcGracePeriodMs: 0 });
  await world.settle();
  const catchUp = proxy.holdWatches("ips");
  const { metadata } = await world.create(IP, "fresh");
  await leak(world, { ...missingHolder(world, "ips", "fresh"), uid: metadata.uid });
  await expect.poll(() => proxy.requests.filter(readsOf("ips", "fresh")).length).toBeGreaterThan(1);
  catchUp();
  await world.expectStatus(IP, "fresh", { ip: LEAKED });
});

test("a claim stays when its holder is created between the collector's read and its write", async ({
  world,
}) => {
  await pool(world);
  const proxy = await world.newProxy();
  const gate = proxy.gate(({ method, resource }) => method !== "GET" && resource === "ipaddresses");
  const collector = world.startOperator({ proxy, gcGracePeriodMs: 0, only: ["ip-address-gc"] });
  const { metadata } = await leak(world);
  const write = await gate.reached;
  expect(await allocatedIP(world, "ghost")).toBe(LEAKED);
  gate.release();
  await expect.poll(() => write.status).toBe(409);
  await world.settle();
  await collector.stop();
  expect((await world.get(IPAddress, LEAKED)).metadata.uid).toBe(metadata.uid);
});

test.for([
  ["403", failure(403, "Forbidden")],
  ["429", failure(429, "TooManyRequests")],
  ["500", failure(500, "InternalError")],
  ["404 for the whole kind", failure(404, "NotFound", {})],
  [
    "404 from a proxy",
    { status: 404, body: "404 page not found", headers: { "content-type": "text/plain" } },
  ],
])("nothing is released while the holder's read answers %s", async ([, reply], { bare: world }) => {
  const proxy = await world.newProxy();
  const mend = proxy.intercept((request) => (readsOf("ips", "ghost")(request) ? reply : undefined));
  world.startOperator({ proxy, gcGracePeriodMs: 0 });
  await leak(world);
  await expect.poll(() => proxy.requests.filter(readsOf("ips", "ghost")).length).toBeGreaterThan(4);
  expect(await world.names(IPAddress)).toEqual([LEAKED]);
  mend();
  await world.expectGone(IPAddress, LEAKED);
});

test("an interface that is made again under its name never loses its address to the collector", async ({
  bare: world,
}) => {
  const proxy = await world.newProxy();
  world.startOperator({ proxy, gcGracePeriodMs: 0 });
  await network(world);
  await addressedNic(world, "neighbour");
  const { ips } = await addressedNic(world, "db-0", { nodeRef: { name: "dead-node" } });
  await world.settle();

  const gate = proxy.gate(({ verb, body }) => verb === "update" && body.spec?.holders?.length === 1);
  await world.remove(NetworkInterface, "db-0");
  const release = await gate.reached;
  expect((await addressedNic(world, "db-0")).ips).toEqual(ips);
  gate.release();
  await expect.poll(() => release.status).toBe(409);
  await world.settle();
  expect((await world.status(NetworkInterface, "db-0")).ips).toEqual(ips);
});

test.for(["running", "stopped"])(
  "deleting a namespace with the operator %s leaks only what is retained",
  async (state, { world }) => {
    world.leavesClaims = true;
    await pool(world);
    await network(world);
    const retained = await allocatedIP(world, "kept", { reclaimPolicy: "Retain" });
    await gateway(world, "egress", { ips: [{ name: "a", ipRef: { name: "kept" } }] });
    await world.create(NATGatewayAutoscaler, "scaler", {
      natGatewayRef: { name: "egress" },
      minPublicIPs: 2,
    });
    await nics(world, numbered("nic", 10));
    await nic(world, "direct", { publicIPs: [{ name: "v4" }] });
    await expectAllHave(world, "nat", 10);
    await world.settle();

    if (state === "stopped") await world.stopOperators();
    await world.remove(Namespace, world.namespace);
    await expect.poll(() => world.names(NetworkInterface)).toEqual([]);
    if (state === "stopped") world.startOperator();
    await expect.poll(() => world.get(Namespace, world.namespace), { timeout: 90_000 }).toBeUndefined();
    expect(await world.names(NetworkID)).toEqual([]);
    expect((await world.list(IPAddress)).map(({ spec }) => [spec.ip, spec.usedBy])).toEqual([
      [retained, undefined],
    ]);
  },
);
