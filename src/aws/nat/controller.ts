import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { Network } from "../../api/network.ts";
import { keyOf } from "../../api/object.ts";
import {
  type ConditionResult,
  met,
  pending,
  quiet,
  stalled,
  waiting,
  worstOf,
} from "../../controller/condition-result.ts";
import { claimsUsedBy } from "../../network/public-ip/claims.ts";
import { answerRequests, isArriving } from "../../network/public-ip/requests.ts";
import { by } from "../../util/collections.ts";
import { natGatewayOf } from "../account/describe.ts";
import type { Job } from "../account/job.ts";
import { type Resource, resourceAt } from "../account/resources.ts";
import { given, NotYet } from "../client/errors.ts";
import { admittedClassOf, notBuilt, type Site, siteOf, sites, whyNoInternet } from "../network/site.ts";
import { eachOf, provisioner } from "../provisioner.ts";
import { natDemands, type ZoneDemand, zoneOfGateway } from "./demands.ts";
import { exits, exitsByGateway, whyNoExit } from "./exits.ts";
import { keeperOf, type NatStep, nextStep } from "./plan.ts";

type Nat = Resource<"natGateway">;

const MAX_DRAIN_SECONDS = 4000;

/** Gives each NATGateway an AWS NAT gateway in each zone, as far as its addresses go. The Network's controller makes the routes. */
export const natGatewayController = provisioner(NATGateway, {
  name: "aws-nat-gateway",
  reads: [Network, IP, IPAddress, sites, natDemands, exits],
  classOf: admittedClassOf,
  factsOf(read, gateway, job) {
    const serving = read
      .list(exitsByGateway, keyOf(gateway))
      .filter((exit) => !whyNoExit(exit))
      .reduce((sum, { interfaces }) => sum + interfaces, 0);
    if (gateway.spec.ipFamily === "IPv6") return { serving };
    const { carrierId, zones = [] } = read.get(natDemands, keyOf(gateway)) ?? {};
    const natZones = zones.flatMap((wants) => {
      const keeper = keeperOf(job.owned("natGateway"), wants);
      const ips = (keeper?.addresses ?? [])
        .toSorted(by(({ isPrimary }) => !isPrimary))
        .flatMap(({ allocationId }) => resourceAt(read, job.className, "address", allocationId)?.ip ?? []);
      return keeper ? { zone: wants.zone, providerID: keeper.id, ips } : [];
    });
    return { providerID: carrierId ?? job.unlessGone(gateway.status.providerID), natZones, serving };
  },
  async provide(gateway, ctx, job) {
    const { ips = [], ipFamily } = gateway.spec;
    const site = siteOf(ctx, gateway);
    const routes = ctx.list(exitsByGateway, keyOf(gateway));
    const unrouted = routes.map(whyNoExit).sort(byMessage);
    if (ipFamily === "IPv6") return worstOf([whyNoIPv6Exit(site), ...unrouted]) ?? EGRESS_ONLY;
    const cutOff = whyNoInternet(site);
    if (cutOff) return cutOff;
    const demand = ctx.get(natDemands, keyOf(gateway));
    if (!demand || site.subnets.some((subnet) => subnet.public && !subnet.providerID))
      throw notBuilt(gateway);
    if (!demand.isListed || answerRequests(ctx, gateway, ips, ipFamily).some(isArriving))
      return pending("Programming", "waiting for its addresses; if this lasts, see their IPs");

    const quota = job.terms.quotas.addressesPerNATGateway;
    const used = demand.zones.filter(({ active }) => active.length > 0);
    const isNeeded = ({ id }: Nat): boolean =>
      used.length > 0 && routes.some(({ routedTo }) => routedTo === id);
    const advance = async (wants: ZoneDemand): Promise<void> => {
      const gateways = job.owned("natGateway").filter((one) => zoneOfGateway(site, one) === wants.zone);
      const step = nextStep(gateways, wants, { now: ctx.now, quota, isNeeded });
      if (step?.do === "create") await checkMayCreate(job, gateways);
      if (step?.do === "delete" || step?.do === "drain")
        // The demand is a view of these claims.
        await ctx.confirm((read) =>
          claimsUsedBy(ctx, gateway).map((claim) => read.get(IPAddress, keyOf(claim))),
        );
      if (step?.do === "wait" && step.until !== undefined && step.until > ctx.now) ctx.wakeAt(step.until);
      if (step) await take(job, step, wants);
    };
    await eachOf(demand.zones.map((wants) => () => advance(wants)));

    const short = used.map((wants) => whyShort(keeperOf(job.owned("natGateway"), wants), wants, quota));
    return worstOf([...unrouted, ...(used.length > 0 ? short : [NO_ADDRESS])]) ?? met("Programmed");
  },
});

