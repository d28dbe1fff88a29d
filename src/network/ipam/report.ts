import { AddressBlock } from "../../api/address-block.ts";
import { type Member, networkKeyOf } from "../../api/member.ts";
import { Network } from "../../api/network.ts";
import type { NetworkID } from "../../api/network-id.ts";
import { keyNear, specAndDeletionOf } from "../../api/object.ts";
import type { CommonStatus } from "../../api/schema/status.ts";
import { type ConditionResult, met, pending, waiting } from "../../controller/condition-result.ts";
import type { Context } from "../../controller/context.ts";
import { type Fenceable, planRenewal } from "../../controller/ledger/fence.ts";
import { partOf } from "../../controller/ledger/protection.ts";
import { by, differing } from "../../util/collections.ts";
import { hasFree } from "../../util/ip/intervals.ts";
import { parseAddressOrPrefix } from "../../util/ip/prefix.ts";
import { networkNotFound } from "../members.ts";
import { blockNameFor, blocksByNetwork, blocksTouching, isRouted, rivalIn } from "./blocks.ts";
import { confirmed, type Demand } from "./demand.ts";
import { layoutInLedger } from "./layout.ts";
import { obstacleTo } from "./obstacles.ts";
import { type Space, spaces } from "./spaces.ts";

type Ctx = Context<Network | NetworkID | AddressBlock | Space, never>;

export interface AddressReport {
  /** IPv4 first. */
  ips: { ip: string; request?: string }[];
  prefixes: string[];
  result: ConditionResult;
}

/** For a holder whose view has no value, which follows from a bug. */
export function unresolved(): never {
  throw new Error("its addresses could not be worked out; see the operator's log");
}

/** What a holder's status should say about its private addresses. */
export async function reportAddresses(
  ctx: Ctx,
  member: Member & Fenceable & { status: CommonStatus },
  demand: Demand,
): Promise<AddressReport> {
  const { requester, held, missing } = demand;
  const confirmedClaims = confirmed(demand);
  const result = judge(ctx, member, demand, confirmedClaims.length === held.length);

  // All of its addresses or none, except that what is shown and still held stays shown.
  const hasAllAddresses =
    missing.every(({ exact }) => exact !== undefined && isRouted(exact)) &&
    held.every((claim) => confirmedClaims.includes(claim) || isRouted(claim.holder.address));
  const visible = held
    .filter(
      (claim) =>
        requester.inStatus.includes(claim.holder.address) ||
        (hasAllAddresses && confirmedClaims.includes(claim)),
    )
    .sort(by((claim) => claim.range.first))
    .map(({ holder, request }) => ({ ip: holder.address, request }));

  // A cache that disagrees with an earlier status is more likely wrong than the status.
  const changed = member.status.conditions
    ? differing(
        requester.inStatus,
        visible.map(({ ip }) => ip),
      )
    : [];
  const blockOf = (address: string): string =>
    keyNear(member, blockNameFor(member.spec.networkRef.name, parseAddressOrPrefix(address)));
  const gained = visible.map(({ ip }) => ip).filter((ip) => !requester.inStatus.includes(ip));
  const renew = planRenewal(ctx, member, AddressBlock, gained.map(blockOf));
  // The demand is a view of these blocks.
  if (changed.length > 0)
    await ctx.confirm((read) => changed.map((ip) => read.get(AddressBlock, blockOf(ip), partOf(member))));
  await renew();

  return {
    ips: visible.filter(({ ip }) => !isRouted(ip)),
    prefixes: visible.map(({ ip }) => ip).filter(isRouted),
    result,
  };
}

function whyMissing(ctx: Ctx, member: Member, demand: Demand): ConditionResult | undefined {
  const networkKey = networkKeyOf(member);
  const network = ctx.get(Network, networkKey, specAndDeletionOf);
  if (!network) return networkNotFound(member.spec.networkRef.name);
  return obstacleTo(demand, network, {
    layout: layoutInLedger(ctx, network),
    rivalFor: (range, self) => rivalIn(blocksTouching(ctx, blocksByNetwork, networkKey, range), range, self),
    hasRoom: ({ addresses }, count) =>
      ctx.get(spaces, networkKey, ({ taken }) => hasFree(addresses, [taken], count)) ?? false,
  });
}

function judge(ctx: Ctx, member: Member, demand: Demand, isSettled: boolean): ConditionResult {
  const { name } = member.spec.networkRef;
  const { requester, held, missing } = demand;
  if (missing.length === 0 && !requester.hasNetwork) return networkNotFound(name);

  const obstacle = missing.length > 0 ? whyMissing(ctx, member, demand) : undefined;
  if (obstacle) return obstacle;
  if (missing.length > 0 || !isSettled)
    return pending("Allocating", `waiting for addresses from Network ${name}; if this lasts, see its Events`);
  if (held.some(({ holder }) => !isRouted(holder.address))) return met("Allocated");
  return waiting("NoPrefixes", `Network ${name} has no prefixes; add one, or make this again with spec.ips`);
}
