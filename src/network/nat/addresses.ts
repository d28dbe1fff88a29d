import { type AddressHistory, CachedHistory } from "../../api/address-history.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { networkKeyOf } from "../../api/member.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../api/nat-gateway-autoscaler.ts";
import { NATTable } from "../../api/nat-table.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface, type PortBlock } from "../../api/network-interface.ts";
import { isTerminating, keyNear, keyOf, parseKey } from "../../api/object.ts";
import { waiting } from "../../controller/condition-result.ts";
import type { Context } from "../../controller/context.ts";
import { controller } from "../../controller/controller.ts";
import { fenceHolder, toFence } from "../../controller/ledger/fence.ts";
import { index } from "../../kube/collection.ts";
import { StaleRead } from "../../kube/errors.ts";
import { inParallel } from "../../util/async.ts";
import { groupBy } from "../../util/collections.ts";
import { saveTable, saveUse } from "../history/writes.ts";
import { inNetwork } from "../members.ts";
import { claimKey, claimsUsedBy } from "../public-ip/claims.ts";
import { answerRequests } from "../public-ip/requests.ts";
import { useAddresses } from "../public-ip/use.ts";
import { type Capacity, capacities, type GatewayAddress, isActive, NO_CAPACITY } from "./capacity.ts";
import { draining, isSpent } from "./drain.ts";
import { autoscalersByGateway, EXTRA_ROLE } from "./extras.ts";
import { isTableOf, tablesByGateway } from "./tables.ts";

type Ctx = Context<
  IPAddress | NATGateway | NATTable | NetworkInterface | Capacity,
  IPAddress | NATTable | AddressHistory
>;

const interfacesByNatAddress = index(NetworkInterface, (nic) =>
  nic.status.nat?.map(({ ip }) => keyNear(nic, ip)),
);

/** Takes the addresses that a gateway asks for, and drains and releases the others. */
export const gatewayAddressController = controller(NATGateway, {
  name: "nat-addresses",
  reads: [Network, NetworkInterface, NATGatewayAutoscaler, capacities],
  writes: [IP, IPAddress, NATTable, CachedHistory],
  permissions: toFence(NATGateway, NetworkInterface),
  finalizer: {
    name: "netloom.dev/nat-gateway",
    run(gateway, ctx) {
      const remaining = claimsUsedBy(ctx, gateway).length + ctx.count(tablesByGateway, keyOf(gateway));
      return remaining > 0 ? waiting("InUse", "letting go of its addresses") : undefined;
    },
  },
  async reconcile(gateway, ctx) {
    const requests = isTerminating(gateway) ? [] : (gateway.spec.ips ?? []);
    const answers = answerRequests(ctx, gateway, requests, gateway.spec.ipFamily);
    const wanted = new Set(answers.map(({ claim }) => claim?.metadata.name));
    const { addresses } = ctx.get(capacities, keyOf(gateway)) ?? NO_CAPACITY;

    // An extra address is its autoscaler's business until it drains.
    const leaving = addresses.filter(
      (address) =>
        !wanted.has(address.claim.metadata.name) &&
        (isTerminating(gateway) || !address.extra || !isActive(address)),
    );
    await removeStrayTables(ctx, gateway, addresses);
    await inParallel(leaving, (address) => retire(ctx, gateway, address));
    await useAddresses(ctx, gateway, answers);
    if (ctx.count(autoscalersByGateway, keyOf(gateway)) === 0)
      await useAddresses(ctx, gateway, [], { role: EXTRA_ROLE });
  },
});

async function retire(ctx: Ctx, gateway: NATGateway, address: GatewayAddress): Promise<void> {
  const { claim, ip, drainUntil } = address;
  if (!isSpent(gateway, address, ctx.now)) {
    if (drainUntil !== undefined) ctx.wakeAt(drainUntil);
    const drained = draining(claim, gateway.spec.drainSeconds, ctx.now);
    if (drained === claim) return;
    await ctx.confirm();
    await ctx.update(IPAddress, drained);
    return;
  }

  // Status drops it first, so that no two objects ever show one address.
  if (ctx.count(interfacesByNatAddress, keyNear(gateway, ip)) > 0) return;
  if (gateway.status.ips?.some((inStatus) => inStatus.ip === ip)) return;
  const tables = ctx.list(tablesByGateway, keyOf(gateway)).filter((table) => table.spec.ip === ip);
  await ctx.confirm((read) => read.get(IPAddress, claim.metadata.name));
  await fenceAddress(ctx, gateway, address);
  await removeTables(ctx, tables);
  await saveUse(ctx, claim);
}

/**
 * Throws if a status shows the address, and otherwise fences all who could come to show it.
 * The cache may lag behind such a status, and behind the table that gave it.
 */
async function fenceAddress(ctx: Ctx, gateway: NATGateway, { claim, ip }: GatewayAddress): Promise<void> {
  const refuseIfIn = (inStatus: readonly { ip: string }[] = []): void => {
    if (inStatus.some((entry) => entry.ip === ip)) throw new StaleRead(`a status still shows ${ip}`);
  };
  const tables = (await ctx.fetchAll(NATTable, inNetwork(parseKey(networkKeyOf(gateway))))).filter(
    ({ spec }) => spec.ip === ip,
  );
  await fenceInterfaces(ctx, tables, (nic) => refuseIfIn(nic.status.nat));
  const live = await ctx.fetch(NATGateway, keyOf(gateway));
  refuseIfIn(live?.status.ips);
  // One that is being deleted shows no address again.
  if (live && !isTerminating(live)) await fenceHolder(ctx, NATGateway, live, [claim]);
}

function fenceInterfaces(
  ctx: Ctx,
  tables: readonly NATTable[],
  check?: (nic: NetworkInterface) => void,
): Promise<void> {
  const blocks = tables.flatMap((table) =>
    table.spec.holders.map(({ name }) => ({ key: keyNear(table, name), table })),
  );
  return inParallel(
    groupBy(blocks, ({ key }) => key),
    async ([key, held]) => {
      const nic = await ctx.fetch(NetworkInterface, key);
      if (!nic) return;
      check?.(nic);
      await fenceHolder(
        ctx,
        NetworkInterface,
        nic,
        held.map(({ table }) => table),
      );
    },
  );
}

/** Tables on an address that the gateway does not use, or left by an earlier gateway of its name. */
async function removeStrayTables(
  ctx: Ctx,
  gateway: NATGateway,
  addresses: readonly GatewayAddress[],
): Promise<void> {
  const used = new Set(addresses.map(({ ip }) => ip));
  const strays = ctx
    .list(tablesByGateway, keyOf(gateway))
    .filter((table) => !used.has(table.spec.ip) || !isTableOf(gateway, table));
  if (strays.length === 0) return;
  // The addresses are a view of these claims.
  await ctx.confirm((read) => strays.map((table) => read.get(IPAddress, claimKey(table.spec.ip))));
  // An operator that lags may have given out blocks of an address that the gateway has lost. Status drops those first.
  const isLost = ({ gateway: name, ip }: PortBlock): boolean =>
    name === gateway.metadata.name && !used.has(ip) && strays.some(({ spec }) => spec.ip === ip);
  await fenceInterfaces(ctx, strays, ({ status }) => {
    if (status.nat?.some(isLost)) throw new StaleRead("a status still shows a block of a lost address");
  });
  await removeTables(ctx, strays);
}

function removeTables(ctx: Ctx, tables: readonly NATTable[]): Promise<void> {
  // Emptied in the first write, which is the only one that the fence covers.
  return inParallel(tables, (table) => saveTable(ctx, table, { ...table.spec, holders: [] }));
}
