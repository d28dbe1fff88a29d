import { expect } from "vitest";
import { Network } from "../../../src/api/network.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { inspect } from "../../support/cli.ts";
import { addressedNic, network, nic } from "../../support/objects.ts";
import { failure } from "../../support/proxy.ts";
import { test } from "../../support/world.ts";

const DUAL = ["10.0.0.0/16", "fd00:1::/64"];
const refused = (world, name, reason, message) =>
  world.expectCondition(NetworkInterface, name, "Allocated", reason, message);
const ipsOf = async (world, name, spec) => (await addressedNic(world, name, spec)).ips;

test("an interface waits for its Network, then gets an address of each family without a node", async ({
  world,
}) => {
  await nic(world, "web");
  await refused(world, "web", "NetworkNotFound", /Network prod/);
  await network(world, { prefixes: DUAL });
  await world.expectStatus(NetworkInterface, "web", { ips: ["10.0.0.1", "fd00:1::1"] });
  await world.expectCondition(NetworkInterface, "web", "Egress", true);
  await world.expectCondition(NetworkInterface, "web", "Programmed", "NotPlaced");

  const { metadata } = await world.get(NetworkInterface, "web");
  expect({ generation: metadata.generation, finalizers: metadata.finalizers }).toEqual({ generation: 1 });
  await world.settle();
  expect(await world.events("web")).toEqual(["Warning NetworkNotFound"]);
});

test("a write that loses a race skips no address", async ({ bare: world }) => {
  const proxy = await world.newProxy();
  const stop = proxy.intercept(({ verb, resource }) => {
    if (verb !== "create" || resource !== "addressblocks") return undefined;
    stop();
    return failure(409, "Conflict");
  });
  world.startOperator({ proxy });
  await network(world);
  expect(await ipsOf(world, "a")).toEqual(["10.0.0.1"]);
});

test("a Network is not Ready while an address lies outside its prefixes, and goes on serving", async ({
  world,
}) => {
  await network(world);
  await ipsOf(world, "old");
  await world.edit(Network, "prod", { prefixes: ["172.16.0.0/24"] });
  await world.expectCondition(
    Network,
    "prod",
    "Ready",
    "AddressesStranded",
    /10.0.0.1 of NetworkInterface old;/,
  );
  const { stdout } = await inspect(world, ["status", "-n", world.namespace]);
  expect(stdout).toMatch(/0 of 254\n├─ outside its prefixes: 10.0.0.1\n[^]*AddressesStranded/);

  expect(await ipsOf(world, "new")).toEqual(["172.16.0.1"]);
  await world.remove(NetworkInterface, "old");
  await world.expectCondition(Network, "prod", "Ready", true);
});
