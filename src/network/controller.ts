import { AddressBlock } from "../api/address-block.ts";
import { Namespace } from "../api/builtin.ts";
import { ClusterNetwork } from "../api/cluster-network.ts";
import { LoadBalancer } from "../api/load-balancer.ts";
import { NATGateway } from "../api/nat-gateway.ts";
import { Network } from "../api/network.ts";
import { NetworkID } from "../api/network-id.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import { NodeReport } from "../api/node-report.ts";
import { identityOf, keyOf, parseKey } from "../api/object.ts";
import { TenantLimit } from "../api/tenant-limit.ts";
import { type ConditionResult, met, pending, quiet, waiting } from "../controller/condition-result.ts";
import type { Context } from "../controller/context.ts";
import { type Controller, controller } from "../controller/controller.ts";
import {
  claimRefTo,
  describeHolder,
  newClaimMetadata,
  newestValue,
  planConfirmation,
  settleClaims,
} from "../controller/ledger/claims.ts";
import { release } from "../controller/ledger/protection.ts";
import { ALL, everything, index } from "../kube/collection.ts";
import type { Reader } from "../kube/reader.ts";
import { isIdLingering, STILL_ON_A_NODE } from "../node/reports.ts";
import { nodeStates } from "../node/state.ts";
import { inParallel, KeyedLock } from "../util/async.ts";
import { nonEmpty } from "../util/collections.ts";
import type { Interval } from "../util/ip/intervals.ts";
import { listSome } from "../util/text.ts";
import { type AdmissionPlan, admissionPlans } from "./cloud/admission.ts";
import { admissionOf } from "./cloud/classes.ts";
import { outcomeOf, type Provision, providerIDOf, provisions, whyStillProvided } from "./cloud/provision.ts";
import { clusterOverlap } from "./cluster-overlap.ts";
import { networkGuardrails } from "./guardrails/view.ts";
import { chooseId } from "./ids.ts";
import { impositionOn } from "./imposed.ts";
import { subnetOverlap } from "./ipam/layout.ts";
import { strandings } from "./ipam/stranded.ts";
import {
  balancersByNetwork,
  gatewaysByNetwork,
  idsByHolder,
  interfacesByNetwork,
  podInterfacesByNetwork,
} from "./members.ts";
import { describeLink, peeringConflict } from "./peering/link.ts";
import { peeringLinks } from "./peering/links.ts";
import { labelsOf, whyAtLimit } from "./tenant-limits.ts";

type Ctx = Context<Network | NetworkID | NodeReport | Namespace | TenantLimit, NetworkID>;

const networksByPinnedId = index(Network, (network) => network.spec.id);
const idsByNamespace = index(NetworkID, ({ spec }) => spec.claimRef.namespace);

/** Leaves out the holder's UID, the one field of a claimRef that can change. */
function holderOfId(claim: NetworkID) {
  const { uid: _uid, ...claimRef } = claim.spec.claimRef;
  return { ...identityOf(claim), spec: { claimRef } };
}

