import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { test } from "../support/memory/world.ts";
import { nic } from "../support/objects.ts";
import { deleteNamespace, peeringWith } from "../support/tenants.ts";
import {
  expectNothingInherited,
  expectPeering,
  firstTenant,
  joinPeering,
  restore,
} from "./namespaces.support.ts";

test("a new namespace of an old name inherits no address and no consent, nor does it after a restore", async ({
  world,
}) => {
  const { tenant, ip } = await firstTenant(world);
  await deleteNamespace(world, tenant);
  await expectPeering(world, "prod", "Pending");
  await world.newNamespace(undefined, tenant);
  await joinPeering(world, tenant);
  await world.create(IP, `${tenant}/www`);
  await expectNothingInherited(world, tenant, ip);
  await restore(world);
  await expectNothingInherited(world, tenant, ip);

  await world.create(IP, `${tenant}/pinned`, { ip });
  await world.expectCondition(IP, `${tenant}/pinned`, "Allocated", "AddressInUse", /another holder/);
  await nic(world, `${tenant}/web`, { publicIPs: [{ name: "v4", ip }] });
  await world.expectCondition(NetworkInterface, `${tenant}/web`, "Egress", "IPNotFound", /no IP in this/);

  await world.edit(Network, "prod", { peerings: peeringWith(tenant, "new-partner") });
  await expectPeering(world, `${tenant}/prod`, "Ready");
  await world.remove(IPAddress, ip);
  await world.expectGone(IPAddress, ip);
});
