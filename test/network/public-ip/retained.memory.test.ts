import { expect } from "vitest";
import { IP } from "../../../src/api/ip.ts";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { IPPool } from "../../../src/api/ip-pool.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { RetainedIP } from "../../../src/api/retained-ip.ts";
import { test } from "../../support/memory/world.ts";
import { allocatedIP, gateway, network, pool } from "../../support/objects.ts";
import { lateTransfer, retainedAddress, secondAddress } from "../../support/tenants.ts";

test("a RetainedIP follows the ledger, and has no say over another's address or a held one", async ({
  world,
}) => {
  await pool(world);
  const ip = await retainedAddress(world, "www");
  const { spec } = await world.get(RetainedIP, ip);
  const unwanted = { ...spec, reclaimPolicy: "Delete" };
  await world.remove(RetainedIP, ip);
  await expect.poll(() => world.get(RetainedIP, ip)).toMatchObject({ spec });

  const elsewhere = `${await world.newNamespace()}/${ip}`;
  await world.create(RetainedIP, elsewhere, unwanted);
  await world.expectGone(RetainedIP, elsewhere);
  expect(await allocatedIP(world, "www")).toBe(ip);
  await world.expectGone(RetainedIP, ip);

  await world.create(RetainedIP, ip, unwanted);
  await world.expectGone(RetainedIP, ip);
  expect((await world.get(IPAddress, ip)).metadata.deletionTimestamp).toBeUndefined();
});

test("a transfer waits for the holder to go, and nobody else gets the address meanwhile", async ({
  world,
}) => {
  await pool(world);
  const namespace = await world.newNamespace();
  const ip = await allocatedIP(world, "old");
  await world.create(IP, "rival", { ip });
  await world.edit(IPAddress, ip, { transferTo: { namespace, name: "new" } });
  await world.settle();
  await world.create(IP, `${namespace}/new`);
  await world.expectCondition(IP, `${namespace}/new`, "Allocated", "TransferPending");
  expect((await world.status(IP, "old")).ip).toBe(ip);

  await world.remove(IP, "old");
  await world.expectStatus(IP, `${namespace}/new`, { ip });
  await world.expectCondition(IP, "rival", "Allocated", "AddressInUse", /another holder/);
});

test("an IP waits for a transfer that the watch has yet to deliver", async ({ world }) => {
  const ip = await lateTransfer(world);
  await world.remove(IP, "old");
  await world.expectStatus(IP, "new", { ip });
  await expect.poll(() => world.names(IPAddress)).toEqual([ip]);
});

test("an IP that waits for a late transfer retains no address of its own", async ({ world }) => {
  const ip = await lateTransfer(world, { reclaimPolicy: "Retain" });
  await world.remove(IP, "new");
  await expect.poll(() => world.names(IPAddress)).toEqual([ip]);
  await world.edit(IPAddress, ip, { transferTo: null });
});

test("an IP prefers the address that its name had last to a spare", async ({ world }) => {
  await pool(world);
  const [first, second] = ["203.0.113.5", "203.0.113.6"];
  await retainedAddress(world, "www", { ip: first });
  for (const ip of [second, first]) {
    await retainedAddress(world, "www", { ip });
    expect(await retainedAddress(world, "www")).toBe(ip);
  }
  for (const ip of [first, second]) await world.remove(IPAddress, ip);
});

test("an inherited address comes to follow its new IP's reclaimPolicy", async ({ world }) => {
  await pool(world);
  const ip = await retainedAddress(world, "www");
  expect(await allocatedIP(world, "www")).toBe(ip);
  await expect.poll(async () => (await world.get(IPAddress, ip)).spec.reclaimPolicy).toBe("Delete");
});

/** As the operator does when it releases an address. */
async function dropClaim(world, name) {
  await world.client.patch(IPAddress, { name }, { metadata: { finalizers: [] } });
  await world.remove(IPAddress, name);
}

test("a spare outlives an IP whose deletion a crash interrupted", async ({ world }) => {
  const { own, second } = await secondAddress(world);
  await world.stopOperators();
  await world.remove(IP, "kept");
  await dropClaim(world, own);
  world.startOperator();
  await world.expectGone(IP, "kept");
  await world.settle();
  expect(await world.names(RetainedIP)).toEqual([second]);
  await world.remove(IPAddress, second);
});

