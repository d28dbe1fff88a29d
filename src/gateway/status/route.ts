import { HTTPRoute, type ParentStatus } from "../../api/gateway-api.ts";
import { keyOf, parseKey, refKey } from "../../api/object.ts";
import { momentOf, plainConditions } from "../../controller/conditions.ts";
import { controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { met, stalled, type Verdict, waiting } from "../../controller/verdict.ts";
import type { ItemOf, Reader } from "../../kube/reader.ts";
import { sameData } from "../../util/json.ts";
import { ENDPOINT_READS, locator } from "../deploy/endpoints.ts";
import { CONTROLLER_NAME } from "../names.ts";
import { type Assembly, assemblies, MAX_ROUTING_BYTES } from "../translate/assemble.ts";
import { type GatewayPlan, gatewayPlans } from "../translate/gateways.ts";
import { type BoundRoute, boundRoutes, type Parent } from "../translate/routes.ts";
import { writeStatus } from "./write.ts";

const MAX_PARENTS = 32;
const READS = [boundRoutes, gatewayPlans, assemblies, ...ENDPOINT_READS] as const;
type Read = Reader<ItemOf<typeof READS>>;

const isOurs = ({ controllerName }: ParentStatus): boolean => controllerName === CONTROLLER_NAME;
const leftOut = (assembly: Assembly): string[] => assembly.leftOut;
const networkOf = ({ network }: GatewayPlan): unknown => network;

export const routeController = controller(HTTPRoute, {
  name: "http-route",
  startsWith: HTTPRoute,
  reads: READS,
  permissions: allow(HTTPRoute, ["update"], "status"),
  async reconcile(route, ctx) {
    const bound = ctx.get(boundRoutes, keyOf(route));
    const previous = route.status?.parents ?? [];
    const ours = (bound?.parents ?? []).map((parent): ParentStatus => {
      const old = previous.find((entry) => isOurs(entry) && sameData(entry.parentRef, parent.reference));
      const verdicts = bound && judge(ctx, bound, parent);
      const conditions = plainConditions(old?.conditions, verdicts, momentOf(route, ctx.now));
      return { parentRef: parent.reference, controllerName: CONTROLLER_NAME, conditions };
    });
    const foreign = previous.filter((entry) => !isOurs(entry));
    const fitting = ours.slice(0, MAX_PARENTS - foreign.length);
    // The order of others' entries among ours is their business too.
    if (!sameData(previous.filter(isOurs), fitting))
      await writeStatus(ctx, HTTPRoute, route, { parents: [...foreign, ...fitting] });
  },
});

function judge(read: Read, route: BoundRoute, parent: Parent): Record<string, Verdict | undefined> {
  const refusal = parent.refusal ?? whyNoRoom(read, route, parent);
  const dropped = refusal || route.dropped.length === 0 ? undefined : route.dropped.join("; ");
  return {
    Accepted: refusal ?? met("Accepted"),
    ResolvedRefs:
      route.unresolved ?? (refusal ? undefined : whyOutOfReach(read, route, parent)) ?? met("ResolvedRefs"),
    PartiallyInvalid: dropped === undefined ? undefined : met("UnsupportedValue", `Dropped Rule: ${dropped}`),
  };
}

function whyNoRoom(read: Read, { key }: BoundRoute, { gateway, reference }: Parent): Verdict | undefined {
  if (!read.get(assemblies, gateway, leftOut)?.leftOut.includes(key)) return undefined;
  const full = `Gateway ${reference.name} has room for ${MAX_ROUTING_BYTES / 1024} KiB of routes and policies`;
  return stalled("UnsupportedValue", `${full}, and this namespace is past its share; use another Gateway`);
}

function whyOutOfReach(read: Read, { backends }: BoundRoute, { gateway }: Parent): Verdict | undefined {
  const name = read.get(gatewayPlans, gateway, networkOf)?.network ?? "";
  const locate = locator(read, refKey({ ...parseKey(gateway), name }));
  const lost = backends.find((backend) => locate(backend).isOutOfReach);
  const advice = "put it in that Network, or in one that is peered with it";
  return (
    lost &&
    waiting("BackendUnreachable", `${lost.kind} ${lost.key} is not in the Gateway's Network; ${advice}`)
  );
}
