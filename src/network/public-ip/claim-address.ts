import { Namespace } from "../../api/builtin.ts";
import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import type { NetworkClass } from "../../api/network-class.ts";
import { keyOf, type Labels, refKey } from "../../api/object.ts";
import type { TenantLimit } from "../../api/tenant-limit.ts";
import { type ConditionResult, pending, waiting } from "../../controller/condition-result.ts";
import type { Context } from "../../controller/context.ts";
import { claimRefTo, describeHolder, newClaimMetadata, newestValue } from "../../controller/ledger/claims.ts";
import { ALL, everything } from "../../kube/collection.ts";
import { type Lingering, lingeringAddresses, STILL_ON_A_NODE } from "../../node/reports.ts";
import { getOrCreate } from "../../util/collections.ts";
import {
  type Address,
  addressName,
  type Family,
  familyOf,
  formatAddress,
  parseAddress,
} from "../../util/ip/address.ts";
import { has, intervalSet, single } from "../../util/ip/intervals.ts";
import { whyBarred } from "../cloud/classes.ts";
import { outcomeOf, type Provision } from "../cloud/provision.ts";
import { labelsOf, whyAtLimit } from "../tenant-limits.ts";
import { chooseAddress, familyOfIP, type PoolState } from "./choose-address.ts";
import { addressOf, claimsByNamespace, claimsByPool } from "./claims.ts";
import { type Order, orders, reclaimPolicyOf } from "./orders.ts";
import { countsAgainst, type PoolOffer, type PoolUsage, poolOffers, poolUsage } from "./pools.ts";

export type ClaimContext = Context<
  IPAddress | Namespace | NetworkClass | PoolOffer | PoolUsage | Lingering | Order | Provision | TenantLimit,
  IPAddress
>;

/** The last address given, for each pool and family. */
export type Cursors = Map<string, { last: Address | undefined }>;

/** Finds an address for an IP that has none, and records it. */
export async function claimAddress(
  ip: IP,
  ctx: ClaimContext,
  cursors: Cursors,
): Promise<IPAddress | ConditionResult> {
  const { namespace = "", name } = ip.metadata;
  const family = familyOfIP(ip);
  const cursorOf = (pool: PoolOffer): { last: Address | undefined } =>
    getOrCreate(cursors, `${pool.name}/${family}`, () => {
      const given = ctx
        .list(claimsByPool, pool.name)
        .filter((claim) => familyOf(addressOf(claim)) === family);
      return { last: newestValue(given, addressOf) };
    });

  const labels = ctx.get(Namespace, namespace, labelsOf);
  // Without its labels, a selector such as NotIn would admit a namespace that it must not.
  if (!labels) return pending("Allocating", "waiting to see this namespace");

  const poolState: PoolState = {
    ...poolStateFor(ip, labels, ctx),
    cursorOf: (pool) => cursorOf(pool).last,
  };
  const choice = chooseAddress(ip, poolState);
  if ("state" in choice) {
    ctx.publish(orders, []);
    return choice;
  }

  const { pool } = choice;
  const { className } = pool.spec;
  let { address } = choice;
  if (className !== undefined) {
    // The order stands until it is filled, or each pass would ask the cloud for another address.
    const state = ctx.get(orders, keyOf(ip));
    const wanted = address === undefined ? undefined : formatAddress(address);
    const isValid = state?.pool === pool.name && !(state.ip && poolState.holderOf(parseAddress(state.ip)));
    const order = isValid ? state : { namespace, name, pool: pool.name, className, ip: wanted };
    ctx.publish(orders, [[keyOf(ip), order]]);
    const delivery = deliveryFor(ip, ctx, poolState);
    if (typeof delivery !== "bigint") return delivery;
    address = delivery;
  }
  if (address === undefined) throw new Error(`IPPool ${pool.name} has neither prefixes nor a class`);

  // The cursor is read from the ledger before a pinned address gets in there.
  const cursor = cursorOf(pool);
  if (ip.spec.ip === undefined) cursor.last = address;
  const claimRef = claimRefTo(IP, ip);
  const claim = await ctx.create(IPAddress, {
    metadata: newClaimMetadata(addressName(address), claimRef),
    spec: {
      ip: formatAddress(address),
      claimRef,
      poolRef: { name: pool.name },
      className,
      reclaimPolicy: reclaimPolicyOf(ctx, ip, className),
    },
  });
  ctx.publish(orders, []);
  return claim;
}

function poolStateFor(ip: IP, namespaceLabels: Labels, ctx: ClaimContext): Omit<PoolState, "cursorOf"> {
  const { namespace = "" } = ip.metadata;
  const others = ctx.list(everything(lingeringAddresses), ALL).filter((one) => one.namespace !== namespace);
  const lingering = intervalSet(others.map(({ address }) => single(address)));
  const rivals = ctx.list(everything(orders), ALL).filter((order) => refKey(order) !== keyOf(ip));
  const ordered = intervalSet(rivals.flatMap((order) => (order.ip ? single(parseAddress(order.ip)) : [])));
  const isOpen = ({ spec }: PoolOffer): boolean =>
    !spec.className || !whyBarred(ctx, spec.className, namespace);
  const held = ctx.list(claimsByNamespace, namespace);
  const ownOrders = rivals.filter((order) => order.namespace === namespace);
  return {
    namespaceLabels,
    pools: ctx.list(everything(poolOffers), ALL).filter(isOpen),
    takenIn: (pool) => [ctx.get(poolUsage, pool.name)?.taken ?? [], lingering, ordered],
    heldFrom: (pool) => [
      ...held.filter((claim) => countsAgainst(pool, claim)).map((claim) => familyOf(addressOf(claim))),
      ...ownOrders.filter((order) => order.pool === pool.name).map((): Family => "IPv4"),
    ],
    overall: whyAtLimit(ctx, namespaceLabels, "publicAddresses", held.length + ownOrders.length),
    holderOf(address) {
      const claim = ctx.get(IPAddress, addressName(address));
      if (claim) return claim.spec.released ? "another holder" : describeHolder(claim, IP, ip);
      if (has(ordered, address)) return "another holder";
      return has(lingering, address) ? STILL_ON_A_NODE : undefined;
    },
  };
}

function deliveryFor(ip: IP, ctx: ClaimContext, poolState: PoolState): Address | ConditionResult {
  const { result, facts } = outcomeOf(ctx, ip);
  if (facts?.ip === undefined) {
    const isUnderWay = result.state === "met" || result.reason === "Programming";
    return isUnderWay ? pending("Allocating", "waiting for its cloud to allocate an address") : result;
  }
  const address = parseAddress(facts.ip);
  const holder = poolState.holderOf(address);
  if (!holder) return address;
  return waiting(
    "AddressInUse",
    `its cloud gave it ${facts.ip}, which the ledger gives to ${holder}; make it again`,
  );
}
