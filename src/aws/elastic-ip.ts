import { IP } from "../api/ip.ts";
import { IPAddress } from "../api/ip-address.ts";
import { NetworkClass } from "../api/network-class.ts";
import { isTerminating, keyOf } from "../api/object.ts";
import { met, pending, stalled, waiting } from "../controller/condition-result.ts";
import type { KindReader } from "../controller/confirm.ts";
import type { Reader } from "../kube/reader.ts";
import { claimKey, claimsByIP, ipOf } from "../network/public-ip/claims.ts";
import { type Order, orders, reclaimPolicyOf } from "../network/public-ip/orders.ts";
import { type Answer, inUse, isArriving } from "../network/public-ip/requests.ts";
import { elasticIPOf } from "./account/describe.ts";
import type { Job } from "./account/job.ts";
import { addressesAt, type Resource } from "./account/resources.ts";
import { isCausedBy, NotYet } from "./client/errors.ts";
import { provisioner } from "./provisioner.ts";

function claimsOf(read: Reader<IPAddress>, ip: IP): IPAddress[] {
  return read
    .list(claimsByIP, keyOf(ip))
    .filter(({ spec }) => spec.className && spec.claimRef.uid === ip.metadata.uid);
}

function classOfIP(read: Reader<IPAddress | Order>, ip: IP): string | undefined {
  return claimsOf(read, ip)[0]?.spec.className ?? read.get(orders, keyOf(ip))?.className;
}

/** Fills each IP's order with an Elastic IP, and releases that before the ledger does. */
export const elasticIPController = provisioner(IP, {
  name: "aws-elastic-ip",
  reads: [IPAddress, NetworkClass, orders],
  classOf: classOfIP,
  isNeeded: (read, ip) => claimsOf(read, ip).some(({ spec }) => spec.usedBy),
  factsOf(read, ip, job) {
    const { address } = lookUp(read, ip, job);
    return address && { providerID: address.id, ip: address.ip };
  },
  async provide(ip, ctx, job) {
    const { held, wanted, ...found } = lookUp(ctx, ip, job);
    if (
      !found.address &&
      wanted !== undefined &&
      job.account.lister.existing.offers.addresses.includes(wanted)
    )
      return waiting(
        "AddressNotFound",
        `the class's account has no Elastic IP ${wanted} that Netloom did not make; ask an administrator`,
      );
    const address = found.address ?? (await allocate(job, wanted, held));
    await job.setRetained([address], false);
    if (held === undefined || held !== ip.status.ip) return met("Programmed");

    const duplicates = job.owned("address").filter((one) => isUnclaimed(ctx, one));
    if (duplicates.length > 0)
      await ctx.confirm((read) => duplicates.filter((one) => isUnclaimed(read, one)));
    await job.remove(duplicates);
    return met("Programmed");
  },
  async dispose(ip, ctx, job) {
    const isRetaining = reclaimPolicyOf(ctx, ip, job.className) === "Retain";
    const isUndecided = (claim: IPAddress): boolean =>
      !isRetaining && claim.spec.transferTo === undefined && !isTerminating(claim);
    const claims = claimsOf(ctx, ip);
    if (claims.length > 0 && claims.every(isUndecided))
      throw new NotYet(pending("Deleting", "waiting for the ledger to give up the address"));

    const isUnwanted = (read: KindReader<IPAddress>, one: Resource<"address">): boolean => {
      const claim = read.get(IPAddress, claimKey(one.ip));
      return !claim || (claim.spec.claimRef.uid === ip.metadata.uid && isTerminating(claim));
    };
    const unwanted = job.owned("address").filter((one) => isUnwanted(ctx, one));
    if (unwanted.length > 0) await ctx.confirm((read) => unwanted.filter((one) => isUnwanted(read, one)));
    await job.remove(unwanted);
  },
});

/** Asking for an address by name also recovers one that was released by hand, unless another account has it by now. */
async function allocate(
  job: Job,
  Address: string | undefined,
  held: string | undefined,
): Promise<Resource<"address">> {
  job.checkNothingHidden();
  return job
    .create("address", "main", async ({ marks, tagged }) =>
      elasticIPOf(
        marks,
        await job.ec2.allocateAddress({ Domain: "vpc", Address, TagSpecifications: tagged("elastic-ip") }),
      ),
    )
    .catch((error: unknown) => {
      if (held === undefined || !(isCausedBy(error, "missing") || isCausedBy(error, "refused"))) throw error;
      throw new NotYet(
        stalled("AddressLost", `${held} was released in AWS and cannot be had back; make this IP again`),
      );
    });
}

function isUnclaimed(read: KindReader<IPAddress>, { ip }: Resource<"address">): boolean {
  return !read.get(IPAddress, claimKey(ip));
}

function lookUp(read: Reader<IPAddress | Order | Resource>, ip: IP, job: Job) {
  const claimed = claimsOf(read, ip).map(ipOf);
  const held = claimed.find((one) => one === ip.status.ip) ?? claimed[0];
  const wanted = held ?? read.get(orders, keyOf(ip))?.ip;
  // One that is claimed but not held was retained for an earlier IP of this name.
  const fitting = job
    .owned("address")
    .filter((one) => (wanted === undefined ? isUnclaimed(read, one) : one.ip === wanted));
  const existing = addressesAt(read, job.className, wanted ?? "").find(({ owner }) => !owner);
  return { held, wanted, address: existing ?? fitting.find((one) => one.ip === ip.status.ip) ?? fitting[0] };
}

/** The Elastic IPs behind a user's answers. While some answer is on its way, nothing should be taken from the user. */
export function elasticIPsOf(
  read: Reader<Resource>,
  { className }: Job,
  answers: readonly Answer[],
): { addresses: Resource<"address">[]; isSettled: boolean } {
  const used = inUse(answers);
  const addresses = used.flatMap(({ ip }) => addressesAt(read, className, ip));
  const isSettled = addresses.length === used.length && !answers.some(isArriving);
  return { addresses, isSettled };
}
