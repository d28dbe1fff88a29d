import type { Gateway } from "../../api/gateway-api.ts";
import type { Deployment } from "../../api/gateway-parts.ts";
import type { IP } from "../../api/ip.ts";
import type { LoadBalancer } from "../../api/load-balancer.ts";
import { conditionOf } from "../../api/schema/status.ts";
import { type ConditionResult, met, pending, waiting } from "../../controller/condition-result.ts";
import { listSome } from "../../util/text.ts";
import type { Fleet } from "../deploy/fleet.ts";
import type { GatewayPlan } from "../translate/gateways.ts";
import type { ListenerPlan } from "../translate/listeners.ts";
import { admitsAnyClient } from "../translate/proxy-listeners.ts";

/** What there is of a Gateway. */
export interface Parts {
  generation: number;
  hasPinnedAddresses: boolean;
  refusal?: string;
  address?: IP;
  balancer?: LoadBalancer;
  deployment?: Deployment;
  fleet?: Fleet;
}

export function acceptance({ refusal, listeners }: GatewayPlan): ConditionResult {
  const wrong = listeners.filter(({ set, isServed }) => !set && !isServed).map(({ name }) => name);
  if (refusal || wrong.length === 0) return refusal ?? met("Accepted");
  return met("ListenersNotValid", `listener ${listSome(wrong)} is not served; see status.listeners`);
}

export function resolution({ clientCertificate, listeners }: GatewayPlan): ConditionResult {
  if (typeof clientCertificate === "object") return clientCertificate;
  const wrong = listeners.filter(({ set, unresolved }) => !set && unresolved).map(({ name }) => name);
  if (wrong.length === 0) return met("ResolvedRefs");
  return waiting(
    "ListenersNotResolved",
    `listener ${listSome(wrong)} has a bad reference; see status.listeners`,
  );
}

export function insecurity({ spec }: Gateway): ConditionResult | undefined {
  const { default: usual, perPort = [] } = spec.tls?.frontend ?? {};
  const isInsecure = [usual, ...perPort.map(({ tls }) => tls)].some((tls) =>
    admitsAnyClient(tls?.validation),
  );
  return isInsecure
    ? met("ConfigurationChanged", "clients without a valid certificate are admitted")
    : undefined;
}

export function programming(plan: GatewayPlan, parts: Parts): ConditionResult {
  if (plan.refusal) return waiting("Invalid", `it serves nothing: ${plan.refusal.message}`);
  if (parts.refusal) return waiting("NoResources", parts.refusal);
  if (!plan.listeners.some(({ isServed }) => isServed))
    return waiting("Invalid", "no listener is served; see status.listeners");
  return whyNoAddress(parts) ?? whyNoProxy(parts) ?? whyNotBalanced(parts) ?? met("Programmed");
}

function whyNoAddress({ address, balancer, hasPinnedAddresses }: Parts): ConditionResult | undefined {
  const reason = hasPinnedAddresses ? "AddressNotUsable" : "AddressNotAssigned";
  for (const part of [address, balancer]) {
    const allocated = part && conditionOf(part, "Allocated");
    if (part && allocated?.status === "False")
      return waiting(reason, `${part.kind} ${part.metadata.name}: ${allocated.message}`);
  }
  return balancer?.status.ips?.length ? undefined : pending("AddressNotAssigned", "waiting for an address");
}

function whyNoProxy({ generation, deployment, fleet }: Parts): ConditionResult | undefined {
  const proxies = fleet?.proxies ?? [];
  const failing = proxies.find(({ error }) => error);
  if (failing)
    return waiting("Invalid", `Pod ${failing.pod} serves an earlier configuration: ${failing.error}`);
  const behind = proxies.filter((proxy) => proxy.generation !== generation).map(({ pod }) => pod);
  if (behind.length > 0)
    return pending("Pending", `Pod ${listSome(behind)} does not have this generation yet`);
  if (proxies.length > 0) return undefined;

  const name = `Deployment ${deployment?.metadata.name ?? "of its proxies"}`;
  const failure = deployment?.status?.conditions?.find(
    (one) => one.type === "ReplicaFailure" && one.status === "True",
  );
  if (failure) return waiting("NoResources", `${name}: ${failure.message}`);
  return waiting("Pending", `no Pod of ${name} is ready; if that lasts, see their Events and logs`);
}

function whyNotBalanced({ balancer }: Parts): ConditionResult | undefined {
  const ready = balancer && conditionOf(balancer, "Ready");
  const isCurrent = ready?.observedGeneration === balancer?.metadata.generation;
  if (ready?.status === "True" && isCurrent && balancer?.status.backends?.ready) return undefined;
  const why = isCurrent && ready?.status === "False" ? ready.message : "it is being programmed";
  return waiting("Pending", `LoadBalancer ${balancer?.metadata.name}: ${why}`);
}

export function listenerResults(
  listener: ListenerPlan,
  gateway: ConditionResult,
): Record<string, ConditionResult> {
  const { refusal, conflict, unresolved, isServed } = listener;
  const problem = isServed ? undefined : (refusal ?? conflict ?? unresolved);
  const inherited =
    gateway.state === "met"
      ? gateway
      : waiting(gateway.reason === "Invalid" ? "Invalid" : "Pending", gateway.message);
  return {
    Accepted: refusal ?? conflict ?? met("Accepted"),
    // This one holds when something is wrong.
    Conflicted: conflict ? met(conflict.reason, conflict.message) : waiting("NoConflicts", ""),
    ResolvedRefs: unresolved ?? met("ResolvedRefs"),
    Programmed: conflict ?? (problem ? waiting("Invalid", problem.message) : inherited),
  };
}