test("an IP whose claim was removed by force claims its address again, and not a spare", async ({
  world,
}) => {
  const { own, second } = await secondAddress(world);
  await world.stopOperators();
  await dropClaim(world, own);
  world.startOperator();
  await expect.poll(() => world.names(IPAddress)).toEqual([second, own]);
  expect((await world.status(IP, "kept")).ip).toBe(own);
  await world.remove(IPAddress, second);
});

test("a transferred address survives an operator that has not seen its IP get another", async ({
  world,
  clock,
}) => {
  await pool(world, "public", { prefixes: ["203.0.113.1/32"] });
  const second = await retainedAddress(world, "old");
  await world.create(IP, "kept");
  await world.expectCondition(IP, "kept", "Allocated", "PoolExhausted");
  const stale = await world.startLaggingOperator();
  const catchUps = ["ips", "ippools"].map((resource) => stale.holdWatches(resource));
  await world.edit(IPPool, "public", { prefixes: ["203.0.113.0/24"] });
  await world.expectCondition(IP, "kept", "Allocated", true);
  await world.edit(IPAddress, second, { transferTo: { namespace: world.namespace, name: "kept" } });
  await clock.advance(30_000);
  const { resourceVersion } = (await world.get(IPAddress, second)).metadata;
  await clock.advance(30_000);
  expect((await world.get(IPAddress, second)).metadata.resourceVersion).toBe(resourceVersion);
  for (const catchUp of catchUps) catchUp();
  await world.settle();
  expect(await world.names(RetainedIP)).toEqual([second]);
  await world.remove(IPAddress, second);
});

test("an IP of the old name cannot take back an address that is being handed over", async ({ world }) => {
  await pool(world);
  const ip = await retainedAddress(world, "www");
  const namespace = `${world.namespace}-next`;
  await world.edit(IPAddress, ip, { transferTo: { namespace, name: "www" } });
  await world.settle();
  expect(await allocatedIP(world, "www")).not.toBe(ip);
  await world.newNamespace(undefined, namespace);
  expect(await allocatedIP(world, `${namespace}/www`)).toBe(ip);
});

test("a retained address that is deleted by hand stays with its user, even if its IP is gone", async ({
  world,
}) => {
  await pool(world);
  await network(world);
  const ip = await allocatedIP(world, "www", { reclaimPolicy: "Retain" });
  await gateway(world, "egress", { ips: [{ name: "a", ipRef: { name: "www" } }] });
  await world.expectStatus(NATGateway, "egress", { ips: [{ ip }] });
  await world.stopOperators();
  await world.obliterate(IP, "www");
  await world.remove(IPAddress, ip);

  world.startOperator();
  await world.settle();
  expect(await world.get(IPAddress, ip)).toBeDefined();
  await world.remove(NATGateway, "egress");
  await world.expectGone(IPAddress, ip);
});

test("an operator that stalls while it deletes an IP leaves the address of the next IP of that name", async ({
  world,
}) => {
  await pool(world);
  await allocatedIP(world, "www", { reclaimPolicy: "Retain" });
  await world.stopOperators();
  await world.edit(IP, "www", { reclaimPolicy: "Delete" });
  await world.remove(IP, "www");

  const { transport } = world.startOperator({ only: ["ip"] }).manager.runtime.client;
  const request = transport.request;
  let resume;
  transport.request = async (sent) => {
    const reply = await request(sent);
    if (!resume && sent.method === "PUT" && sent.path.includes("/ipaddresses/"))
      await new Promise((resolve) => (resume = resolve));
    return reply;
  };
  await expect.poll(() => resume).toBeDefined();
  world.startOperator();
  await world.expectGone(IP, "www");
  const ip = await allocatedIP(world, "www");
  const claim = await world.get(IPAddress, ip);

  resume();
  await world.settle();
  expect((await world.get(IPAddress, ip))?.metadata.uid).toBe(claim.metadata.uid);
});
