// A restore with the operator running, while it sees holders before their claims.

import { expect } from "vitest";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { IPPool } from "../../src/api/ip-pool.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { Node } from "../../src/api/node.ts";
import { LEDGER_FINALIZER } from "../../src/controller/ledger/protection.ts";
import { DEFAULT_SETTINGS } from "../../src/operator/settings.ts";
import { test as base } from "../support/memory/world.ts";
import {
  allocatedIP,
  blocks,
  expectAllHave,
  gateway,
  network,
  nic,
  numbered,
  pool,
} from "../support/objects.ts";
import { lateTransfer, secondAddress } from "../support/tenants.ts";
import { backUp, restore, settled, values } from "./restore.support.ts";

/** Long enough for the operator to do all that it can. */
const A_WHILE_MS = 3000;

const isLedger = ({ kind }) => kind.role === "ledger";
const isHolder = ({ kind }) => kind.role === "user";

const test = base.extend({
  /** Backs everything up, wipes it, and starts an operator whose watches can be held. */
  loseAll: ({ world, clock }, use) =>
    use(async () => {
      const original = await settled(world);
      await world.stopOperators();
      await world.wipe();
      const transport = await world.startLaggingOperator();

      const remaining = new Set(backUp(original));
      return {
        /** What the filters pick comes back in their order, within one second. */
        async bringBack(...filters) {
          const take = (isWanted) =>
            [...remaining].filter((entry) => isWanted(entry) && remaining.delete(entry));
          await restore(world, filters.flatMap(take));
          await clock.advance(A_WHILE_MS);
        },
        hold(resource) {
          const release = transport.holdWatches(resource);
          return () => {
            release();
            return clock.advance(A_WHILE_MS);
          };
        },
        async expectUnchanged() {
          expect(values(await settled(world))).toEqual(values(original));
        },
      };
    }),
});

/** Leaves the first value and the first shard of each kind free, so that a new claim collides with no name. */
async function interfaceBehindNat(world) {
  await pool(world);
  await allocatedIP(world, "gap");
  await world.create(Network, "gap");
  await world.expectCondition(Network, "gap", "Allocated", true);
  await network(world, { prefixes: ["10.0.0.0/16"] });
  await gateway(world, "egress", { ...blocks(1), ips: [{ name: "a" }, { name: "b" }] });
  await world.expectStatus(NATGateway, "egress", { capacity: 2 });
  await nic(world, "gap", { prefixes: ["10.0.0.0/26"] });
  await expectAllHave(world, "nat", 1);
  await nic(world, "kept");
  await expectAllHave(world, "nat", 2);
  for (const kind of [NetworkInterface, Network, IP]) await world.remove(kind, "gap");
}

/** It would win by its name, if the interface had no block yet. */
const rivalGateway = (world) => gateway(world, "a-equal", { ips: [{ name: "c" }] });

test.for(["addressblocks", "nattables", "ipaddresses", "networkids"])(
  "nothing changes while the watch on %s lags",
  async (resource, { world, loseAll }) => {
    await interfaceBehindNat(world);
    await rivalGateway(world);
    const { hold, bringBack, expectUnchanged } = await loseAll();
    const catchUp = hold(resource);
    await bringBack(isLedger, isHolder);
    await catchUp();
    await expectUnchanged();
  },
);

test("an interface waits for the gateway of its oldest block", async ({ world, loseAll }) => {
  await interfaceBehindNat(world);
  await rivalGateway(world);
  const { hold, bringBack, expectUnchanged } = await loseAll();
  const catchUp = hold("nattables");
  await bringBack(isLedger);
  await bringBack((entry) => isHolder(entry) && entry.draft.metadata.name !== "egress");
  await catchUp();
  await bringBack(isHolder);
  await expectUnchanged();
});

test.for([[["ipaddresses"]], [["nattables", "ipaddresses"]]])(
  "an interface does not move to the only address of its gateway that the cache has (%s lag)",
  async ([resources], { world, loseAll }) => {
    await interfaceBehindNat(world);
    const { hold, bringBack, expectUnchanged } = await loseAll();
    await bringBack(({ kind, draft }) => kind === IPAddress && draft.spec.usedBy.request === "a");
    const catchUps = resources.map(hold);
    await bringBack(isLedger, isHolder);
    for (const catchUp of catchUps) await catchUp();
    await expectUnchanged();
  },
);

