import { annotationOf, DNS_NAME } from "../../api/annotations.ts";
import { Gateway, HTTPRoute } from "../../api/gateway-api.ts";
import { isTerminating, keyOf } from "../../api/object.ts";
import type { Condition } from "../../api/schema/status.ts";
import { type ConditionResult, met, waiting } from "../../controller/condition-result.ts";
import { controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { LATTICE_CONTROLLER } from "../../gateway/names.ts";
import { writeGatewayStatus, writeRouteStatus } from "../../gateway/status/write.ts";
import type { Reader } from "../../kube/reader.ts";
import { outcomeOver, type Provision, provisionKey, provisions } from "../../network/cloud/provision.ts";
import { accounts } from "../account/account.ts";
import { ownedBy, type Resource, resources } from "../account/resources.ts";
import { latticePlans } from "./plan/gateways.ts";
import { poolEntriesOf, wantedPools } from "./plan/pools.ts";
import { latticeRoutes, mayReturn, routesByLatticeGateway } from "./plan/services.ts";

const MAX_ADDRESSES = 16;

const programmedIn = (conditions: readonly Condition[] = []): Condition | undefined =>
  conditions.find(({ type }) => type === "Programmed");
const dnsNameOf = (route: HTTPRoute): string | undefined => annotationOf(route, DNS_NAME);
const factsOf = ({ facts }: Provision): Pick<Provision, "facts"> => ({ facts });

function dnsNameIn(read: Reader<Resource>, className: string, route: string): string | undefined {
  return ownedBy(read, { className, owner: `${HTTPRoute.name}/${route}` }, "service").find(
    ({ isLeaving }) => !isLeaving,
  )?.dnsName;
}

export const latticeGatewayController = controller(Gateway, {
  name: "lattice-gateway",
  enabledWhen: Gateway,
  reads: [latticePlans, latticeRoutes, provisions, accounts, resources],
  permissions: allow(Gateway, ["update"], "status"),
  debounceMs: 100,
  async reconcile(gateway, ctx) {
    const key = keyOf(gateway);
    const plan = ctx.get(latticePlans, key);
    if (!plan) return;

    const { result } = outcomeOver(ctx, gateway, programmedIn(gateway.status?.conditions));
    const isRefused = plan.refusal && !(isTerminating(gateway) && result.state !== "met");
    const Programmed = isRefused ? waiting("Invalid", `it serves nothing: ${plan.refusal?.message}`) : result;
    const accepted = ctx.list(routesByLatticeGateway, key, (route) => ({
      key: route.key,
      parents: route.parents,
    }));
    const routes = accepted.map(({ parents, ...route }) => ({
      ...route,
      hosts: parents.flatMap((parent) => (parent.gateway === key && !parent.refusal ? parent.hosts : [])),
    }));
    const names = accepted.flatMap((route) => dnsNameIn(ctx, plan.className ?? "", route.key) ?? []);
    const isListed = ctx.get(accounts, plan.className ?? "", ({ knowsLattice }) => knowsLattice === true);
    const known =
      isListed || plan.refusal
        ? names.sort().slice(0, MAX_ADDRESSES)
        : (gateway.status?.addresses ?? []).map(({ value }) => value);
    const addresses = known.map((value) => ({ type: "Hostname", value }));
    await writeGatewayStatus(ctx, gateway, { plan, Programmed, routes, addresses });
  },
});

export const latticeRouteController = controller(HTTPRoute, {
  name: "lattice-route",
  enabledWhen: HTTPRoute,
  reads: [latticeRoutes, latticePlans, Gateway, provisions],
  permissions: [...allow(HTTPRoute, ["update"], "status"), ...allow(HTTPRoute, ["patch"])],
  async reconcile(route, ctx) {
    const bound = ctx.get(latticeRoutes, keyOf(route));
    ctx.publish(
      wantedPools,
      poolEntriesOf(provisionKey(route), isTerminating(route) ? [] : bound?.service?.pools),
    );

    // The annotation only carries the name over a restart, until the provider has spoken.
    const { facts } = ctx.get(provisions, provisionKey(route), factsOf) ?? {};
    const inStatus = dnsNameOf(route);
    const name = (facts ?? { dnsName: inStatus }).dnsName;
    const dnsName = name !== undefined && mayReturn(ctx, route) ? name : undefined;
    if (dnsName !== inStatus && !isTerminating(route))
      return ctx.annotate(HTTPRoute, route, { [DNS_NAME]: dnsName });

    const named = (result: ConditionResult): ConditionResult =>
      result.state === "met" ? met(result.reason, `its DNS name is ${dnsName}`) : result;
    await writeRouteStatus(
      ctx,
      HTTPRoute,
      route,
      { controllerName: LATTICE_CONTROLLER, bound },
      (_bound, _parent, conditions) => ({
        Programmed: named(outcomeOver(ctx, route, programmedIn(conditions)).result),
      }),
    );
  },
});
