import * as fc from "fast-check";
import { expect } from "vitest";
import { AddressBlock } from "../../src/api/address-block.ts";
import { ClusterNetwork } from "../../src/api/cluster-network.ts";
import { Instance } from "../../src/api/instance.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { IPPool } from "../../src/api/ip-pool.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../src/api/nat-gateway-autoscaler.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { recordedHoldings, shownHoldings, statusProblems } from "../support/invariants.ts";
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

async function settled(world) {
  await expect.poll(async () => statusProblems(await world.settle())).toEqual([]);
  return world.settle();
}

const values = (snapshot) => {
  const sorted = (holdings) =>
    holdings.map(({ space, first, last, holder }) => `${space} ${holder} ${first}-${last}`).sort();
  return { shown: sorted(shownHoldings(snapshot)), recorded: sorted(recordedHoldings(snapshot)) };
};

/** What a backup tool keeps: no UID, status or owner references. */
function backUp(snapshot) {
  return [...snapshot]
    .filter(([kind]) => kind !== ClusterNetwork)
    .flatMap(([kind, objects]) =>
      objects.map(({ metadata: { name, namespace, labels, finalizers, ownerReferences }, spec }) => ({
        kind,
        isChild: ownerReferences !== undefined,
        draft: { metadata: { name, namespace, labels, finalizers }, spec },
      })),
    );
}

const shuffled = (items, seed) =>
  fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed, numRuns: 1 })[0];

async function restore(world, entries, afterEach = async () => {}) {
  for (const { kind, draft, isChild } of entries) {
    // The operator may have made a child again before its turn came.
    await world.client
      .create(kind, draft)
      .catch((error) => expect([isChild, error.code]).toEqual([true, 409]));
    await afterEach();
  }
}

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

/** Backs up and wipes an interface that is not in the first shards, so that a new grant collides with no name. */
async function prepareLaggingRestore(world) {
  const proxy = await world.newProxy();
  world.startOperator({ access: proxy.access });
  await pool(world);
  await network(world, { prefixes: ["10.0.0.0/16"] });
  await gateway(world, "egress", { ...blocks(1), ips: [{ name: "a" }, { name: "b" }] });
  await world.expectStatus(NATGateway, "egress", { capacity: 2 });
  await nic(world, "gap", { prefixes: ["10.0.0.0/26"] });
  await expectAllHave(world, "nat", 1);
  await nic(world, "kept");
  await expectAllHave(world, "nat", 2);
  await world.remove(NetworkInterface, "gap");
  // It would win by its name, if the interface had no block yet.
  await gateway(world, "a-equal", { ips: [{ name: "c" }] });
  await world.expectStatus(NATGateway, "a-equal", { capacity: 126 });
  const original = await settled(world);
  await world.stopOperators();
  await world.wipe();
  world.startOperator({ access: proxy.access });
  await world.settle();
  return { original, proxy, restoreAll: (isWanted) => restore(world, backUp(original).filter(isWanted)) };
}

/** A round trip through the operator, which cannot be settled while one of its watches is held. */
async function letOperatorWork(world) {
  await world.create(Network, "other");
  await world.expectCondition(Network, "other", "Allocated", true);
  await world.remove(Network, "other");
}

test.for([AddressBlock, NATTable])(
  "an interface keeps what it had, though it was given more while the watch on $plural lagged",
  async (lagging, { bare: world }) => {
    const { original, proxy, restoreAll } = await prepareLaggingRestore(world);
    const catchUp = proxy.holdWatches(lagging.plural);
    await restoreAll(({ kind }) => kind.role === "ledger");
    await restoreAll(({ kind }) => kind.role === "user" && kind !== NetworkInterface);
    await world.expectStatus(NATGateway, "egress", { capacity: 2 });
    await world.expectStatus(NATGateway, "a-equal", { capacity: 126 });
    await restoreAll(({ kind }) => kind === NetworkInterface);
    await expect.poll(() => world.list(lagging)).toHaveLength(original.get(lagging).length + 1);
    await letOperatorWork(world);
    catchUp();
    await expect.poll(async () => values(await settled(world))).toEqual(values(original));
  },
);

test("an interface keeps its port block, though the watch has brought only the gateway's other address", async ({
  bare: world,
}) => {
  const { original, proxy, restoreAll } = await prepareLaggingRestore(world);
  const isFirstAddress = ({ kind, draft }) => kind === IPAddress && draft.spec.usedBy.request === "a";
  await restoreAll(isFirstAddress);
  await world.settle();
  const catchUp = proxy.holdWatches(IPAddress.plural);
  await restoreAll((entry) => entry.kind.role === "ledger" && !isFirstAddress(entry));
  await restoreAll(({ kind }) => kind.role === "user");
  await world.expectStatus(NATGateway, "egress", { capacity: 1 });
  await expectAllHave(world, "ips", 1);
  await letOperatorWork(world);
  catchUp();
  await expect.poll(async () => values(await settled(world))).toEqual(values(original));
});
