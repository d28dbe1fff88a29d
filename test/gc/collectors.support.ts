import { IPAddress } from "../../src/api/ip-address.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { expectBlock, gateway, missingHolder, network, nic, pool } from "../support/objects.ts";

export const LEAKED = "203.0.113.99";
export const leak = (world, claimRef = missingHolder(world, "ips")) =>
  world.create(IPAddress, LEAKED, { ip: LEAKED, claimRef });

export async function servedInterface(world, name = "web") {
  await pool(world);
  await network(world);
  await gateway(world);
  await nic(world, name);
  await expectBlock(world, name);
  await world.settle();
  return world.status(NetworkInterface, name);
}
