// A Network's VPC, and its internet gateways.

import type { Network } from "../../api/network.ts";
import { stalled, waiting } from "../../controller/condition-result.ts";
import type { Reader } from "../../kube/reader.ts";
import { isVpcSized } from "../../network/cloud/subnets.ts";
import { covers, intersects } from "../../util/ip/intervals.ts";
import { canonicalPrefix, covered, parsePrefix } from "../../util/ip/prefix.ts";
import { egressGatewayOf, internetGatewayOf, vpcOf } from "../account/describe.ts";
import type { Job } from "../account/job.ts";
import { partId, recordParts, setParts } from "../account/parts.ts";
import { type Resource, resourceAt } from "../account/resources.ts";
import { AwsError, given, NotYet } from "../client/errors.ts";
import type { Site } from "./site.ts";

const blocksOf = ({ spec }: Network): string[] =>
  (spec.prefixes ?? []).filter(isVpcSized).map(canonicalPrefix);

export async function ensureVpc(job: Job, network: Network, site: Site): Promise<Resource<"vpc">> {
  const existing = job.owned("vpc").find(({ id }) => id === site.vpcId);
  if (existing) return existing;
  job.checkNothingHidden();
  const CidrBlock = blocksOf(network)[0] ?? site.subnets[0]?.prefix;
  return job.create("vpc", "main", async ({ marks, tagged }) =>
    vpcOf(marks, given((await job.ec2.createVpc({ CidrBlock, TagSpecifications: tagged("vpc") })).Vpc)),
  );
}

/** The first block stays for as long as the VPC, and any other of ours for as long as a subnet is in it. */
export async function ensureBlocks(job: Job, network: Network, found: Resource<"vpc">): Promise<void> {
  let vpc = found;
  const wanted = blocksOf(network);
  const inUse = covered(job.owned("subnet").map(({ prefix }) => prefix));
  const isNeeded = (prefix: string): boolean =>
    wanted.includes(prefix) || intersects(covered([prefix]), inUse);
  const added = found.blocks.filter(({ prefix }) => prefix !== found.primary);
  const ours = added.filter(({ prefix }) => found.parts?.ids.includes(partId(prefix)) ?? isNeeded(prefix));
  for (const block of ours.filter(({ prefix }) => !isNeeded(prefix))) {
    await job.ec2.disassociateVpcCidrBlock({ AssociationId: block.associationId });
    vpc = job.note({ ...vpc, blocks: vpc.blocks.filter((other) => other !== block) });
  }
  const missing = wanted.filter((prefix) => !vpc.blocks.some((block) => block.prefix === prefix));
  const kept = ours.map(({ prefix }) => prefix).filter(isNeeded);
  vpc = await recordParts(job, vpc, {
    ours: kept.map((prefix) => partId(prefix)),
    listed: found.blocks.map(({ prefix }) => partId(prefix)),
  });
  for (const prefix of missing) {
    const present = covered(vpc.blocks.map((block) => block.prefix));
    if (covers(present, parsePrefix(prefix))) continue;
    if (intersects(present, covered([prefix])))
      throw new NotYet(
        stalled(
          "Unsupported",
          `a VPC's blocks cannot grow, so ${prefix} is refused; undo that and add a prefix beside it`,
        ),
      );
    vpc = await addBlock(job, vpc, prefix);
  }
}

async function addBlock(job: Job, found: Resource<"vpc">, prefix: string): Promise<Resource<"vpc">> {
  const recorded = found.parts?.ids ?? [];
  const vpc = await setParts(job, found, [...recorded, partId(prefix)]);
  const { CidrBlockAssociation } = await job.ec2
    .associateVpcCidrBlock({ VpcId: vpc.id, CidrBlock: prefix })
    .catch(async (error: unknown) => {
      // Someone else may add the refused block later, and it must not count as ours.
      if (error instanceof AwsError && error.why !== "unknown") await setParts(job, vpc, recorded);
      throw error;
    });
  const block = { prefix, associationId: given(CidrBlockAssociation?.AssociationId) };
  return job.note({ ...vpc, isBusy: true, blocks: [...vpc.blocks, block] });
}

/** Throws unless the VPC that a Network adopts is there, and has room for its subnets. */
export function checkExistingVpc(read: Reader<Resource>, site: Site, id: string): void {
  const vpc = resourceAt(read, site.className, "existingVpc", id);
  if (!vpc)
    throw new NotYet(waiting("VPCNotFound", `${id} is not in the class's region; ask an administrator`));
  const outside = site.subnets.find(({ prefix }) => !covers(covered(vpc.prefixes), parsePrefix(prefix)));
  if (outside)
    throw new NotYet(
      stalled(
        "OutsideVPC",
        `${outside.prefix} is outside ${id}; take spec.prefixes from ${vpc.prefixes.join(", ")}`,
      ),
    );
}

export async function ensureInternetGateway(job: Job, VpcId: string): Promise<void> {
  const owned = job.owned("internetGateway");
  if (owned.some(({ vpcId }) => vpcId === VpcId)) return;
  const gateway =
    owned.find(({ vpcId }) => vpcId === undefined) ??
    (await job.create("internetGateway", "main", async ({ marks, tagged }) => {
      const { InternetGateway } = await job.ec2.createInternetGateway({
        TagSpecifications: tagged("internet-gateway"),
      });
      return internetGatewayOf(marks, given(InternetGateway));
    }));
  await job.ec2.attachInternetGateway({ InternetGatewayId: gateway.id, VpcId });
  job.note({ ...gateway, vpcId: VpcId });
}

export async function ensureIPv6(job: Job, vpc: Resource<"vpc">): Promise<void> {
  if (vpc.ipv6Prefix) return;
  if (!vpc.isBusy) {
    await job.ec2.associateVpcCidrBlock({ VpcId: vpc.id, AmazonProvidedIpv6CidrBlock: true });
    job.note({ ...vpc, isBusy: true });
  }
  throw new NotYet("AWS is choosing its IPv6 range");
}

export async function ensureEgressGateway(job: Job, { vpcId: VpcId, egressGatewayId }: Site): Promise<void> {
  if (egressGatewayId) return;
  await job.create("egressGateway", "main", async ({ marks, tagged, token }) => {
    const made = await job.ec2.createEgressOnlyInternetGateway({
      VpcId,
      ClientToken: token({ VpcId }),
      TagSpecifications: tagged("egress-only-internet-gateway"),
    });
    return egressGatewayOf(marks, given(made.EgressOnlyInternetGateway));
  });
}
