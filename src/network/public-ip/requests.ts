import { type AddressRequest, statedFamily } from "../../api/address-request.ts";
import { IP } from "../../api/ip.ts";
import { type AddressUse, IPAddress } from "../../api/ip-address.ts";
import { type Member, networkKeyOf } from "../../api/member.ts";
import { Network } from "../../api/network.ts";
import { type Draft, isTerminating, keyNear, type WithSpec } from "../../api/object.ts";
import { conditionOf } from "../../api/schema/status.ts";
import { derivedName } from "../../controller/children.ts";
import { type ConditionResult, pending, stalled, waiting } from "../../controller/condition-result.ts";
import type { Reader } from "../../kube/reader.ts";
import { canonicalAddress, type Family, familyOf } from "../../util/ip/address.ts";
import { selectClassName } from "../cloud/classes.ts";
import { familyOfIP } from "./choose-address.ts";
import { addressOf, claimKey, claimsByIP, claimsUsedBy, ipKeyOf, ipOf } from "./claims.ts";

/** What address requests are answered from. */
export type RequestSource = IP | IPAddress | Network;
type Read = Reader<RequestSource>;

export interface AddressUser extends WithSpec<Member, "deletionTimestamp"> {
  kind: AddressUse["kind"];
}

/** An address request, resolved to the IP that should answer it. */
export interface Target {
  request: string;
  ipName: string;
  family?: Family;
  /** The IP to create, if the request has one of its own. */
  own?: Draft<IP>;
}

/** Where a request's own IP comes from. */
export interface Origin extends Pick<IP["spec"], "poolRef" | "className"> {
  ipFamily: Family;
}

export interface Answer {
  request: string;
  target?: Target;
  /** The claim that answers it: in use already if there is no problem, or free to take if that is pending. */
  claim?: IPAddress;
  problem?: ConditionResult;
  /** Its own IP can be made only once the last one of that name has gone. */
  awaitsDeletion?: boolean;
}

/** Whether its address is on its way. One that awaits a deletion is not, since the cloud must first let go of the old address. */
export function isArriving({ problem, awaitsDeletion }: Answer): boolean {
  return problem?.state === "pending" && !awaitsDeletion;
}

/** What a user's address requests come to. `family` is one that they must all have. */
export function answerRequests(
  read: Read,
  user: AddressUser,
  requests: readonly AddressRequest[],
  family?: Family,
): Answer[] {
  const answers = requests.map((request): Answer => {
    const target = resolve(read, user, request, family ?? statedFamily(request));
    return "state" in target ? { request: request.name, problem: target } : answerTarget(read, user, target);
  });
  return withoutRepeats(
    answers,
    (claim) => claim.metadata.name,
    (first) => waiting("IPInUse", `request ${first} uses the same IP; remove one of the two`),
  );
}

/** Of answers whose claims have the same key, lets only one through: the one in effect, else the first. */
export function withoutRepeats(
  answers: readonly Answer[],
  keyOf: (claim: IPAddress) => string,
  refusal: (winner: string) => ConditionResult,
): Answer[] {
  const inEffect = ({ request, claim }: Answer): boolean => claim?.spec.usedBy?.request === request;
  return answers.map((answer) => {
    const key = answer.claim && keyOf(answer.claim);
    const rivals = answers.filter(({ claim }) => claim && keyOf(claim) === key);
    const winner = rivals.find(inEffect) ?? rivals[0];
    return !winner || winner === answer
      ? answer
      : { ...answer, claim: undefined, problem: refusal(winner.request) };
  });
}

/** The answers that status shows. */
export function inUse(answers: readonly Answer[]): { name: string; ip: string }[] {
  return answers.flatMap(({ request, claim, problem }) =>
    claim && !problem ? [{ name: request, ip: ipOf(claim) }] : [],
  );
}

/** The class that a user's addresses must be of. While a restore has yet to bring its Network, the ledger tells. */
export function addressClassOf(read: Read, user: AddressUser): string | undefined {
  const network = read.get(Network, networkKeyOf(user), selectClassName);
  return (network ?? claimsUsedBy(read, user)[0]?.spec)?.className;
}

/** The name of a request's own IP. An IP cannot change, so another origin means another name. */
export function ownName(user: AddressUser, request: string, role: string, origin: Origin): string {
  const { ipFamily, poolRef, className } = origin;
  const salt = [role, ipFamily, poolRef?.name ?? "", ...(className ? [className] : [])];
  return derivedName([user.metadata.name, request], ...salt);
}

export function ownTarget(request: string, ipName: string, origin: Origin): Target {
  const spec = { type: "Public", reclaimPolicy: "Delete", ...origin } as const;
  return { request, ipName, family: origin.ipFamily, own: { metadata: { name: ipName }, spec } };
}

const addressInStatus = ({ status: { ip } }: IP): { ip?: string } => ({ ip });

