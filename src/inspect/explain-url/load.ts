// What Gateways serve, worked out as the operator does, but without reading any Secret.

import { AuthPolicy } from "../../api/auth-policy.ts";
import { Namespace } from "../../api/builtin.ts";
import {
  type AnyRoute,
  BackendTLSPolicy,
  Gateway,
  GatewayClass,
  type GatewayListener,
  GRPCRoute,
  HTTPRoute,
  ListenerSet,
  ReferenceGrant,
  TLSRoute,
} from "../../api/gateway-api.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { ServiceImport } from "../../api/multicluster.ts";
import { type Kind, keyOf } from "../../api/object.ts";
import { RateLimitPolicy } from "../../api/rate-limit-policy.ts";
import type { Condition } from "../../api/schema/status.ts";
import { Service } from "../../api/workloads.ts";
import { type ConditionResult, waiting } from "../../controller/condition-result.ts";
import type { Listener, Route } from "../../gateway/model.ts";
import { CONTROLLER_NAME } from "../../gateway/names.ts";
import { assemblies, listenersOf, withPolicies } from "../../gateway/translate/assemble.ts";
import { mergeListeners } from "../../gateway/translate/listener-sets.ts";
import type { ListenerOwner, Termination } from "../../gateway/translate/listeners.ts";
import { proxyTerms } from "../../gateway/translate/proxy-listeners.ts";
import { type BoundRoute, bindToProxies } from "../../gateway/translate/routes.ts";
import { Cache, kindsOf } from "../../kube/cache.ts";
import { Tracker } from "../../kube/reader.ts";
import { createLogger } from "../../util/log.ts";
import type { ClusterReader } from "../reader.ts";
import { Snapshot } from "../snapshot.ts";

export const ROUTES: readonly Kind<AnyRoute>[] = [HTTPRoute, GRPCRoute, TLSRoute];
const NAMESPACED: readonly Kind[] = [
  Gateway,
  ListenerSet,
  ...ROUTES,
  ReferenceGrant,
  Service,
  LoadBalancer,
  ServiceImport,
  BackendTLSPolicy,
  AuthPolicy,
  RateLimitPolicy,
];

export interface Served {
  gateway: Gateway;
  listeners: Listener[];
  routes: Route[];
  bound: BoundRoute[];
}

/** From all namespaces if the user may, and else from this one. */
export async function readGateways(
  reader: ClusterReader,
  namespace: string,
): Promise<{ objects: Snapshot; isWhole: boolean }> {
  const objects = new Snapshot();
  await reader.readIfOffered([...NAMESPACED, GatewayClass, Namespace], undefined, objects);
  const isWhole = objects.all(Gateway).length > 0 && objects.all(Namespace).length > 0;
  if (!isWhole) await reader.readIfOffered(NAMESPACED, namespace, objects);
  return { objects, isWhole };
}

export function problemIn(
  conditions: readonly Condition[] = [],
  wanted: string,
): ConditionResult | undefined {
  const found = conditions.find(({ type, status }) => type === wanted && status === "False");
  return found && waiting(found.reason, found.message);
}

/** Its authorities are not read, so it does without them unless the operator has found none. */
function asJudged(policy: BackendTLSPolicy): BackendTLSPolicy {
  const reasons = policy.status?.ancestors?.map(
    ({ conditions }) => problemIn(conditions, "Accepted")?.reason,
  );
  if (reasons?.includes("NoValidCACertificate") || !policy.spec.validation.caCertificateRefs?.length)
    return policy;
  const validation = { ...policy.spec.validation, caCertificateRefs: [], wellKnownCACertificates: "System" };
  return { ...policy, spec: { ...policy.spec, validation } };
}

/** Of the Gateways that have proxies. */
export function servedBy(objects: Snapshot, gateways: readonly Gateway[]): Served[] {
  const kinds = kindsOf([assemblies]);
  const cache = new Cache(kinds, createLogger({ level: "error", encoding: "console" }));
  for (const kind of kinds) {
    const items = kind === BackendTLSPolicy ? objects.all(BackendTLSPolicy).map(asJudged) : objects.all(kind);
    cache.store(kind).replace({ items, resourceVersion: "1" });
  }
  const read = new Tracker(cache, () => undefined, "explain");

  // The operator has judged the certificates.
  const terminate = ({ name }: GatewayListener, { kind, metadata }: ListenerOwner): Termination => {
    const owner = kind === Gateway.name ? objects.get(Gateway, metadata) : objects.get(ListenerSet, metadata);
    const problem = problemIn(
      owner?.status?.listeners?.find((one) => one.name === name)?.conditions,
      "Programmed",
    );
    return problem?.reason === "Invalid" ? { problem } : { certificates: [] };
  };
  const isOurs = ({ spec }: Gateway): boolean =>
    (objects.get(GatewayClass, { name: spec.gatewayClassName })?.spec.controllerName ?? CONTROLLER_NAME) ===
    CONTROLLER_NAME;
  return gateways.filter(isOurs).map((gateway) => {
    const key = keyOf(gateway);
    const plan = mergeListeners(read, gateway, { ...proxyTerms(read, gateway), terminate });
    const bound = ROUTES.flatMap((kind) => objects.all(kind)).flatMap(
      (route) => bindToProxies(read, route, (parent) => (parent === key ? plan : undefined)) ?? [],
    );
    const routes = withPolicies(read, key, plan.listeners, bound).applicants.flatMap(({ parts }) => parts);
    return { gateway, listeners: listenersOf(plan.listeners), routes, bound };
  });
}
