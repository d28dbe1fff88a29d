import { expect } from "vitest";
import { IP } from "../../../src/api/ip.ts";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { test } from "../../support/memory/world.ts";
import { allocatedIP, pool } from "../../support/objects.ts";

test("another namespace's address is waited for, and its holder is not named", async ({ world }) => {
  await pool(world);
  const other = await world.newNamespace();
  const ip = await allocatedIP(world, `${other}/secret`);
  await world.create(IP, "mine", { ip });
  const { conditions } = await world.expectCondition(IP, "mine", "Allocated", "AddressInUse");
  expect(JSON.stringify(conditions)).not.toMatch(new RegExp(`secret|${other}`));

  await world.remove(IP, `${other}/secret`);
  await world.expectStatus(IP, "mine", { ip });
});

test("a pool's first, last and excluded addresses cannot be pinned", async ({ world }) => {
  await pool(world, "public", { exclude: ["203.0.113.8/30"] });
  for (const [name, ip] of Object.entries({
    first: "203.0.113.0",
    last: "203.0.113.255",
    excluded: "203.0.113.9",
  })) {
    await world.create(IP, name, { ip });
    await world.expectCondition(IP, name, "Allocated", "NoPool");
  }
});

test("a released address rests, across a restart too", async ({ world }) => {
  await pool(world);
  expect([await allocatedIP(world, "a"), await allocatedIP(world, "b")]).toEqual([
    "203.0.113.1",
    "203.0.113.2",
  ]);
  await world.remove(IP, "a");
  await world.expectGone(IPAddress, "203.0.113.1");
  expect(await allocatedIP(world, "c")).toBe("203.0.113.3");
  await world.restartOperator();
  expect(await allocatedIP(world, "d")).toBe("203.0.113.4");
});

test("Retain keeps the address for that name, until its IPAddress is deleted", async ({ bare: world }) => {
  world.startOperator({ gcGracePeriodMs: 0 });
  await pool(world);
  const ip = await allocatedIP(world, "kept");
  await world.edit(IP, "kept", { reclaimPolicy: "Retain" });
  await world.remove(IP, "kept");
  await world.expectGone(IP, "kept");

  await world.create(IP, "rival", { ip });
  await world.expectCondition(IP, "rival", "Allocated", "AddressInUse");
  expect(await allocatedIP(world, "kept", { reclaimPolicy: "Retain" })).toBe(ip);
  await world.remove(IP, "kept");
  await world.expectGone(IP, "kept");

  await world.remove(IPAddress, ip);
  await world.expectStatus(IP, "rival", { ip });
});

test("a retained address stays when its name comes back asking for something else", async ({ world }) => {
  world.leavesClaims = true;
  await pool(world);
  const ip = await allocatedIP(world, "kept", { reclaimPolicy: "Retain" });
  await world.remove(IP, "kept");
  await world.expectGone(IP, "kept");
  expect(await allocatedIP(world, "kept", { ip: "203.0.113.50" })).toBe("203.0.113.50");
  await world.remove(IP, "kept");
  await world.expectGone(IP, "kept");
  expect(await world.names(IPAddress)).toEqual([ip]);
});

test("lost status comes back from the ledger, and a lost claim from status", async ({ world }) => {
  await pool(world);
  await allocatedIP(world, "first");
  const ip = await allocatedIP(world, "second");
  await world.patchStatus(IP, "second", null);
  await world.expectStatus(IP, "second", { ip });

  await world.stopOperators();
  await world.obliterate(IPAddress, "203.0.113.1");
  world.startOperator();
  await expect
    .poll(() => world.get(IPAddress, "203.0.113.1"))
    .toMatchObject({ spec: { claimRef: { name: "first" } } });
});

test("a forged status takes nobody's address", async ({ world }) => {
  await pool(world);
  const victim = await allocatedIP(world, `${await world.newNamespace()}/victim`);
  const own = await allocatedIP(world, "thief");
  await world.patchStatus(IP, "thief", { ip: victim });
  await world.expectStatus(IP, "thief", { ip: own });
});