function resolve(
  read: Read,
  user: AddressUser,
  request: AddressRequest,
  family?: Family,
): Target | ConditionResult {
  if (request.ipRef) return { request: request.name, ipName: request.ipRef.name, family };
  if (request.ip === undefined) return resolveOwn(read, user, request, family ?? "IPv4");

  const claim = read.get(IPAddress, claimKey(request.ip));
  const ipName = claim?.spec.claimRef.name;
  if (claim && ipName && ipKeyOf(claim) === keyNear(user, ipName)) {
    // An address may be retained for a name whose present IP holds another.
    const inStatus = read.get(IP, keyNear(user, ipName), addressInStatus)?.ip;
    if (inStatus === undefined || inStatus === ipOf(claim)) return { request: request.name, ipName, family };
  }
  const address = canonicalAddress(request.ip);
  return waiting("IPNotFound", `no IP in this namespace holds ${address}; create one with that spec.ip`);
}

/** Naming the pool that its address came from changes nothing. */
function resolveOwn(
  read: Read,
  user: AddressUser,
  { name, poolRef }: AddressRequest,
  family: Family,
): Target {
  const className = addressClassOf(read, user);
  const from = (pool?: { name: string }): Target => {
    const origin = { ipFamily: family, poolRef: pool, className };
    return ownTarget(name, ownName(user, name, user.kind, origin), origin);
  };

  for (const claim of claimsUsedBy(read, user)) {
    const origin = claim.spec.poolRef;
    if (claim.spec.usedBy?.request !== name || familyOf(addressOf(claim)) !== family) continue;
    if (poolRef && poolRef.name !== origin?.name) continue;
    const current = [from(), from(origin)].find((target) => target.ipName === claim.spec.claimRef.name);
    if (current) return current;
  }
  return from(poolRef);
}

export function answerTarget(read: Read, user: AddressUser, target: Target): Answer {
  const { request, ipName, family, own } = target;
  const refuse = (problem: ConditionResult): Answer => ({ request, target, problem });
  const ip = read.get(IP, keyNear(user, ipName));
  const claims = read.list(claimsByIP, keyNear(user, ipName));
  if (ip && family && familyOfIP(ip) !== family) {
    return refuse(stalled("FamilyMismatch", `IP ${ipName} is not ${family}; refer to another`));
  }

  const network = read.get(Network, networkKeyOf(user), selectClassName);
  if (network && claims.some(({ spec }) => spec.className !== network.className)) {
    const place = network.className ? `NetworkClass ${network.className}` : "a pool without a class";
    return refuse(
      stalled("ClassMismatch", `IP ${ipName} is not from ${place}, as its Network needs; refer to another`),
    );
  }

  // The ledger is enough for what is in use, so nothing moves while a restore has yet to bring back the IP.
  const used = claims.find(
    ({ spec: { usedBy } }) => usedBy?.kind === user.kind && usedBy.name === user.metadata.name,
  );
  const isLeaving = ip !== undefined && isTerminating(ip);
  const taking = pending("Allocating", `taking IP ${ipName}`);
  if (used?.spec.usedBy?.uid === user.metadata.uid) return { request, target, claim: used };
  // What a namesake used is shown only once it has passed to this one, since the collector may get there first.
  if (used && !isLeaving) return { request, target, claim: used, problem: taking };

  if (!ip || isLeaving) {
    // Its own IP cannot be made again while another user keeps the last one from going.
    const rival = used ? undefined : claims.find(({ spec }) => spec.usedBy)?.spec.usedBy;
    if (own && rival) return refuse(usedByOther(ipName, rival));
    if (own) {
      const creating = pending(
        "Allocating",
        `creating IP ${ipName}; if this lasts, see this object's Events`,
      );
      return { ...refuse(creating), awaitsDeletion: isLeaving };
    }
    return refuse(
      waiting("IPNotFound", `IP ${ipName} ${ip ? "is being deleted" : "does not exist"}; create it`),
    );
  }
  const claim = claims.find(
    (held) => held.spec.claimRef.uid === ip.metadata.uid && ipOf(held) === ip.status.ip,
  );
  if (!claim) return refuse(whyUnallocated(ip));

  const other = claim.spec.usedBy;
  return other ? refuse(usedByOther(ipName, other)) : { request, target, claim, problem: taking };
}

function usedByOther(ipName: string, { kind, name }: AddressUse): ConditionResult {
  return waiting("IPInUse", `IP ${ipName} is used by ${kind} ${name}; free it there`);
}

function whyUnallocated(ip: IP): ConditionResult {
  const allocated = conditionOf(ip, "Allocated");
  if (allocated?.status !== "False")
    return pending("Allocating", `IP ${ip.metadata.name} is being allocated`);
  return waiting(allocated.reason, `IP ${ip.metadata.name}: ${allocated.message}`);
}
