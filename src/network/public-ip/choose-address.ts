import type { IP } from "../../api/ip.ts";
import type { Labels } from "../../api/object.ts";
import { selects } from "../../api/schema/selector.ts";
import { ROLE_LABEL } from "../../controller/children.ts";
import { type ConditionResult, waiting } from "../../controller/condition-result.ts";
import { by } from "../../util/collections.ts";
import {
  type Address,
  canonicalAddress,
  type Family,
  familyOfText,
  parseAddress,
} from "../../util/ip/address.ts";
import {
  has,
  type IntervalSet,
  intersect,
  intersects,
  nextFree,
  sizeOf,
  takenThrough,
} from "../../util/ip/intervals.ts";
import { WHOLE_FAMILY } from "../../util/ip/prefix.ts";
import { listSome } from "../../util/text.ts";
import type { PoolOffer } from "./pools.ts";

export interface PoolState {
  pools: readonly PoolOffer[];
  namespaceLabels: Labels | undefined;
  takenIn(pool: PoolOffer): IntervalSet[];
  /** The family of each of the pool's addresses that the asking namespace holds. */
  heldFrom(pool: PoolOffer): Family[];
  /** Why the asking namespace may have no more addresses from any pool. */
  overall: ConditionResult | undefined;
  /** Who holds the address, as the asking namespace may be told. */
  holderOf(address: Address): string | undefined;
  cursorOf(pool: PoolOffer): Address | undefined;
}

export interface Choice {
  pool: PoolOffer;
  /** Absent if the pool's cloud chooses. */
  address?: Address;
}

export function familyOfIP({ spec }: Pick<IP, "spec">): Family {
  return spec.ipFamily ?? (spec.ip === undefined ? "IPv4" : familyOfText(spec.ip));
}

/** A request's own IP is of its Network's class. One that a person made may be of any, unless it names one. */
export function suitsClass({ metadata, spec }: IP, className: string | undefined): boolean {
  const isParticular = spec.className !== undefined || metadata.labels?.[ROLE_LABEL] !== undefined;
  return !isParticular || spec.className === className;
}

/** The address for an IP that has none, or why it gets none. */
export function chooseAddress(ip: IP, poolState: PoolState): Choice | ConditionResult {
  const pools = poolState.pools
    .filter((pool) => !pool.rival && selects(pool.spec.namespaceSelector, poolState.namespaceLabels))
    .filter((pool) => ip.spec.poolRef === undefined || ip.spec.poolRef.name === pool.name)
    .filter((pool) => suitsClass(ip, pool.spec.className))
    .sort(by((pool) => pool.name));
  if (ip.spec.ip !== undefined) return chooseExactly(canonicalAddress(ip.spec.ip), ip, pools, poolState);

  // Only the ledger was lost, if status has an address that nobody holds.
  const inStatus = ip.status.ip === undefined ? undefined : parseAddress(ip.status.ip);
  const pool = poolState.pools.find(
    ({ rival, addresses }) => !rival && inStatus !== undefined && has(addresses, inStatus),
  );
  if (pool && inStatus !== undefined && !poolState.holderOf(inStatus)) return { pool, address: inStatus };
  return chooseAny(ip, pools, poolState);
}

function chooseExactly(
  text: string,
  ip: IP,
  pools: PoolOffer[],
  poolState: PoolState,
): Choice | ConditionResult {
  const address = parseAddress(text);
  const pool = pools.find((candidate) => has(candidate.addresses, address));
  if (!pool) return noPool(ip, text);
  const holder = poolState.holderOf(address);
  if (holder)
    return waiting("AddressInUse", `${text} is held by ${holder}; wait for it, or ask for another address`);
  // Only the ledger was lost, if status has the address. No limit takes away what is held.
  if (ip.status.ip === text) return { pool, address };
  return poolState.overall ?? whyAtQuota(pool, familyOfIP(ip), poolState) ?? { pool, address };
}

function chooseAny(ip: IP, pools: PoolOffer[], poolState: PoolState): Choice | ConditionResult {
  const family = familyOfIP(ip);
  const offering = pools.filter(
    ({ spec, addresses }) =>
      (spec.autoAssign || ip.spec.poolRef) &&
      (spec.className === undefined || family === "IPv4") &&
      (spec.prefixes === undefined || intersects(addresses, WHOLE_FAMILY[family])),
  );
  // A full pool on Linux must not spill into a cloud, where the address would be of no use and cost money.
  const onLinux = offering.filter(({ spec }) => spec.className === undefined);
  const candidates = onLinux.length > 0 ? onLinux : offering;
  if (candidates.length === 0) return noPool(ip, `${family} addresses`);
  if (poolState.overall) return poolState.overall;

  for (const pool of candidates) {
    if (whyAtQuota(pool, family, poolState)) continue;
    if (pool.spec.prefixes === undefined) return { pool };
    const taken = poolState.takenIn(pool);
    const addresses = intersect(pool.addresses, WHOLE_FAMILY[family]);
    const address = nextFree(addresses, poolState.cursorOf(pool), (value) => takenThrough(taken, value));
    if (address !== undefined) return { pool, address };
  }

  const [limited] = candidates.flatMap((pool) => whyAtQuota(pool, family, poolState) ?? []);
  if (limited) return limited;
  const names = listSome(candidates.map((pool) => pool.name));
  return waiting(
    "PoolExhausted",
    `IPPool ${names} has no free ${family} address; release one, or add prefixes`,
  );
}

function whyAtQuota(pool: PoolOffer, family: Family, poolState: PoolState): ConditionResult | undefined {
  const { maxPerNamespace } = pool.spec;
  const most = maxPerNamespace ?? defaultShare(pool, family);
  const held = poolState.heldFrom(pool).filter((one) => maxPerNamespace !== undefined || one === family);
  if (most === undefined || held.length < most) return undefined;
  const limit = `IPPool ${pool.name} allows this namespace ${most}`;
  return waiting("QuotaExceeded", `${limit}; release an address, or have maxPerNamespace raised`);
}

/** By family, since one IPv6 prefix would otherwise lift the limit on IPv4. A pool whose cloud chooses has no size. */
export function defaultShare(
  { spec, addresses }: Pick<PoolOffer, "spec" | "addresses">,
  family: Family,
): number | undefined {
  if (spec.prefixes === undefined) return undefined;
  const half = Number(sizeOf(intersect(addresses, WHOLE_FAMILY[family])) / 2n);
  // A single address cannot be shared.
  return half > 0 ? half : undefined;
}

function noPool({ spec }: IP, what: string): ConditionResult {
  const subject = spec.poolRef
    ? `IPPool ${spec.poolRef.name} does not exist or does not offer`
    : "no IPPool offers";
  const where = spec.className ? ` in NetworkClass ${spec.className}` : "";
  return waiting("NoPool", `${subject} ${what}${where} to this namespace; ask an administrator for one`);
}
