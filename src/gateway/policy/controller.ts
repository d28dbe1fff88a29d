import { type Ancestor, type AttachedPolicy, MAX_ANCESTORS } from "../../api/attached-policy.ts";
import { Gateway, HTTPRoute } from "../../api/gateway-api.ts";
import { keyNear, keyOf, parseKey, refKey, type Source } from "../../api/object.ts";
import {
  type ConditionResult,
  met,
  pending,
  quiet,
  stalled,
  waiting,
  worstOf,
} from "../../controller/condition-result.ts";
import { momentOf, plainConditions } from "../../controller/conditions.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import type { Reader } from "../../kube/reader.ts";
import { nonEmpty, unique } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import { counted } from "../../util/text.ts";
import { type Fleet, fleets } from "../deploy/fleet.ts";
import { CONTROLLER_NAME, LATTICE_CONTROLLER } from "../names.ts";
import { type Assembly, assemblies } from "../translate/assemble.ts";
import type { GatewayPlan } from "../translate/gateways.ts";
import { gatewaysNamedBy } from "../translate/routes.ts";
import { PEER_PORT } from "../wire.ts";
import { ATTACHMENT_READS, diffGateways, type Reach, reachOf } from "./attachment.ts";
import type { Claim, PolicyKind } from "./claims.ts";

type ConditionResults = Record<"Accepted" | "Programmed", ConditionResult>;

interface Entry {
  ancestorRef: Ancestor["ancestorRef"];
  controllerName?: string;
  results: ConditionResults;
}

const NOT_ON_LATTICE: ConditionResults = {
  Accepted: stalled(
    "Unsupported",
    "VPC Lattice cannot enforce it; delete it, or use a Gateway that has proxies",
  ),
  Programmed: quiet(waiting("Closed", "its routes are not served on VPC Lattice while it is there")),
};

const NO_ROOM: ConditionResults = {
  Accepted: waiting(
    "Invalid",
    "its Gateway has no room for it; give its policies fewer keys, or use another Gateway",
  ),
  Programmed: waiting("Closed", "its routes answer 503 until it fits"),
};

/** Says how the policies of a kind stand. What is served never depends on what it writes. */
export function policyStatusController(
  name: string,
  policies: PolicyKind,
  latticePlans: Source<GatewayPlan>,
): Controller {
  return controller(policies.kind, {
    name,
    enabledWhen: policies.kind,
    reads: [...ATTACHMENT_READS, policies.claims, fleets, latticePlans],
    conditions: ["Accepted", "Programmed"],
    reconcile(policy, ctx) {
      const claim = ctx.get(policies.claims, keyOf(policy));
      if (!claim) return undefined;
      const found = reachOf(ctx, policies, policy);
      const reaches = Array.isArray(found) ? found : [];
      const judge = (reach: Reach): ConditionResults => {
        const isClosed = ({ closedPolicies }: Assembly): boolean =>
          closedPolicies.includes(claim.policy.stamp);
        if (policy.spec.targetRef.kind === "Gateway" && ctx.get(assemblies, reach.gateway, isClosed))
          return NO_ROOM;
        const on = (fleet?: Fleet): Claim =>
          policies.isShared ? { ...claim, problem: claim.problem ?? whyApart(reach, fleet) } : claim;
        const resultsOn = (fleet?: Fleet): ConditionResults => judgeOn(on(fleet), reach, fleet);
        return ctx.get(fleets, reach.gateway, resultsOn) ?? resultsOn();
      };
      const entries: Entry[] = [
        ...reaches.map((reach) => ({ ancestorRef: gatewayRef(reach.gateway), results: judge(reach) })),
        ...gatewaysTargetedBy(ctx, policy)
          .filter((gateway) => ctx.has(latticePlans, gateway))
          .map((gateway) => ({
            ancestorRef: gatewayRef(gateway),
            controllerName: LATTICE_CONTROLLER,
            results: NOT_ON_LATTICE,
          })),
      ];
      if (entries.length === 0 && !Array.isArray(found)) {
        const ancestorRef = { ...policy.spec.targetRef, namespace: policy.metadata.namespace };
        entries.push({ ancestorRef, results: refused(found) });
      }

      const previous = policy.status.ancestors ?? [];
      const foreign = previous.filter((entry) => !isOurs(entry));
      const ours = entries
        .slice(0, MAX_ANCESTORS - foreign.length)
        .map(({ ancestorRef, controllerName = CONTROLLER_NAME, results }): Ancestor => {
          const old = previous.find((entry) => isOurs(entry) && sameData(entry.ancestorRef, ancestorRef));
          const conditions = plainConditions(old?.conditions, results, momentOf(policy, ctx.now));
          return { ancestorRef, controllerName, conditions };
        });

      const { gain, lose } = diffGateways(
        attachedGateways(policy.status),
        attachedGateways({ ancestors: ours }),
      );
      for (const gateway of gain)
        ctx.event({ type: "Normal", reason: "Attached", note: `to Gateway ${gateway}` });
      for (const gateway of lose)
        ctx.event({ type: "Normal", reason: "Detached", note: `from Gateway ${gateway}` });

      const overall = (type: keyof ConditionResults): ConditionResult => {
        const all = entries.map(({ results }) => results[type]);
        return worstOf(all) ?? all[0] ?? met(type);
      };
      return {
        status: {
          routes: new Set(reaches.flatMap(({ routes }) => routes)).size,
          ancestors: nonEmpty([...foreign, ...ours]),
        },
        conditions: { Accepted: overall("Accepted"), Programmed: overall("Programmed") },
      };
    },
  });
}

