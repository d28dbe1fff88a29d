// A drain ends while an interface is moving off the address. Status and the ledger must not each pick the other's block.

import { expect } from "vitest";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { NATTable } from "../../../src/api/nat-table.ts";
import { expectBlock, gateway, network, nic, pool } from "../../support/objects.ts";
import { test } from "../../support/world.ts";

const [OLD, NEW] = ["203.0.113.1", "203.0.113.2"];
const [a, b] = [{ name: "a" }, { name: "b" }];

const showsNew = ({ resource, body }) =>
  resource === "networkinterfaces" && body?.status?.nat?.[0].ip === NEW;

async function recorded(world) {
  const tables = await world.list(NATTable);
  return tables.flatMap(({ spec }) => spec.holders.map(() => spec.ip)).sort();
}

/** Drains the interface's address, and holds the first matching request of its move. */
async function startMove(world, matches) {
  await Promise.all([pool(world), network(world), gateway(world), nic(world, "web")]);
  await expectBlock(world, "web", { ip: OLD });
  await world.edit(NATGateway, "egress", { ips: [a, b] });
  await world.expectStatus(NATGateway, "egress", { ips: [{ ip: OLD }, { ip: NEW }] });
  const proxy = await world.newProxy();
  await world.stopOperators();
  const operator = world.startOperator({ proxy });
  await world.settle();

  let held;
  const gate = proxy.gate((request) => matches(request) && (held ??= request) === request);
  await world.edit(NATGateway, "egress", { ips: [b] });
  await gate.reached;
  return { proxy, operator, held, release: gate.release };
}

async function endDrain(world) {
  await world.edit(NATGateway, "egress", { ips: [a, b] });
  await expect.poll(async () => (await world.get(IPAddress, OLD)).spec.usedBy.drainUntil).toBeUndefined();
}

test("the ledger keeps a block that a status on its way will show", async ({ world }) => {
  const { operator, release } = await startMove(world, showsNew);
  const retries = () =>
    operator.metric("controller_runtime_reconcile_total", { controller: "nat-ports", result: "requeue" });
  const before = await retries();
  await endDrain(world);
  await expect
    .poll(async () => (await recorded(world)).length < 2 || (await retries()) > before + 2)
    .toBe(true);
  const meanwhile = await recorded(world);
  release();

  expect(meanwhile).toEqual([OLD, NEW]);
  await expect.poll(() => recorded(world)).toEqual([NEW]);
  await expectBlock(world, "web", { ip: NEW });
});

test("status does not move to a block that was freed while it checked", async ({ world }) => {
  // The allocator reads the address too, before it creates the table.
  let hasTable = false;
  const checksNew = ({ verb, resource, name }) => {
    hasTable ||= verb === "create" && resource === NATTable.plural;
    return hasTable && verb === "get" && name === NEW;
  };
  const { proxy, held, release } = await startMove(world, checksNew);
  const unanswered = () => proxy.requests.filter(({ status }) => status === undefined);
  await expect.poll(unanswered).toEqual([held]);
  expect(await recorded(world)).toEqual([OLD, NEW]);
  await endDrain(world);
  await expect.poll(() => recorded(world)).toEqual([OLD]);
  release();

  await world.settle();
  expect(proxy.writes.filter(showsNew)).toEqual([]);
  await expectBlock(world, "web", { ip: OLD });
});
