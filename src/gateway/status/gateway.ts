import { Gateway } from "../../api/gateway-api.ts";
import { Deployment } from "../../api/gateway-parts.ts";
import { IP } from "../../api/ip.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { isTerminating, keyNear, keyOf } from "../../api/object.ts";
import { controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { fleets, refusedParts } from "../deploy/fleet.ts";
import { balancerOf, isGuest } from "../deploy/front.ts";
import { cutsOnGateway, endpointCuts } from "../deploy/quota.ts";
import { acceptedIn } from "../model.ts";
import { partName } from "../names.ts";
import { assemblies } from "../translate/assemble.ts";
import { gatewayPlans } from "../translate/gateways.ts";
import { insecurity, programming, resolution } from "./gateway-conditions.ts";
import { writeGatewayStatus } from "./write.ts";

export const gatewayController = controller(Gateway, {
  name: "gateway",
  enabledWhen: Gateway,
  reads: [gatewayPlans, assemblies, fleets, refusedParts, endpointCuts, IP, LoadBalancer, Deployment],
  permissions: allow(Gateway, ["update"], "status"),
  debounceMs: 100,
  async reconcile(gateway, ctx) {
    const { metadata, spec } = gateway;
    const key = keyOf(gateway);
    const plan = ctx.get(gatewayPlans, key);
    if (!plan || isTerminating(gateway)) return;

    const part = keyNear(gateway, partName(metadata.name));
    const { network } = plan;
    const address = network && isGuest(gateway, network) ? undefined : ctx.get(IP, part);
    const balancer = network && balancerOf(ctx, gateway, network);
    const Programmed = programming(plan, {
      generation: metadata.generation ?? 0,
      hasPinnedAddresses: spec.addresses?.some(({ value }) => value) ?? false,
      refusal: ctx.get(refusedParts, key),
      address,
      balancer,
      deployment: ctx.get(Deployment, part),
      fleet: ctx.get(fleets, key),
    });

    const routing = ctx.get(assemblies, key)?.routing;
    const routes = routing ? acceptedIn(routing) : [];
    const ips = balancer?.status.ips?.map(({ ip }) => ip) ?? [address?.status.ip ?? []].flat();
    const addresses = ips.map((value) => ({ type: "IPAddress", value }));
    const cuts = ctx.get(endpointCuts, key);
    const more = {
      ResolvedRefs: resolution(plan),
      InsecureFrontendValidationMode: insecurity(gateway),
      ...(cuts && { EndpointsDropped: cutsOnGateway(cuts) }),
    };
    await writeGatewayStatus(ctx, gateway, { plan, Programmed, routes, addresses, more });
  },
});
