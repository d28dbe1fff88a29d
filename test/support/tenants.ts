import { expect } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { allocatedIP, pool } from "./objects.ts";

/** Leaves an address retained for an IP that is gone, and returns it. */
export async function retainedAddress(world, key, spec) {
  const ip = await allocatedIP(world, key, { reclaimPolicy: "Retain", ...spec });
  await world.remove(IP, key);
  await world.expectGone(IP, key);
  await world.settle();
  return ip;
}

export async function deleteNamespace(world, name) {
  await world.remove(Namespace, name);
  await expect.poll(() => world.get(Namespace, name), { timeout: 90_000 }).toBeUndefined();
}

export const peeringWith = (namespace, name = "partner") => [
  { name, networkRef: { namespace, name: "prod" } },
];

/** The IP "new" claims an address of its own before the operator hears of the transfer to it. */
export async function lateTransfer(world, spec) {
  await pool(world);
  const ip = await allocatedIP(world, "old");
  await world.stopOperators();
  const transport = await world.startLaggingOperator();

  const catchUp = transport.holdWatches("ipaddresses");
  await world.edit(IPAddress, ip, { transferTo: { namespace: world.namespace, name: "new" } });
  await world.create(IP, "new", spec);
  await expect.poll(() => world.list(IPAddress)).toHaveLength(2);
  catchUp();
  await world.settle();
  await world.expectCondition(IP, "new", "Allocated", "TransferPending");
  return ip;
}

/** The IP "kept" has an address, and a lower one is retained under its name. */
export async function secondAddress(world, spec) {
  await pool(world);
  const second = await retainedAddress(world, "old");
  const own = await allocatedIP(world, "kept", spec);
  await world.edit(IPAddress, second, { transferTo: { namespace: world.namespace, name: "kept" } });
  await expect.poll(async () => (await world.get(IPAddress, second)).spec.claimRef.name).toBe("kept");
  await world.settle();
  return { own, second };
}
