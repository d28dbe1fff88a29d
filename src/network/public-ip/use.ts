import type { AddressHistory } from "../../api/address-history.ts";
import { IP } from "../../api/ip.ts";
import { type AddressUse, IPAddress } from "../../api/ip-address.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { keyOf, refKey } from "../../api/object.ts";
import { childrenOf, controllerOf } from "../../controller/children.ts";
import type { Context } from "../../controller/context.ts";
import { StaleRead } from "../../kube/errors.ts";
import { inParallel } from "../../util/async.ts";
import { sameData } from "../../util/json.ts";
import { saveUse } from "../history/writes.ts";
import { claimsUsedBy } from "./claims.ts";
import type { AddressUser, Answer } from "./requests.ts";

export type AddressContext = Context<IP | IPAddress, IP | IPAddress | AddressHistory>;

export interface Purpose {
  /** Tells the IPs made for this purpose from the user's others. */
  role?: string;
  autoscaler?: AddressUse["autoscaler"];
}

/** Creates the IPs that requests have of their own, and records the user on every claim that answers one. */
export async function useAddresses(
  ctx: AddressContext,
  user: AddressUser,
  answers: readonly Answer[],
  { role = `${user.kind.toLowerCase()}-request`, autoscaler }: Purpose = {},
): Promise<void> {
  const { name, uid } = user.metadata;
  const known = claimsUsedBy(ctx, user);
  const changes = answers.flatMap(({ request, claim }) => {
    const use = { kind: user.kind, name, uid, request, autoscaler };
    return claim && !sameData(claim.spec.usedBy, use) ? [{ claim, use }] : [];
  });
  if (changes.length > 0) await ctx.confirm();
  const unused = changes.filter(({ claim }) => !claim.spec.usedBy);
  await inParallel(unused, ({ claim }) => checkHolderExists(ctx, claim));
  const record = (inherited: boolean): Promise<void> =>
    inParallel(
      changes.filter(({ claim }) => ((claim.spec.usedBy?.uid ?? uid) !== uid) === inherited),
      ({ claim, use }) => saveUse(ctx, claim, use),
    );
  await record(false);

  // A restored IP has no owner yet. It would seem unused if the cache lacked its claim.
  if (childrenOf(ctx, IP, user, role).some((ip) => !controllerOf(ip)))
    await confirmNoOtherUse(ctx, user, known);
  // An IP stays while its owner uses it: it may be draining, or a request may now name its address.
  await ctx.own(IP, {
    owner: user,
    ownerKind: autoscaler && NATGateway,
    role,
    mode: "create-only",
    wanted: answers.flatMap(({ target }) => target?.own ?? []),
    spare: (ip) => claimsUsedBy(ctx, user).some(({ spec }) => spec.claimRef.name === ip.metadata.name),
  });

  // Until a namesake's IP is adopted, Kubernetes may delete it, and it would then wait for this use for ever.
  await record(true);
}

/** A late write can leave a claim whose IP is gone. The collector would take its address from a new user. */
async function checkHolderExists(ctx: AddressContext, { spec: { claimRef } }: IPAddress): Promise<void> {
  const ip = await ctx.fetch(IP, refKey(claimRef));
  if (ip?.metadata.uid !== claimRef.uid) throw new StaleRead(`IP ${refKey(claimRef)} is gone`);
}

async function confirmNoOtherUse(
  ctx: AddressContext,
  { kind, metadata }: AddressUser,
  known: readonly IPAddress[],
): Promise<void> {
  const live = await ctx.fetchAll(IPAddress, {
    fieldSelector: `spec.claimRef.namespace=${metadata.namespace}`,
  });
  const used = live.filter(({ spec: { usedBy } }) => usedBy?.kind === kind && usedBy.name === metadata.name);
  const unseen = used.map(keyOf).find((key) => !known.some((claim) => keyOf(claim) === key));
  if (unseen !== undefined) throw new StaleRead(`IPAddress ${unseen} is not in the cache yet`);
}