const NO_ADDRESS = quiet(waiting("NoAddress", "AWS makes no NAT gateway without an address"));
const EGRESS_ONLY = met(
  "Programmed",
  "its interfaces use their own addresses, through an egress-only gateway",
);

function whyNoIPv6Exit({ subnets, vpcId, egressGatewayId }: Site): ConditionResult | undefined {
  if (!subnets.some(({ ipv6Prefix }) => ipv6Prefix))
    return stalled("Unsupported", "its Network has no IPv6; set that one's spec.dualStack");
  if (egressGatewayId) return undefined;
  return pending("NoInternetGateway", `${vpcId} has no egress-only gateway; if it was adopted, create one`);
}

const byMessage = by<ConditionResult | undefined>((result) => result?.message ?? "");

async function checkMayCreate(job: Job, gateways: readonly Nat[]): Promise<void> {
  job.checkNothingHidden();
  const failed = gateways.filter(({ failure }) => failure);
  const due = failed.filter((one) => job.account.isRetryDue(one));
  await job.remove(due);
  const recent = failed.find((one) => !due.includes(one));
  if (recent)
    throw new NotYet(
      waiting("CloudFailed", `AWS failed to make a NAT gateway (${recent.failure}); trying again`),
    );
}

async function take(job: Job, step: NatStep<Nat>, { zone, subnetIds }: ZoneDemand): Promise<void> {
  const { ec2 } = job;
  switch (step.do) {
    case "create":
      await job.create("natGateway", zone, async ({ marks, tagged, token }) => {
        const request = { SubnetId: subnetIds[0], AllocationId: step.allocationId };
        const made = await ec2.createNatGateway({
          ...request,
          ClientToken: token(request),
          TagSpecifications: tagged("natgateway"),
        });
        return natGatewayOf(marks, given(made.NatGateway));
      });
      // Until a listing has shown it, its absence from one could not tell that it has been deleted.
      job.account.hurry("natGateway");
      return;
    case "add": {
      const { to, allocationId } = step;
      const refusal = to.refusals[allocationId];
      if (refusal && !job.account.isRetryDue({ id: allocationId }))
        throw new NotYet(waiting("CloudFailed", `AWS failed to add an address (${refusal}); trying again`));
      await ec2.associateNatGatewayAddress({ NatGatewayId: to.id, AllocationIds: [allocationId] });
      job.note({ ...to, isBusy: true });
      return;
    }
    case "drain": {
      const { from, address, until } = step;
      const seconds = Math.ceil((until - Date.now()) / 1000);
      await ec2.disassociateNatGatewayAddress({
        NatGatewayId: from.id,
        AssociationIds: [given(address.associationId)],
        MaxDrainDurationSeconds: Math.min(Math.max(seconds, 1), MAX_DRAIN_SECONDS),
      });
      job.note({ ...from, isBusy: true });
      return;
    }
    case "delete":
      return job.remove([step.gateway]);
    case "wait":
      return;
  }
}

function whyShort(
  keeper: Nat | undefined,
  { active }: ZoneDemand,
  quota: number,
): ConditionResult | undefined {
  if (keeper?.state !== "available")
    return pending("Programming", "AWS is making its NAT gateway, which takes minutes");
  if (active.length > quota)
    return waiting(
      "QuotaExceeded",
      `its class's quota addressesPerNATGateway is ${quota} in each zone, so the others are idle; remove them`,
    );
  const isWhole = active.every((id) => keeper.addresses.some(({ allocationId }) => allocationId === id));
  return isWhole ? undefined : pending("Programming", "AWS is changing its addresses, one at a time");
}
