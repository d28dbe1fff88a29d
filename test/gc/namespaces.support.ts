import { expect } from "vitest";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { network, pool } from "../support/objects.ts";
import { peeringWith, retainedAddress } from "../support/tenants.ts";

export const expectPeering = (world, key, state, message = /.*/) =>
  world.expectStatus(Network, key, { peerings: [{ state, message: expect.stringMatching(message) }] });

export const joinPeering = (world, tenant) =>
  network(world, { prefixes: ["10.1.0.0/16"], peerings: peeringWith(world.namespace) }, `${tenant}/prod`);

/** A tenant that retains an address, and that the test's own namespace peers with. */
export async function firstTenant(world) {
  const tenant = await world.newNamespace();
  await pool(world, "public", { maxPerNamespace: 1 });
  await network(world, { peerings: peeringWith(tenant) });
  await joinPeering(world, tenant);
  await expectPeering(world, "prod", "Ready");
  return { tenant, ip: await retainedAddress(world, `${tenant}/www`) };
}

export async function expectNothingInherited(world, tenant, ip) {
  expect((await world.expectCondition(IP, `${tenant}/www`, "Allocated", true)).ip).not.toBe(ip);
  await expect.poll(async () => (await world.get(IPAddress, ip)).spec.released).toBe(true);
  await expectPeering(world, "prod", "Error", /has been deleted/);
  await expectPeering(world, `${tenant}/prod`, "Pending");
  await world.settle();
  expect((await world.list(NetworkID)).flatMap(({ spec }) => spec.peers ?? [])).toEqual([]);
}

/** Makes every object again without its UID and status, as a restore does. */
export async function restore(world, between = async () => {}) {
  const backup = [...(await world.settle())].filter(([{ role }]) => role !== "derived");
  await world.stopOperators();
  await world.wipe();
  await between();
  for (const [kind, objects] of backup)
    for (const { metadata, spec } of objects) {
      const { name, namespace, finalizers } = metadata;
      await world.client.create(kind, { metadata: { name, namespace, finalizers }, spec });
    }
  world.startOperator();
}
