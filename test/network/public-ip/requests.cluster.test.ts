import { expect } from "vitest";
import { IP } from "../../../src/api/ip.ts";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { allocatedIP, network, nic, pool } from "../../support/objects.ts";
import { test } from "../../support/world.ts";

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world, { prefixes: ["10.0.0.0/16", "fd00:1::/64"] });
});

const using = (name) => ({ publicIPs: [{ name: "v4", ipRef: { name } }] });
const egress = (world, name, outcome, message) =>
  world.expectCondition(NetworkInterface, name, "Egress", outcome, message);

test("nobody is given the address of an IP that only the cache still has", async ({ world }) => {
  const ip = await allocatedIP(world, "mine");
  const proxy = await world.newProxy();
  const operator = await world.restartOperator({ proxy });
  await world.settle();
  const catchUp = proxy.holdWatches("ips");
  await world.obliterate(IP, "mine");

  await nic(world, "web", using("mine"));
  const user = async () => (await world.get(IPAddress, ip)).spec.usedBy;
  const retries = () =>
    operator.metric("controller_runtime_reconcile_total", {
      controller: "interface-public-ips",
      result: "requeue",
    });
  await expect.poll(async () => (await user()) !== undefined || (await retries()) > 2).toBe(true);
  expect(await user()).toBeUndefined();

  catchUp();
  await egress(world, "web", "IPNotFound");
  await expect.poll(() => world.names(IPAddress)).toEqual([]);
});

test("the longest names give derived names that fit and differ", async ({ world }) => {
  const names = ["a", "b"].map((last) => "n".repeat(62) + last);
  for (const name of names) await nic(world, name, { publicIPs: [{ name: "r".repeat(63) }] });
  for (const name of names) await egress(world, name, true);
  expect((await world.names(IP)).map((name) => name.length)).toEqual([63, 63]);
});