/** Gives each Network its ID, and keeps a deleted Network until it is empty. */
export function networkController(range: Interval): Controller {
  let cursor: { last: bigint | undefined } | undefined;
  // Counting a namespace's IDs and adding one must not interleave, or its limit would be overrun.
  const namespaces = new KeyedLock();

  async function claimId(network: Network, ctx: Ctx): Promise<NetworkID | ConditionResult> {
    const refusal = whyOverLimit(network, ctx);
    if (refusal) return refusal;

    const claims = ctx.members(everything(NetworkID), ALL, holderOfId);
    cursor ??= { last: newestValue(claims.values(), (claim) => BigInt(claim.metadata.name)) };
    const id = chooseId(network, range, cursor.last, {
      holderOf(candidate) {
        const claim = claims.get(candidate);
        if (claim) return describeHolder(claim, Network, network);
        return isIdLingering(ctx, candidate, network.metadata.namespace) ? STILL_ON_A_NODE : undefined;
      },
      isRequested: (candidate) => ctx.count(networksByPinnedId, candidate) > 0,
    });
    if (typeof id !== "string") return id;

    if (network.spec.id === undefined) cursor.last = BigInt(id);
    const spec = { claimRef: claimRefTo(Network, network) };
    return ctx.create(NetworkID, { metadata: newClaimMetadata(id, spec.claimRef), spec });
  }

  return controller(Network, {
    name: "network",
    debounceMs: 100,
    reads: [
      Namespace,
      TenantLimit,
      NetworkInterface,
      NATGateway,
      LoadBalancer,
      NodeReport,
      ClusterNetwork,
      AddressBlock,
      peeringLinks,
      strandings,
      admissionPlans,
      provisions,
      networkGuardrails,
      nodeStates,
    ],
    writes: [NetworkID],
    conditions: ["Allocated"],
    finalizer: {
      name: "netloom.dev/network",
      async run(network, ctx) {
        const blocker = remainingMembers(network, ctx) ?? whyStillProvided(network);
        if (blocker) return blocker;
        const claims = ctx.list(idsByHolder, keyOf(network));
        // Watches are not in step, so the deletion may have arrived before a member that is older.
        await ctx.confirm((read) => [
          read.list(balancersByNetwork, keyOf(network)),
          read.list(gatewaysByNetwork, keyOf(network)),
          read.list(interfacesByNetwork, keyOf(network)),
        ]);
        await inParallel(claims, (claim) => release(ctx, NetworkID, claim));
        return undefined;
      },
    },
    async reconcile(network, ctx) {
      const confirmFirst = planConfirmation(ctx, NetworkID, () => ctx.list(idsByHolder, keyOf(network)));
      const claim =
        (await heldId(network, ctx)) ??
        (await namespaces.run(network.metadata.namespace ?? "", () => claimId(network, ctx)));
      if (!("state" in claim) && network.status.id === undefined) await confirmFirst(claim);
      const links = ctx.get(peeringLinks, keyOf(network)) ?? [];
      const peerings = nonEmpty(links.map(describeLink));
      if ("state" in claim) return { status: { peerings }, conditions: { Allocated: claim } };

      const id = claim.metadata.name;
      const cloud = network.spec.className === undefined ? undefined : reportCloud(ctx, network);
      const Allocated =
        subnetOverlap(network.spec) ??
        cloud?.problem ??
        peeringConflict(links) ??
        ctx.get(strandings, keyOf(network)) ??
        met("Allocated", `holds ID ${id}`);
      // Agents wait for the ID, so they never see it without what is imposed.
      const imposed = impositionOn(ctx, network);
      return {
        status: { id, peerings, ...imposed.status, ...cloud?.status },
        conditions: { Allocated, ...imposed.conditions, ...cloud?.conditions },
        notes: {
          OverlapsCluster: clusterOverlap(ctx, network),
          ...imposed.notes,
          PodFeatures: cloud && hasPods(ctx, network) ? PARTIAL : undefined,
        },
      };
    },
  });
}

function whyOverLimit(
  { metadata: { namespace = "" }, status }: Network,
  ctx: Ctx,
): ConditionResult | undefined {
  // Only the ledger was lost, if status has an ID. No limit takes away what is held.
  if (status.id !== undefined) return undefined;
  const labels = ctx.get(Namespace, namespace, labelsOf);
  if (!labels) return pending("Allocating", "waiting to see this namespace");
  return whyAtLimit(ctx, labels, "networks", ctx.count(idsByNamespace, namespace));
}

const hasPods = (read: Reader<NetworkInterface>, network: Network): boolean =>
  read.count(podInterfacesByNetwork, keyOf(network)) > 0;

const PARTIAL = quiet(
  waiting(
    "Partial",
    "on AWS a Pod sees its callers' addresses in the Network and never their podIPs, an ipBlock matches no podIP, a peered Network's podIPs lead nowhere, and there are no flow records",
  ),
);

function reportCloud(read: Reader<NetworkID | AdmissionPlan | Provision>, network: Network) {
  const outcome = outcomeOf(read, network);
  const idOf = (subnet: string): string | undefined =>
    (outcome.facts ?? network.status).subnets?.find(({ name }) => name === subnet)?.providerID;
  const subnets = admissionOf(read, network)?.subnets.map((subnet) => ({
    ...subnet,
    providerID: idOf(subnet.name),
  }));
  return {
    problem: read.get(admissionPlans, keyOf(network))?.problem,
    status: { providerID: providerIDOf(outcome, network), subnets },
    conditions: { Programmed: outcome.result },
  };
}

function heldId(network: Network, ctx: Ctx): Promise<NetworkID | undefined> {
  return settleClaims(ctx, NetworkID, ctx.list(idsByHolder, keyOf(network)), {
    uid: network.metadata.uid,
    inStatus: network.status.id,
    fits: (claim) => network.spec.id === undefined || network.spec.id === claim.metadata.name,
    stamp: (claim) => ({ ...claim, spec: { ...claim.spec, claimRef: claimRefTo(Network, network) } }),
  });
}

function remainingMembers(
  network: Network,
  read: Reader<NetworkInterface | NATGateway | LoadBalancer>,
): ConditionResult | undefined {
  const named = (kind: string, keys: string[]): string[] =>
    keys.map((key) => `${kind} ${parseKey(key).name}`);
  const names = [
    ...named(LoadBalancer.name, read.keys(balancersByNetwork, keyOf(network))),
    ...named(NATGateway.name, read.keys(gatewaysByNetwork, keyOf(network))),
    ...named(NetworkInterface.name, read.keys(interfacesByNetwork, keyOf(network))),
  ].sort();
  if (names.length === 0) return undefined;
  return waiting("InUse", `deletion waits for ${listSome(names)}; delete them first`);
}
