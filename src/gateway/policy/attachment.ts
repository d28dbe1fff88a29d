// What a policy of any kind reaches.

import type { AttachedPolicy } from "../../api/attached-policy.ts";
import { type AnyRoute, Gateway, GRPCRoute, HTTPRoute } from "../../api/gateway-api.ts";
import { type Kind, keyNear, keyOf, parseKey } from "../../api/object.ts";
import { type ConditionResult, waiting } from "../../controller/condition-result.ts";
import { ALL, everything } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { unique, uniqueBy } from "../../util/collections.ts";
import { acceptedIn, idOf, kindOf, type Route, readsRequests } from "../model.ts";
import { type Assembly, assemblies } from "../translate/assemble.ts";
import { type GatewayPlan, gatewayPlans } from "../translate/gateways.ts";
import { acceptingGateways, BOUND_ROUTES, type BoundRoute, boundRoutesOf } from "../translate/routes.ts";
import {
  type Claim,
  holderIn,
  holdersOf,
  oldestClaimFirst,
  type PolicyKind,
  type TargetKind,
} from "./claims.ts";

export const TARGET_KINDS: readonly Kind<Target>[] = [Gateway, HTTPRoute, GRPCRoute];
export const ATTACHMENT_READS = [...TARGET_KINDS, gatewayPlans, ...BOUND_ROUTES, assemblies] as const;
export type Target = Gateway | HTTPRoute | GRPCRoute;
type Read = Reader<Target | GatewayPlan | BoundRoute | Assembly | Claim>;

/** A policy on one Gateway. */
export interface Reach {
  gateway: string;
  /** The IDs of the accepted routes that it applies to, and of those where another policy replaces it. */
  routes: string[];
  overridden: string[];
}

const leftOut = (assembly: Assembly): string[] => assembly.leftOut;
const guardable = ({ routing }: Assembly): Route[] => acceptedIn(routing).filter(readsRequests);
const routeIds = (assembly: Assembly): Pick<Route, "kind" | "key">[] =>
  guardable(assembly).map(({ kind, key }) => ({ kind, key }));

/** The Gateways through which a target is served, or why it is no target. */
export function gatewaysOf(read: Read, kind: TargetKind, key: string): string[] | ConditionResult {
  const name = `${kind} ${parseKey(key).name}`;
  if (!TARGET_KINDS.some((one) => one.name === kind && read.has(one, key)))
    return waiting("TargetNotFound", `${name} does not exist in this namespace; create it`);

  const found = kind === "Gateway" ? itselfIfAccepted(read, key) : acceptingParents(read, kind, key);
  if (!found)
    return waiting("TargetNotFound", `${name} is not served by Netloom, so this has no effect on it`);
  return found.length > 0 ? found : waiting("TargetNotAccepted", `${name} is not accepted; see its status`);
}

function itselfIfAccepted(read: Read, key: string): string[] | undefined {
  const isAccepted = read.get(gatewayPlans, key, ({ refusal }) => !refusal);
  if (isAccepted === undefined) return undefined;
  return isAccepted ? [key] : [];
}

function acceptingParents(read: Read, kind: AnyRoute["kind"], key: string): string[] | undefined {
  const gateways = read.get(boundRoutesOf(kind), key, acceptingGateways);
  const hasRoom = (gateway: string): boolean =>
    !read.get(assemblies, gateway, leftOut)?.includes(`${kind} ${key}`);
  return gateways?.filter(hasRoom).sort();
}

const httpListeners = ({ listeners }: GatewayPlan): string[] =>
  listeners.filter(({ set, protocol }) => !set && !protocol).map(({ section }) => section);
const namedRules = ({ rules }: BoundRoute): string[] => rules.flatMap(({ name }) => name ?? []);

/** Where a policy applies, or why it is not accepted. */
export function reachOf(read: Read, policies: PolicyKind, policy: AttachedPolicy): Reach[] | ConditionResult {
  const { kind, name, sectionName } = policy.spec.targetRef;
  const [key, target] = [keyOf(policy), keyNear(policy, name)];
  const gateways = gatewaysOf(read, kind, target);
  if (!Array.isArray(gateways)) return gateways;

  const [part, sections] =
    kind === "Gateway"
      ? ["HTTP or HTTPS listener", read.get(gatewayPlans, target, httpListeners)]
      : ["rule", read.get(boundRoutesOf(kind), target, namedRules)];
  if (sectionName !== undefined && !sections?.includes(sectionName))
    return waiting(
      "TargetNotFound",
      `${kind} ${name} has no ${part} named ${sectionName}, so this has no effect`,
    );

  const holder = holderIn(holdersOf(read, policies, kind, target), sectionName)?.policy.key ?? key;
  if (holder !== key)
    return waiting(
      "Conflicted",
      `the older ${policy.kind} ${parseKey(holder).name} holds ${kind} ${name}; delete one`,
    );
  if (kind !== "Gateway")
    return gateways.map((gateway) => ({ gateway, routes: [`${kind} ${target}`], overridden: [] }));

  const reachIn = (assembly: Assembly): Reach => {
    const within = guardable(assembly).filter(({ hosts }) =>
      hosts.some(({ listener }) => (sectionName ?? listener) === listener),
    );
    const routes = new Set(within.filter((one) => policies.keysOn(one).includes(key)).map(idOf));
    return {
      gateway: target,
      routes: [...routes],
      overridden: unique(within.map(idOf)).filter((id) => !routes.has(id)),
    };
  };
  return [read.get(assemblies, target, reachIn) ?? { gateway: target, routes: [], overridden: [] }];
}

/** The policies of a kind that hold these Gateways or their accepted routes, oldest first and each once. */
export function policiesOn(read: Read, kind: PolicyKind, gateways: readonly string[]): string[] {
  const claims = gateways
    .filter((gateway) => itselfIfAccepted(read, gateway)?.length)
    .flatMap((gateway) => [
      ...holdersOf(read, kind, Gateway.name, gateway),
      ...(read.get(assemblies, gateway, routeIds) ?? []).flatMap((one) =>
        holdersOf(read, kind, kindOf(one), one.key),
      ),
    ]);
  return uniqueBy(claims, ({ policy }) => policy.key)
    .sort(oldestClaimFirst)
    .map(({ policy }) => policy.key);
}

export function isProgrammed({ status }: Gateway): boolean {
  return status?.conditions?.some((one) => one.type === "Programmed" && one.status === "True") ?? false;
}

export function policiesInForce(read: Read, kind: PolicyKind): string[] {
  return policiesOn(read, kind, read.list(everything(Gateway), ALL).filter(isProgrammed).map(keyOf));
}

/** Which Gateways gain, keep and lose a policy. */
export function diffGateways(
  before: readonly string[],
  after: readonly string[],
): Record<"gain" | "keep" | "lose", string[]> {
  return {
    gain: after.filter((gateway) => !before.includes(gateway)),
    keep: after.filter((gateway) => before.includes(gateway)),
    lose: before.filter((gateway) => !after.includes(gateway)),
  };
}