test("a request that named its pool later keeps its address", async ({ world, loseAll }) => {
  await pool(world);
  await network(world);
  await allocatedIP(world, "gap");
  await nic(world, "web", { publicIPs: [{ name: "v4" }] });
  await expectAllHave(world, "publicIPs", 1);
  await world.remove(IP, "gap");
  await world.edit(NetworkInterface, "web", { publicIPs: [{ name: "v4", poolRef: { name: "public" } }] });
  const { hold, bringBack, expectUnchanged } = await loseAll();
  const catchUps = ["ipaddresses", "ips"].map(hold);
  await bringBack(isLedger, isHolder);
  for (const catchUp of catchUps) await catchUp();
  await expectUnchanged();
});

test("an unused IP that retains keeps its address", async ({ world, loseAll }) => {
  await pool(world);
  await allocatedIP(world, "gap");
  await allocatedIP(world, "kept", { reclaimPolicy: "Retain" });
  await world.remove(IP, "gap");
  const { hold, bringBack, expectUnchanged } = await loseAll();
  const catchUp = hold("ipaddresses");
  await bringBack(isLedger, isHolder);
  await catchUp();
  await expectUnchanged();
  await world.edit(IP, "kept", { reclaimPolicy: "Delete" });
  await world.settle();
});

async function transferToAnIP(world) {
  await pool(world);
  const offered = await allocatedIP(world, "old");
  await allocatedIP(world, "kept");
  await world.edit(IPAddress, offered, { transferTo: { namespace: world.namespace, name: "kept" } });
  return offered;
}

test("both IPs of a pending transfer keep their addresses", async ({ world, loseAll }) => {
  const offered = await transferToAnIP(world);
  const { bringBack, expectUnchanged } = await loseAll();
  await bringBack(isLedger);
  await bringBack(isHolder);
  await expectUnchanged();
  await world.edit(IPAddress, offered, { transferTo: null });
});

test("a pending transfer survives a restore that ends long before the operator starts", async ({
  world,
  clock,
}) => {
  const offered = await transferToAnIP(world);
  const original = await settled(world);
  await world.stopOperators();
  await world.wipe();
  await restore(world, backUp(original));
  await clock.advance(2 * DEFAULT_SETTINGS.gcGracePeriodMs);
  world.startOperator();
  expect(values(await settled(world))).toEqual(values(original));
  await world.edit(IPAddress, offered, { transferTo: null });
});

test("a later IP of the old name does not swap its address for one in transfer", async ({
  world,
  loseAll,
}) => {
  await pool(world);
  const offered = await allocatedIP(world, "www");
  const namespace = `${world.namespace}-next`;
  await world.edit(IPAddress, offered, { transferTo: { namespace, name: "www" } });
  await world.settle();
  await world.remove(IP, "www");
  await world.expectGone(IP, "www");
  await allocatedIP(world, "www");
  const { bringBack, expectUnchanged } = await loseAll();
  await bringBack(isLedger, isHolder);
  await expectUnchanged();
  await world.remove(IPAddress, offered);
});

test.for(["Delete", "Retain"])(
  "an IP does not swap its address for one that is retained beside it (%s)",
  async (reclaimPolicy, { world, loseAll }) => {
    const { second } = await secondAddress(world, { reclaimPolicy });
    const { bringBack, expectUnchanged } = await loseAll();
    await bringBack(isLedger, isHolder);
    await expectUnchanged();
    await world.edit(IP, "kept", { reclaimPolicy: "Delete" });
    await world.remove(IPAddress, second);
    await world.settle();
  },
);

test("an IP does not swap its address while the cache has only the spare", async ({ world, loseAll }) => {
  const { second } = await secondAddress(world);
  const { hold, bringBack, expectUnchanged } = await loseAll();
  await bringBack(({ kind, draft }) => kind === IPAddress && draft.spec.ip === second);
  const catchUp = hold("ipaddresses");
  await bringBack(isLedger, isHolder);
  await catchUp();
  await expectUnchanged();
  await world.remove(IPAddress, second);
});

test("a new IP gets the spare that an earlier one left, while the cache lacks it", async ({
  world,
  loseAll,
}) => {
  const { second } = await secondAddress(world);
  await world.remove(IP, "kept");
  await world.expectGone(IP, "kept");
  const { hold, bringBack } = await loseAll();
  const catchUp = hold("ipaddresses");
  await bringBack(isLedger, isHolder);
  await world.create(IP, "kept");
  await expect.poll(() => world.list(IPAddress)).toHaveLength(2);
  await catchUp();
  await world.expectStatus(IP, "kept", { ip: second });
  await expect.poll(() => world.names(IPAddress)).toEqual([second]);
});

