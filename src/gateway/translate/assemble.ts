import { Gateway } from "../../api/gateway-api.ts";
import { keyOf } from "../../api/object.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { by, nonEmpty, unique, uniqueBy } from "../../util/collections.ts";
import { coversHost, HOSTNAME } from "../hostnames.ts";
import { type Auth, idOf, kindOf, type Limit, type Listener, type Routing } from "../model.ts";
import { authPolicies } from "../policy/auth.ts";
import { type Claim, holdersOf } from "../policy/claims.ts";
import { rateLimitPolicies } from "../policy/rate-limit.ts";
import type { Backend } from "./backends.ts";
import { type Applicant, bytesOf, fit, fitPolicies } from "./budget.ts";
import { type GatewayPlan, gatewayPlans } from "./gateways.ts";
import type { ListenerPlan } from "./listeners.ts";
import { type Holders, partsOf } from "./parts.ts";
import { BOUND_ROUTES, type BoundRoute, routesByGateway } from "./routes.ts";

/** A routing is stored in one Secret, which holds 1 MiB, and must fit even if it does not compress. */
export const MAX_ROUTING_BYTES = 1000 * 1024;

export interface Assembly {
  routing: Routing;
  backends: Backend[];
  /** The IDs of the routes that do not fit. */
  leftOut: string[];
  /** The stamps of its own policies that do not fit. Their listeners answer 503. */
  closedPolicies: string[];
}

/** The keys of the Services that it imports. */
export function importsOf({ backends }: Assembly): string[] {
  return unique(backends.flatMap(({ kind, key }) => (kind === "ServiceImport" ? key : [])));
}

/** All that each of Netloom's Gateways serves. */
export const assemblies = view(Gateway, {
  name: "gateway assemblies",
  reads: [gatewayPlans, ...BOUND_ROUTES, authPolicies.claims, rateLimitPolicies.claims],
  derive(gateway, read): Assembly | undefined {
    const key = keyOf(gateway);
    const plan = read.get(gatewayPlans, key);
    if (!plan) return undefined;
    const routes = routesByGateway.flatMap((found) => read.list(found, key));
    const { inherited, applicants } = withPolicies(read, key, plan.listeners, routes);
    return assemble(plan, gateway.metadata.generation ?? 0, inherited, applicants);
  },
});

/** A Gateway's own policies, and its routes with theirs, oldest first. */
export function withPolicies(
  read: Reader<Claim<Auth> | Claim<Limit[]>>,
  gateway: string,
  listeners: readonly ListenerPlan[],
  routes: readonly BoundRoute[],
): { inherited: Holders; applicants: Applicant[] } {
  const holdersOn = (kind: string, target: string, sections: readonly { name?: string }[]): Holders => {
    const applies = ({ section }: Claim): boolean =>
      section === undefined || sections.some(({ name }) => name === section);
    return {
      auth: holdersOf(read, authPolicies, kind, target).filter(applies),
      rateLimit: holdersOf(read, rateLimitPolicies, kind, target).filter(applies),
    };
  };
  const inherited = holdersOn(Gateway.name, gateway, listeners);
  const applicants = routes.toSorted(oldestRouteFirst).map((bound): Applicant => {
    const own = holdersOn(kindOf(bound), bound.key, bound.rules);
    return { bound, own, parts: partsOf(bound, own, gateway, inherited) };
  });
  return { inherited, applicants };
}

const oldestRouteFirst = by<BoundRoute>(
  ({ createdAt }) => createdAt,
  ({ key }) => key,
  kindOf,
);

function assemble(
  plan: GatewayPlan,
  generation: number,
  written: Holders,
  all: readonly Applicant[],
): Assembly {
  const placed = new Set(plan.listeners.filter(({ hasRoom }) => hasRoom).map(({ set }) => set));
  const front = {
    generation,
    listeners: plan.refusal ? [] : listenersOf(plan.listeners),
    listenerSets: nonEmpty((plan.sets ?? []).flatMap(({ key, stamp }) => (placed.has(key) ? stamp : []))),
    clientCertificate: typeof plan.clientCertificate === "string" ? plan.clientCertificate : undefined,
  };
  const room = MAX_ROUTING_BYTES - bytesOf(front);
  const { inherited, closedPolicies } = fitPolicies(written, room);
  const { routes, leftOut } = fit(all, inherited, room);
  const served = all.filter(({ bound }) => !bound.isUnsupported && !leftOut.has(idOf(bound)));
  const holders = [inherited, ...served.map(({ own }) => own)];
  const backends = served.flatMap(({ bound }) => bound.backends);
  const authorities = backends.flatMap(({ tls, authorities: pem }) =>
    tls?.authorities && pem ? [[tls.authorities, pem] as const] : [],
  );
  return {
    routing: {
      ...front,
      authorities: authorities.length > 0 ? Object.fromEntries(authorities) : undefined,
      routes,
      auth: holders.flatMap(({ auth }) => auth.map(({ policy }) => policy)),
      rateLimits: holders.flatMap(({ rateLimit }) => rateLimit.map(({ policy }) => policy)),
    },
    backends: uniqueBy(backends, ({ id }) => id),
    leftOut: [...leftOut],
    closedPolicies,
  };
}

export function listenersOf(plans: readonly ListenerPlan[]): Listener[] {
  return plans.flatMap((plan): Listener[] => {
    const { name, port, hostname, protocol, certificates, clients } = plan;
    if (plan.isServed) return [{ name, port, hostname, protocol, certificates, clients }];
    return keepsHost(plan, plans) ? [{ name, port, hostname, isClosed: true }] : [];
  });
}

/** Whether a listener that is not served must keep its clients from a wider one, or from another's certificate. */
function keepsHost(
  { port, hostname, kinds, hasRoom, set }: ListenerPlan,
  plans: readonly ListenerPlan[],
): boolean {
  // One of a ListenerSet must have won its place, since there can be any number of those.
  if (set && !hasRoom) return false;
  const rivals = plans.filter(
    (other) => other.isServed && other.port === port && ["HTTP", "HTTPS", "TLS"].includes(other.speaks),
  );
  const isCoveted =
    rivals.some((other) => other.certificates ?? coversHost(other.hostname, hostname)) &&
    rivals.every((other) => other.hostname !== hostname);
  return isCoveted && kinds.length > 0 && HOSTNAME.test(hostname);
}
