import { MAX_ANCESTORS } from "../../api/attached-policy.ts";
import { BackendTLSPolicy, Gateway } from "../../api/gateway-api.ts";
import { keyOf, parseKey } from "../../api/object.ts";
import { Service } from "../../api/workloads.ts";
import { type ConditionResult, met, waiting, worstOf } from "../../controller/condition-result.ts";
import { momentOf, plainConditions } from "../../controller/conditions.ts";
import { controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { writeStatus } from "../../controller/shared-status.ts";
import type { Reader } from "../../kube/reader.ts";
import { unique } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import { routesByBackend } from "../deploy/endpoints.ts";
import { CONTROLLER_NAME } from "../names.ts";
import { type TlsClaim, tlsClaims, tlsHolderOf } from "../translate/backend-tls.ts";
import { acceptingGateways, BOUND_ROUTES, type BoundRoute } from "../translate/routes.ts";

/** Reports on each Gateway that has a route to one of the policy's Services. */
export const backendTlsController = controller(BackendTLSPolicy, {
  name: "backend-tls-policy",
  enabledWhen: BackendTLSPolicy,
  reads: [tlsClaims, Service, ...BOUND_ROUTES],
  permissions: allow(BackendTLSPolicy, ["update"], "status"),
  async reconcile(policy, ctx) {
    const claim = ctx.get(tlsClaims, keyOf(policy));
    if (!claim) return;
    const gateways = claim.targets.flatMap(({ service }) =>
      routesByBackend.flatMap((routes) =>
        ctx.list(routes, `${Service.name} ${service}`, gatewaysWithTls).flat(),
      ),
    );
    const results = {
      Accepted:
        claim.refusal ?? worstOf(claim.targets.map((one) => whyNotHeld(ctx, claim, one))) ?? met("Accepted"),
      ResolvedRefs: claim.unresolved ?? met("ResolvedRefs"),
    };

    const previous = policy.status?.ancestors ?? [];
    const earlier = previous.filter(({ controllerName }) => controllerName === CONTROLLER_NAME);
    const foreign = previous.filter((entry) => !earlier.includes(entry));
    const ours = unique(gateways)
      .sort()
      .slice(0, MAX_ANCESTORS - foreign.length)
      .map((gateway) => {
        const ancestorRef = { group: Gateway.group, kind: Gateway.name, ...parseKey(gateway) };
        const old = earlier.find((entry) => sameData(entry.ancestorRef, ancestorRef))?.conditions;
        const conditions = plainConditions(old, results, momentOf(policy, ctx.now));
        return { ancestorRef, controllerName: CONTROLLER_NAME, conditions };
      });
    if (!sameData(earlier, ours))
      await writeStatus(ctx, BackendTLSPolicy, policy, { ancestors: [...foreign, ...ours] });
  },
});

const gatewaysWithTls = (route: BoundRoute): string[] =>
  route.backends.some(({ tls }) => tls !== undefined) ? acceptingGateways(route) : [];

const portNames = ({ spec }: Service): (string | undefined)[] => (spec.ports ?? []).map(({ name }) => name);

function whyNotHeld(
  read: Reader<TlsClaim | Service>,
  { key }: TlsClaim,
  { service, portName }: TlsClaim["targets"][number],
): ConditionResult | undefined {
  const target = `Service ${parseKey(service).name}`;
  if (portName !== undefined && !read.get(Service, service, portNames)?.includes(portName))
    return waiting("TargetNotFound", `${target} has no port named ${portName}`);
  const holder = tlsHolderOf(read, service, portName)?.key ?? key;
  return holder === key
    ? undefined
    : waiting(
        "Conflicted",
        `the older BackendTLSPolicy ${parseKey(holder).name} holds ${target}; delete one`,
      );
}