test("an IP whose address is on offer to another does not swap it for a spare", async ({
  world,
  loseAll,
}) => {
  const { own, second } = await secondAddress(world);
  await world.edit(IPAddress, own, { transferTo: { namespace: world.namespace, name: "next" } });
  const { bringBack, expectUnchanged } = await loseAll();
  await bringBack(isLedger, isHolder);
  await expectUnchanged();
  await world.edit(IPAddress, own, { transferTo: null });
  await world.remove(IPAddress, second);
});

test.for(["Delete", "Retain"])(
  "an IP goes on waiting for a late transfer that the cache lacks (%s)",
  async (reclaimPolicy, { world, loseAll }) => {
    const offered = await lateTransfer(world, { reclaimPolicy });
    const { hold, bringBack, expectUnchanged } = await loseAll();
    await bringBack(({ kind, draft }) => kind === IPAddress && draft.spec.ip !== offered);
    const catchUp = hold("ipaddresses");
    await bringBack(isLedger, isHolder);
    await catchUp();
    await expectUnchanged();
    await world.remove(IP, "old");
    await world.expectStatus(IP, "new", { ip: offered });
    await expect.poll(() => world.names(IPAddress)).toEqual([offered]);
    await world.edit(IP, "new", { reclaimPolicy: "Delete" });
  },
);

test("a transfer goes ahead if its old IP does not come back", async ({ world, clock, loseAll }) => {
  const offered = await transferToAnIP(world);
  const { bringBack } = await loseAll();
  await bringBack(isLedger, ({ kind }) => kind === IPPool);
  await world.create(IP, "kept", { ip: offered });
  await world.expectCondition(IP, "kept", "Allocated", "TransferPending");
  await clock.advance(DEFAULT_SETTINGS.gcGracePeriodMs);
  await world.expectStatus(IP, "kept", { ip: offered });
});

test("Networks that wait for a stalled watch hold up no other", async ({ world, clock, loseAll }) => {
  await network(world);
  const { hold, bringBack } = await loseAll();
  await bringBack(isLedger, isHolder);
  const catchUp = hold("networkids");
  for (const name of numbered("new", 40)) await world.create(Network, name);
  await clock.advance(A_WHILE_MS);
  await world.remove(Network, "prod");
  await clock.advance(A_WHILE_MS);
  expect(await world.get(Network, "prod")).toBeUndefined();
  await catchUp();
});

test("Nodes keep their indexes", async ({ world, loseAll }) => {
  for (const at of [1, 2, 3]) {
    await world.create(Node, `n${at}`, { address: `192.0.2.${at}` });
    await world.expectStatus(Node, `n${at}`, { index: at });
  }
  const { hold, bringBack } = await loseAll();
  const catchUp = hold("nodeindexes");
  await bringBack(isLedger, isHolder);
  await catchUp();
  expect((await world.list(Node)).map(({ status }) => status.index)).toEqual([1, 2, 3]);
});

test("an address that its class retains outlives an IP that is deleted before the class is back", async ({
  world,
  clock,
}) => {
  const [ip, className] = ["198.51.100.7", "aws"];
  const claimRef = {
    group: IP.group,
    resource: IP.plural,
    namespace: world.namespace,
    name: "web",
    uid: "old",
  };
  const spec = { ip, className, reclaimPolicy: "Retain", claimRef };
  await world.create(IPAddress, ip, spec, { finalizers: [LEDGER_FINALIZER] });
  await world.create(IP, "web", { className }, { finalizers: ["netloom.dev/ip", "netloom.dev/cloud"] });
  await world.expectStatus(IP, "web", { ip });
  await world.remove(IP, "web");
  await clock.advance(A_WHILE_MS);
  const { metadata, spec: kept } = await world.get(IPAddress, ip);
  expect([kept.reclaimPolicy, metadata.deletionTimestamp]).toEqual(["Retain", undefined]);

  // No provider runs here to let go of it.
  await world.client.patch(IP, claimRef, { metadata: { finalizers: [] } });
  await world.remove(IPAddress, ip);
});
