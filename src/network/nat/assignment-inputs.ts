import { AddressBlock } from "../../api/address-block.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { type Member, networkKeyOf } from "../../api/member.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { identityOf, keyOf, parseKey } from "../../api/object.ts";
import type { KindReader } from "../../controller/confirm.ts";
import type { Context } from "../../controller/context.ts";
import { StaleRead } from "../../kube/errors.ts";
import type { Reader } from "../../kube/reader.ts";
import { type PrivateClaim, privateClaimsOf } from "../ipam/claims.ts";
import { gatewaysByNetwork, inNetwork } from "../members.ts";
import { claimKey, claimsUsedBy } from "../public-ip/claims.ts";
import { type PortClaim, portClaimsOf } from "./tables.ts";

/** Reads, for `ctx.confirm`, what can reassign these interfaces: gateways, and their own public addresses. */
export function readAssignmentInputs(
  cache: Reader<NetworkInterface | IPAddress>,
  read: KindReader<NATGateway | IPAddress>,
  member: Member,
  interfaceKeys: readonly string[],
): void {
  read.list(gatewaysByNetwork, networkKeyOf(member));
  const claims = interfaceKeys
    .flatMap((key) => cache.get(NetworkInterface, key, identityOf) ?? [])
    .flatMap((nic) => claimsUsedBy(cache, nic));
  for (const claim of claims) read.get(IPAddress, keyOf(claim));
}

/**
 * A restored interface has a new UID, so only its private address shows that it still needs its blocks.
 * Throws if the ledger has an address for one of these that the cache lacks.
 */
export async function confirmPrivateAddresses(
  ctx: Context<AddressBlock | PrivateClaim, never>,
  member: Member,
  nics: readonly NetworkInterface[],
): Promise<void> {
  if (nics.length === 0) return;
  const cached = nics.map((nic) => ({ nic, count: privateClaimsOf(ctx, nic).length }));
  const blocks = await ctx.fetchAll(AddressBlock, inNetwork(parseKey(networkKeyOf(member))));
  const holders = blocks.flatMap(({ spec }) => spec.holders);
  for (const { nic, count } of cached) {
    const own = holders.filter(({ kind, name }) => kind === nic.kind && name === nic.metadata.name);
    if (own.length > count) throw new StaleRead(`${nic.metadata.name} has more addresses`);
  }
}

/**
 * Throws if the gateway only seems to have lost an address that the interface has a block on.
 * A restored interface would otherwise move to a block that it was given while the cache lagged.
 */
export async function confirmAddressesGone(
  ctx: Context<IPAddress | PortClaim, never>,
  nic: NetworkInterface,
): Promise<void> {
  const stranded = portClaimsOf(ctx, nic).filter(({ address }) => address === "Gone");
  if (stranded.length === 0) return;
  await ctx.confirm((read) => stranded.map(({ ip }) => read.get(IPAddress, claimKey(ip))));
}
