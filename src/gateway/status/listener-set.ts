import { Gateway, ListenerSet } from "../../api/gateway-api.ts";
import { keyOf, parseKey } from "../../api/object.ts";
import { type ConditionResult, met, waiting } from "../../controller/condition-result.ts";
import { momentOf } from "../../controller/conditions.ts";
import { controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { mergedConditions, writeStatus } from "../../controller/shared-status.ts";
import { nonEmpty } from "../../util/collections.ts";
import { listSome } from "../../util/text.ts";
import { type Fleet, fleets } from "../deploy/fleet.ts";
import { acceptedIn } from "../model.ts";
import { isProgrammed } from "../policy/attachment.ts";
import { type Assembly, assemblies } from "../translate/assemble.ts";
import { type GatewayPlan, gatewayPlans } from "../translate/gateways.ts";
import { gatewayOf, stampOf } from "../translate/listener-sets.ts";
import { listenerStatuses } from "./write.ts";

export const listenerSetController = controller(ListenerSet, {
  name: "listener-set",
  enabledWhen: ListenerSet,
  reads: [Gateway, gatewayPlans, assemblies, fleets],
  permissions: allow(ListenerSet, ["update"], "status"),
  debounceMs: 100,
  reconcile(set, ctx) {
    const [key, gateway = ""] = [keyOf(set), gatewayOf(set)];
    const plan = ctx.get(gatewayPlans, gateway);
    const [parent, moment] = [`Gateway ${parseKey(gateway).name}`, momentOf(set, ctx.now)];
    if (!plan) {
      // Its status names no controller, so only what no controller could mean is corrected.
      const isStale =
        gateway !== "" &&
        !ctx.has(Gateway, gateway) &&
        set.status?.conditions?.some(({ type, status }) => type === "Accepted" && status === "True");
      const gone = waiting("ParentNotAccepted", `${parent} does not exist; create it`);
      const conditions = mergedConditions(
        set.status?.conditions,
        { Accepted: gone, Programmed: gone },
        moment,
      );
      return isStale ? writeStatus(ctx, ListenerSet, set, { conditions, listeners: undefined }) : undefined;
    }

    const isLoaded = ({ proxies }: Fleet): boolean =>
      proxies.every(({ stamps }) => stamps.includes(stampOf(set)));
    const inForce =
      ctx.get(Gateway, gateway, isProgrammed) && ctx.get(fleets, gateway, isLoaded)
        ? met("Programmed")
        : waiting("Pending", `${parent} does not serve this generation yet; see its status`);
    const attached = ({ routing }: Assembly) =>
      acceptedIn(routing)
        .filter(({ hosts }) => hosts.some(({ listener }) => listener.startsWith(`${key}/`)))
        .map(({ kind, key: route, hosts }) => ({ kind, key: route, hosts }));
    const standing = { plan, Programmed: inForce, routes: ctx.get(assemblies, gateway, attached) ?? [] };

    const Accepted = acceptanceOf(key, plan, parent);
    const Programmed = Accepted.state === "met" ? inForce : Accepted;
    return writeStatus(ctx, ListenerSet, set, {
      conditions: mergedConditions(set.status?.conditions, { Accepted, Programmed }, moment),
      listeners: nonEmpty(listenerStatuses(set.status?.listeners, key, standing, moment)),
    });
  },
});

function acceptanceOf(key: string, plan: GatewayPlan, parent: string): ConditionResult {
  if (!plan.sets?.some((set) => set.key === key))
    return waiting("NotAllowed", `the allowedListeners of ${parent} do not admit this namespace`);
  const own = plan.listeners.filter(({ set }) => set === key);
  const wrong = own.filter(({ isServed }) => !isServed).map(({ section }) => section);
  const message = `listener ${listSome(wrong)} is not served; see status.listeners`;
  if (wrong.length === own.length) return waiting("ListenersNotValid", message);
  if (plan.refusal) return waiting("ParentNotAccepted", `${parent} is not accepted; see its status`);
  return wrong.length > 0 ? met("ListenersNotValid", message) : met("Accepted");
}