/** The Gateways that a policy's target is, or names. */
function gatewaysTargetedBy(read: Reader<HTTPRoute>, policy: AttachedPolicy): string[] {
  const { kind, name } = policy.spec.targetRef;
  const target = keyNear(policy, name);
  if (kind !== "HTTPRoute") return kind === "Gateway" ? [target] : [];
  const parents = read.get(HTTPRoute, target, gatewaysNamedBy) ?? [];
  return unique(parents.map(({ gateway }) => gateway));
}

const isOurs = ({ controllerName }: Ancestor): boolean =>
  [CONTROLLER_NAME, LATTICE_CONTROLLER].includes(controllerName);

function gatewayRef(key: string): Ancestor["ancestorRef"] {
  return { group: Gateway.group, kind: Gateway.name, ...parseKey(key) };
}

function attachedGateways({ ancestors = [] }: Pick<AttachedPolicy["status"], "ancestors">): string[] {
  const isAccepted = ({ conditions }: Ancestor): boolean =>
    conditions.some(({ type, status }) => type === "Accepted" && status === "True");
  return ancestors
    .filter((one) => isOurs(one) && isAccepted(one))
    .map(({ ancestorRef }) => refKey(ancestorRef));
}

function refused(why: ConditionResult): ConditionResults {
  return { Accepted: why, Programmed: quiet(waiting("NotAccepted", "it has no effect")) };
}

function whyApart({ gateway }: Reach, fleet: Fleet | undefined): ConditionResult | undefined {
  if (!fleet?.proxies.some(({ unreached }) => unreached?.length)) return undefined;
  const advice = `let NetworkPolicies allow TCP port ${PEER_PORT} between them`;
  return waiting(
    "ProxiesUnreachable",
    `some proxies of Gateway ${gateway} cannot reach each other, so each admits only its share; ${advice}`,
  );
}

function judgeOn(claim: Claim, reach: Reach, fleet: Fleet | undefined): ConditionResults {
  const { policy, problem } = claim;
  if (policy.terms !== undefined || !problem)
    return { Accepted: met("Accepted"), Programmed: programmedOn(claim, reach, fleet) };
  const closed = waiting("Closed", "its routes answer 503 until it is valid");
  return { Accepted: problem, Programmed: programmedOn({ ...claim, problem: closed }, reach, fleet) };
}

function programmedOn(
  { policy, problem, sources = [] }: Claim,
  { gateway, routes, overridden }: Reach,
  fleet?: Fleet,
): ConditionResult {
  const proxies = fleet?.proxies ?? [];
  if (proxies.length === 0)
    return waiting("Reconciling", `Gateway ${gateway} has no ready proxy; see its status`);
  if (!proxies.every(({ stamps }) => stamps.includes(policy.stamp)))
    return pending("Reconciling", `some proxies of Gateway ${gateway} do not have it yet; see its status`);
  const keyless = whyKeyless(sources, proxies);
  if (keyless) return keyless;
  if (problem || overridden.length === 0) return problem ?? met("Programmed");
  const note = `replaced on ${counted(overridden.length, "route")} by a more specific policy`;
  return met(routes.length > 0 ? "PartiallyProgrammed" : "Overridden", note);
}

function whyKeyless(sources: readonly string[], proxies: Fleet["proxies"]): ConditionResult | undefined {
  const [fetching] = proxies.flatMap(({ unfetched = [] }) =>
    unfetched.filter((one) => sources.includes(one.source)),
  );
  if (!fetching) return undefined;
  const { error, hasKeys } = fetching;
  if (error === undefined) return pending("Reconciling", "its proxies are fetching the issuer's keys");
  return hasKeys
    ? waiting("KeysOutdated", `the last keys stay in use, because ${error}`)
    : waiting("KeysUnavailable", `no token of that issuer is accepted, because ${error}`);
}
