import * as fc from "fast-check";
import { expect } from "vitest";
import { Instance } from "../../src/api/instance.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { IPPool } from "../../src/api/ip-pool.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../src/api/nat-gateway-autoscaler.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import {
  allocatedIP,
  blocks,
  expectAllHave,
  gateway,
  network,
  nic,
  nics,
  numbered,
  pool,
} from "../support/objects.ts";
import { balancer, nodes } from "../support/placement.ts";
import { test } from "../support/world.ts";
import { backUp, restore, settled, values } from "./restore.support.ts";

/** Leaves gaps everywhere, so that allocating afresh could not give the same values by chance. */
async function populate(world) {
  await pool(world);
  await world.create(Network, "gap");
  await allocatedIP(world, "gap");
  await network(world, { prefixes: ["10.0.0.0/16", "fd00:1::/64"] });
  await allocatedIP(world, "shared");
  await gateway(world, "egress", {
    ...blocks(2),
    ips: [{ name: "a" }, { name: "b", ipRef: { name: "shared" } }],
  });
  await nics(world, ["gap", "z-0", "z-1"]);
  await expectAllHave(world, "nat", 3);
  await gateway(world, "a-equal");
  await world.remove(NetworkInterface, "gap");
  await world.remove(Network, "gap");
  await world.remove(IP, "gap");
  await world.settle();

  await world.edit(NATGateway, "a-equal", { networkInterfaceSelector: { matchLabels: { role: "none" } } });
  await world.create(NATGatewayAutoscaler, "scaler", {
    natGatewayRef: { name: "egress" },
    scaleDownDelaySeconds: 0,
  });
  await nics(world, numbered("nic", 5));
  await nic(world, "router", { prefixes: ["10.0.8.0/24"], publicIPs: [{ name: "v4" }] });
  await expectAllHave(world, "nat", 7);
  await expectAllHave(world, "publicIPs", 1);
  await world.edit(NATGateway, "a-equal", { networkInterfaceSelector: null });

  await nodes(world, { n1: "a", n2: "b" });
  await balancer(world, "everywhere");
  await balancer(world, "replicated", { replicas: 1 });
  await balancer(world, "internal", { type: "Internal" });
  await expect.poll(() => world.list(Instance)).toHaveLength(3);

  // Losers, which must not win by being restored first.
  await world.create(IPPool, "a-loser", { prefixes: ["203.0.113.0/25"] });
  await world.create(NATGatewayAutoscaler, "a-loser", {
    natGatewayRef: { name: "egress" },
    maxPublicIPs: 1,
    scaleDownDelaySeconds: 0,
  });
  await expectLosers(world);
  return settled(world);
}

async function expectLosers(world) {
  await world.expectStalled(IPPool, "a-loser", "Overlap");
  await world.expectStalled(NATGatewayAutoscaler, "a-loser", "Conflict");
}

const shuffled = (items, seed) =>
  fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed, numRuns: 1 })[0];

async function expectRestored(world, original) {
  await expect.poll(async () => values(await settled(world))).toEqual(values(original));
  await expectLosers(world);
  // A replica that comes back before its Node is replaced, under another number.
  const places = (instances) => instances.map(({ metadata }) => metadata.name.replace(/-\d-\w+$/, ""));
  await expect.poll(async () => places(await world.list(Instance))).toEqual(places(original.get(Instance)));
  const owned = (objects) =>
    objects.filter(({ metadata }) => metadata.ownerReferences).map(({ metadata }) => metadata.name);
  expect(owned(await world.list(IP))).toEqual(owned(original.get(IP)));
  expect((await world.list(IPAddress)).filter(({ spec }) => spec.usedBy?.drainUntil)).toEqual([]);
}

test.for([1, 2])(
  "with the operator stopped, a backup restores in any order (seed %i)",
  async (seed, { world }) => {
    const original = await populate(world);
    await world.stopOperators();
    await world.wipe();
    await restore(world, shuffled(backUp(original), seed));
    world.startOperator();
    await expectRestored(world, original);
  },
);

test.for([1, 2, 3])(
  "with it running in the same cluster: the ledger, then holders in any order (seed %i)",
  async (seed, { world }) => {
    const original = await populate(world);
    // The operator sees every holder being deleted, and must not hold that against the restored claims.
    await world.checkNothingLeaks();
    await world.settle();

    const entries = shuffled(backUp(original), seed);
    await restore(
      world,
      entries.filter(({ kind }) => kind.role === "ledger"),
    );
    await world.settle();
    await restore(
      world,
      entries.filter(({ kind }) => kind.role === "user"),
      () => world.settle(),
    );
    await expectRestored(world, original);
  },
);

test("a drain goes on after a restore", async ({ world }) => {
  await pool(world);
  await network(world);
  await gateway(world, "egress", { drainSeconds: 600 });
  await world.expectStatus(NATGateway, "egress", { capacity: 126 });
  await world.edit(NATGateway, "egress", { ips: [] });
  const { ips } = await world.expectStatus(NATGateway, "egress", { ips: [{ state: "Draining" }] });
  const original = await settled(world);

  await world.stopOperators();
  await world.wipe();
  await restore(world, backUp(original));
  world.startOperator();
  await world.expectStatus(NATGateway, "egress", { ips });
  await world.settle();
  expect((await world.list(IPAddress))[0].spec.usedBy.drainUntil).toBe(
    original.get(IPAddress)[0].spec.usedBy.drainUntil,
  );
});
