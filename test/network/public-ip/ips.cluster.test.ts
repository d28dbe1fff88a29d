import { expect } from "vitest";
import { IP } from "../../../src/api/ip.ts";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { allocatedIP, pool } from "../../support/objects.ts";
import { test } from "../../support/world.ts";

test("an IPv6 address is canonical in status, and written out in the ledger's name", async ({ world }) => {
  await pool(world);
  expect(await allocatedIP(world, "v6", { ip: "2001:DB8:113:0::7" })).toBe("2001:db8:113::7");
  const claim = await world.get(IPAddress, "2001-0db8-0113-0000-0000-0000-0000-0007");
  expect(claim.spec).toMatchObject({ ip: "2001:db8:113::7", claimRef: { resource: "ips", name: "v6" } });
  expect((await world.get(IP, "v6")).spec.ip).toBe("2001:DB8:113:0::7");

  await world.create(IP, "same", { ip: "2001:db8:113::0:7" });
  await world.expectCondition(IP, "same", "Allocated", "AddressInUse", /IP v6/);
});
