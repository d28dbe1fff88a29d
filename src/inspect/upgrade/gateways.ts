import type { AttachedPolicy } from "../../api/attached-policy.ts";
import { AuthPolicy } from "../../api/auth-policy.ts";
import { BackendTLSPolicy, Gateway, HTTPRoute, ListenerSet, ROUTE_KINDS } from "../../api/gateway-api.ts";
import { type KubeObject, keyNear, keyOf } from "../../api/object.ts";
import { RateLimitPolicy } from "../../api/rate-limit-policy.ts";
import { labelOf } from "../../api/schema/selector.ts";
import { PROXY_LABEL, Service } from "../../api/workloads.ts";
import { PEER_PORT } from "../../gateway/wire.ts";
import { groupBy } from "../../util/collections.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Affected, type Change, detailed, those } from "./change.ts";
import { policiesSelecting } from "./policies.ts";
import { ANYWHERE, backendsOf, gatewaysOf, keyNamedBy, namesAny, ON_LINUX, routesOn } from "./routes.ts";
import { podsInNetworks } from "./workloads.ts";

function policiesOn(policies: readonly AttachedPolicy[], targets: readonly KubeObject[]): AttachedPolicy[] {
  const keys = new Set(targets.map((target) => `${target.kind} ${keyOf(target)}`));
  return policies.filter((one) =>
    keys.has(`${one.spec.targetRef.kind} ${keyNear(one, one.spec.targetRef.name)}`),
  );
}

function replacedPolicies(objects: Snapshot): Affected[] {
  return gatewaysOf(objects, ON_LINUX).flatMap((gateway) =>
    [objects.all(AuthPolicy), objects.all(RateLimitPolicy)].flatMap((policies) =>
      detailed(policiesOn(policies, [gateway]), ({ spec }) =>
        spec.overridable
          ? []
          : policiesOn(policies, routesOn(objects, [gateway])).map((one) => `replaced by ${keyOf(one)}`),
      ),
    ),
  );
}

function limitsOn(objects: Snapshot, gateways: readonly Gateway[]): AttachedPolicy[] {
  return policiesOn(objects.all(RateLimitPolicy), [...gateways, ...routesOn(objects, gateways)]);
}

function policiesBetweenProxies(objects: Snapshot): Affected[] {
  const limited = gatewaysOf(objects, ON_LINUX)
    .filter((gateway) => limitsOn(objects, [gateway]).length > 0)
    .map(keyOf);
  const proxies = podsInNetworks(objects).filter((pod) =>
    limited.includes(keyNear(pod, labelOf(pod.metadata.labels, PROXY_LABEL) ?? "")),
  );
  return policiesSelecting(objects, proxies);
}

function ignoredKinds(objects: Snapshot): Affected[] {
  const gateways = gatewaysOf(objects, ANYWHERE);
  const routes = ROUTE_KINDS.flatMap((kind) => objects.all(kind)).filter((route) =>
    namesAny(route, route.spec.parentRefs, gateways),
  );
  const services = routes.flatMap((route) =>
    backendsOf(route, Service.name).map((one) => keyNamedBy(route, one)),
  );
  return [
    ...those(routes, ({ kind }) => kind !== HTTPRoute.name),
    ...those(objects.all(ListenerSet), (set) => namesAny(set, [set.spec.parentRef], gateways)),
    ...those(objects.all(BackendTLSPolicy), (policy) =>
      policy.spec.targetRefs.some((target) => services.includes(keyNamedBy(policy, target))),
    ),
  ];
}

function portsWithoutDefault({ spec }: Gateway): string[] {
  const https = spec.listeners.filter(({ protocol }) => protocol === "HTTPS");
  return [...groupBy(https, ({ port }) => port)]
    .filter(([, listeners]) => listeners.length > 1 && listeners.every(({ hostname }) => hostname))
    .map(([port]) => `port ${port}`);
}

function unsupportedIn({ status }: HTTPRoute): string[] {
  return (status?.parents ?? [])
    .filter(({ controllerName }) => ANYWHERE.includes(controllerName))
    .flatMap(({ conditions }) => conditions)
    .flatMap(({ reason, message }) => (reason === "UnsupportedValue" ? message : []));
}

export const GATEWAYS: readonly Change[] = [
  {
    id: "unsupported-rules",
    when: "before",
    effect:
      "A rule that was dropped is now served. If its match is still unsupported, the requests that it might match get 500.",
    action: "Check that you want each rule, and rewrite a match that is still unsupported.",
    find: (objects) => detailed(objects.all(HTTPRoute), unsupportedIn),
  },
  {
    id: "gateway-policies",
    when: "before",
    effect: "A route's policy no longer replaces its Gateway's. A request must pass both.",
    action:
      "To keep it as it is, set spec.overridable to true after the new CRDs and before the new operator.",
    find: replacedPolicies,
  },
  {
    id: "rate-limits",
    when: "before",
    effect: "A rate limit now applies to the whole Gateway, and no longer to each proxy.",
    action: "To admit as many requests, multiply each limit by the number of proxies.",
    find: (objects) => those(limitsOn(objects, gatewaysOf(objects, ON_LINUX)), () => true),
  },
  {
    id: "proxy-policies",
    when: "before",
    effect: "A Gateway's proxies now share the counts of rate limits. Apart, each admits only its share.",
    action: `Allow TCP port ${PEER_PORT} between the proxies.`,
    find: policiesBetweenProxies,
  },
  {
    id: "ignored-kinds",
    when: "before",
    effect:
      "These kinds were ignored, and are now served. On Lattice, a Service with a BackendTLSPolicy gets no requests.",
    action: "Delete those that should have no effect.",
    find: ignoredKinds,
  },
  {
    id: "timeouts",
    when: "before",
    effect: "A rule's timeout now limits the whole exchange, and no longer only silence.",
    action: "Raise it if the rule has long downloads, uploads or streams.",
    find: (objects) =>
      detailed(routesOn(objects, gatewaysOf(objects, ON_LINUX)), ({ spec: { rules = [] } }) =>
        rules.flatMap(({ timeouts = {} }, at) =>
          Object.values(timeouts).some((time) => /[1-9]/.test(time)) ? `spec.rules[${at}]` : [],
        ),
      ),
  },
  {
    id: "default-certificate",
    when: "before",
    effect:
      "A client that sends no listener's name got the first listener's certificate, and is now refused.",
    action: "If there are such clients, give the port a listener without a hostname.",
    find: (objects) => detailed(gatewaysOf(objects, ON_LINUX), portsWithoutDefault),
  },
  {
    id: "reserved-port",
    when: "before",
    effect: `Port ${PEER_PORT} is now reserved.`,
    action: "Move the listener to another port.",
    find: (objects) =>
      detailed(gatewaysOf(objects, ON_LINUX), ({ spec }) =>
        spec.listeners.flatMap(({ name, port }) => (port === PEER_PORT ? `listener ${name}` : [])),
      ),
  },
  {
    id: "replaced-proxies",
    when: "before",
    effect:
      "Its proxies are replaced. A stream or WebSocket ends with its proxy, and edits of routes may wait until then.",
    action: "Upgrade at a time when its clients can reconnect.",
    find: (objects) => those(gatewaysOf(objects, ON_LINUX), () => true),
  },
];
