import { IPPool } from "../../api/ip-pool.ts";
import { NetworkClass } from "../../api/network-class.ts";
import { keyOf } from "../../api/object.ts";
import { type ConditionResult, met, pending, stalled } from "../../controller/condition-result.ts";
import { controller } from "../../controller/controller.ts";
import type { Reader } from "../../kube/reader.ts";
import { familyOfText, formatAddress } from "../../util/ip/address.ts";
import { sizeOf } from "../../util/ip/intervals.ts";
import { classNotFound, getClass } from "../cloud/classes.ts";
import { rangesOf } from "./pool-overlap.ts";
import { poolOffers, poolUsage } from "./pools.ts";

/** Reports whether each pool serves, and how full it is. */
export const poolController = controller(IPPool, {
  name: "ip-pool",
  reads: [NetworkClass, poolOffers, poolUsage],
  conditions: ["Accepted"],
  counters: ["used"],
  debounceMs: 250,
  reconcile(pool, ctx) {
    const offer = ctx.get(poolOffers, keyOf(pool));
    const usage = ctx.get(poolUsage, keyOf(pool));
    if (!offer || !usage)
      return { status: {}, conditions: { Accepted: pending("Pending", "not looked at yet") } };

    const capacity = pool.spec.prefixes && String(sizeOf(offer.addresses));
    const counts = { capacity, used: usage.used, stranded: usage.stranded };
    if (offer.rival) {
      const message = `overlaps IPPool ${offer.rival}, so it serves nothing; change its prefixes or exclude the overlap`;
      return { status: counts, conditions: { Accepted: stalled("Overlap", message) } };
    }
    const ranges = rangesOf(pool).map(({ first, last }) => ({
      first: formatAddress(first),
      last: formatAddress(last),
    }));
    return {
      status: { ...counts, ranges },
      conditions: { Accepted: whyNotInCloud(ctx, pool) ?? met("Accepted", "serves its addresses") },
    };
  },
});

function whyNotInCloud(read: Reader<NetworkClass>, { spec }: IPPool): ConditionResult | undefined {
  if (spec.className === undefined) return undefined;
  if (!getClass(read, spec.className)) return classNotFound(spec.className);
  const unfit = spec.prefixes?.find((prefix) => familyOfText(prefix) === "IPv6");
  return unfit
    ? stalled("Unsupported", `Elastic IPs are IPv4, so ${unfit} serves nobody; remove it`)
    : undefined;
}
