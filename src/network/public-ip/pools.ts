import { IPAddress } from "../../api/ip-address.ts";
import { IPPool } from "../../api/ip-pool.ts";
import { specOf } from "../../api/object.ts";
import { ALL, everything, index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { compact } from "../../util/collections.ts";
import { has, type IntervalSet, intersect, intervalSet, single } from "../../util/ip/intervals.ts";
import { Coverage } from "../coverage.ts";
import { addressOf, claimsByPool } from "./claims.ts";
import { addressesOf, clash, rangesOf, settleOverlaps } from "./pool-overlap.ts";

export interface PoolOffer {
  name: string;
  spec: IPPool["spec"];
  /** What it hands out when it serves. */
  addresses: IntervalSet;
  /** The pool that it overlaps. It serves nothing while it has one. */
  rival?: string;
}

export const poolOffers = view(IPPool, {
  name: "pool offers",
  reads: [IPPool, IPAddress],
  derive(pool, read): PoolOffer {
    const { name } = pool.metadata;
    const addresses = addressesOf(pool);
    const clashing = (other: IPPool): boolean => clash(pool, other);
    const isContested = read.list(everything(IPPool), ALL, clashing).includes(true);
    return { name, spec: pool.spec, addresses, rival: isContested ? rivalsOf(read).get(name) : undefined };
  },
});

function rivalsOf(read: Reader<IPPool | IPAddress>): Map<string, string> {
  const pools = read.list(everything(IPPool), ALL, (pool) => ({
    ...specOf(pool),
    status: { ranges: pool.status.ranges },
  }));
  return settleOverlaps(pools, (pool) => {
    const given = intervalSet(read.list(claimsByPool, pool.metadata.name, addressOf).map(single));
    return intersect(given, rangesOf(pool));
  });
}

/** A claim counts against the pool that serves its address, and against the one that it came from. */
export function countsAgainst(pool: PoolOffer, claim: IPAddress): boolean {
  return claim.spec.poolRef?.name === pool.name || (!pool.rival && has(pool.addresses, addressOf(claim)));
}

export interface PoolUsage {
  taken: IntervalSet;
  used: number;
  stranded: number;
}

/** Which pools have each claim's address, and which have lost it. */
const heldAddresses = view(IPAddress, {
  name: "held addresses",
  reads: [poolOffers],
  derive(claim, read) {
    const address = addressOf(claim);
    const standingIn = (pool: PoolOffer): { name: string; isInside: boolean } | false =>
      countsAgainst(pool, claim) && {
        name: pool.name,
        isInside: !pool.spec.prefixes || has(pool.addresses, address),
      };
    const pools = read.list(everything(poolOffers), ALL, standingIn).filter((pool) => pool !== false);
    const namesOf = (isInside: boolean): readonly string[] =>
      compact(pools.filter((pool) => pool.isInside === isInside).map(({ name }) => name));
    return { address, inside: namesOf(true), stranded: namesOf(false) };
  },
});
const insideByPool = index(heldAddresses, ({ inside }) => inside);
const strandedByPool = index(heldAddresses, ({ stranded }) => stranded);

export const poolUsage = view(poolOffers, {
  name: "pool usage",
  reads: [heldAddresses],
  memory: () => new Coverage(insideByPool, ({ address }) => [single(address)]),
  derive: ({ name }, read, inside): PoolUsage => ({
    taken: inside.read(read, name),
    used: read.count(insideByPool, name),
    stranded: read.count(strandedByPool, name),
  }),
});
