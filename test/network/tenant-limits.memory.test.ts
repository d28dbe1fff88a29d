import { expect } from "vitest";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { IPPool } from "../../src/api/ip-pool.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { TenantLimit } from "../../src/api/tenant-limit.ts";
import { test } from "../support/memory/world.ts";
import { allocatedIP, pool } from "../support/objects.ts";
import { retainedAddress } from "../support/tenants.ts";
import { burst, expectServed } from "./tenant-limits.support.ts";

test("by default a namespace gets half of each family of a pool", async ({ world }) => {
  await pool(world, "public", { prefixes: ["192.0.2.0/27", "2001:db8::/64"] });
  await burst(world, IP, 17);
  await expectServed(world, IP, 15, 2);
  await allocatedIP(world, "v6", { ipFamily: "IPv6" });
  await allocatedIP(world, `${await world.newNamespace()}/other`);
  await world.edit(IPPool, "public", { maxPerNamespace: 30 });
  await expectServed(world, IP, 18, 0);
});

test("one namespace cannot empty a small pool either", async ({ world }) => {
  await pool(world, "public", { prefixes: ["192.0.2.0/29"] });
  await burst(world, IP, 6);
  await expectServed(world, IP, 3, 3);
  await allocatedIP(world, `${await world.newNamespace()}/other`);
});

test("a namespace has one total over all pools, which counts what it retains", async ({ world }) => {
  await world.create(TenantLimit, "all", { publicAddresses: 4 });
  await pool(world, "a", { prefixes: ["192.0.2.0/24"], maxPerNamespace: 3 });
  await pool(world, "b", { prefixes: ["198.51.100.0/24"], maxPerNamespace: 3 });
  const retained = await retainedAddress(world, "kept");
  await burst(world, IP, 8);
  await expectServed(world, IP, 3, 5);
  await world.create(IP, "pinned", { ip: "198.51.100.99" });
  await world.expectCondition(IP, "pinned", "Allocated", "QuotaExceeded", /TenantLimit all .* 4 public/);
  await world.remove(IPAddress, retained);
  await expectServed(world, IP, 4, 5);
});

test("a limit takes nothing away, even if the ledger is lost", async ({ world }) => {
  await pool(world);
  const held = [await allocatedIP(world, "any"), await allocatedIP(world, "pinned", { ip: "203.0.113.9" })];
  await world.create(Network, "prod");
  const { id } = await world.expectCondition(Network, "prod", "Ready", true);
  await world.stopOperators();
  await world.create(TenantLimit, "none", { publicAddresses: 0, networks: 0 });
  for (const ip of held) await world.obliterate(IPAddress, ip);
  await world.obliterate(NetworkID, id);

  world.startOperator();
  await expect.poll(() => world.names(IPAddress)).toEqual(held);
  await expect.poll(() => world.names(NetworkID)).toEqual([id]);
});
