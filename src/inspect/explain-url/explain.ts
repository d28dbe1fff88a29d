// `netloom explain URL`.

import type { AttachedPolicy } from "../../api/attached-policy.ts";
import { AuthPolicy } from "../../api/auth-policy.ts";
import { type Kind, keyOf, parseKey } from "../../api/object.ts";
import { RateLimitPolicy } from "../../api/rate-limit-policy.ts";
import type { ConditionResult } from "../../controller/condition-result.ts";
import { ruleNameOf } from "../../gateway/haproxy/choice.ts";
import { AMBIGUOUS_PATH } from "../../gateway/haproxy/frontend.ts";
import { combined } from "../../gateway/haproxy/handling.ts";
import { coversHost, mostSpecificFirst } from "../../gateway/hostnames.ts";
import { idOf, kindOf, type Listener, type Route, type Rule, type Share } from "../../gateway/model.ts";
import { sitesFor, sitesOf } from "../../gateway/precedence.ts";
import { sameData } from "../../util/json.ts";
import { type Line, styled } from "../output.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Decision, decide } from "./decide.ts";
import { problemIn, ROUTES, type Served } from "./load.ts";
import type { Request } from "./request.ts";

export interface UrlStep {
  stage: "gateway" | "listener" | "rule" | "policy" | "backend";
  passes: boolean;
  text: string;
}

export interface UrlAnswer {
  gateway: string;
  verdict: "served" | "refused";
  steps: UrlStep[];
}

const step = (stage: UrlStep["stage"], passes: boolean, text: string): UrlStep => ({ stage, passes, text });

/** Nothing if the Gateway has no listener for it. */
export function explainRequest(served: Served, request: Request, objects: Snapshot): UrlAnswer | undefined {
  const listeners = served.listeners.filter(
    ({ port, protocol }) => port === request.port && (protocol ?? "TLS") === "TLS",
  );
  const [listener] = listeners
    .filter(({ hostname }) => coversHost(hostname, request.host))
    .sort(mostSpecificFirst);
  const isSecure = listeners.some(({ protocol, certificates }) => protocol ?? certificates);
  if (!listener || isSecure !== (request.scheme === "https")) return undefined;

  const trouble = problemIn(served.gateway.status?.conditions, "Programmed");
  const steps = [
    ...(trouble ? [step("gateway", false, `is not programmed: ${trouble.message}`)] : []),
    ...stepsOn(listener, listeners, served, request, objects),
  ];
  const others = steps.filter(({ stage }) => stage !== "backend");
  const backends = steps.filter(({ stage }) => stage === "backend");
  const isServed = others.every(({ passes }) => passes) && backends.some(({ passes }) => passes);
  return { gateway: keyOf(served.gateway), verdict: isServed ? "served" : "refused", steps };
}

function stepsOn(
  listener: Listener,
  listeners: readonly Listener[],
  served: Served,
  request: Request,
  objects: Snapshot,
): UrlStep[] {
  const name = `${listener.name}, for ${listener.hostname === "*" ? "any host" : listener.hostname} on port ${listener.port}`;
  if (listener.isClosed) return [step("listener", false, `${name}, is not served; see its status`)];
  const first = step("listener", true, name);
  const sites = sitesOf(listeners, served.routes);
  if (listener.protocol === "TLS") {
    const [candidate] = sitesFor(sites, request.host).flatMap(({ candidates }) => candidates);
    if (!candidate)
      return [first, step("rule", false, "no TLSRoute has this host, so the connection is closed")];
    return [first, ...ruleSteps({ candidate, effect: "serves" }, served, objects)];
  }
  if (AMBIGUOUS_PATH.test(request.path) || request.path.startsWith("/../"))
    return [first, step("rule", false, "400: backends read this path in different ways")];
  const decision = decide(sites, request);
  return [
    first,
    ...(decision ? ruleSteps(decision, served, objects) : [step("rule", false, "404: no rule matches")]),
  ];
}

function ruleSteps(
  { candidate: { route, rule }, effect }: Decision,
  { gateway, bound }: Served,
  objects: Snapshot,
): UrlStep[] {
  const name = `${kindOf(route)} ${route.key}, rule ${ruleNameOf(route, rule)}`;
  if (effect === "refuses")
    return [step("rule", false, `404: a backend may read it as a guarded path; see ${name}`)];
  const { dropped = [], unresolved, parents = [] } = bound.find((one) => idOf(one) === idOf(route)) ?? {};
  const unsupported = dropped.find((why) =>
    why.startsWith(`spec.rules[${(route.firstRule ?? 0) + route.rules.indexOf(rule)}]`),
  );
  if (unsupported) return [step("rule", false, `500: ${name}: ${unsupported}`)];

  // Only status tells whether the Gateway has room for it, and can reach its backends.
  const [object] = ROUTES.flatMap(
    (kind) => (kind.name === kindOf(route) && objects.get(kind, parseKey(route.key))) || [],
  );
  const references = parents.flatMap((one) =>
    one.gateway === keyOf(gateway) && !one.refusal ? one.reference : [],
  );
  const conditions = object?.status?.parents?.find(({ parentRef }) =>
    references.some((one) => sameData(one, parentRef)),
  )?.conditions;
  const [refusal, unreachable] = [problemIn(conditions, "Accepted"), problemIn(conditions, "ResolvedRefs")];
  if (refusal?.reason === "UnsupportedValue")
    return [step("rule", false, `${name} is not accepted: ${refusal.message}`)];
  return [
    step("rule", true, name),
    ...policySteps(AuthPolicy, [route.gatewayAuth, route.auth], "needs a key or token", objects),
    ...policySteps(RateLimitPolicy, [route.gatewayRateLimit, route.rateLimit], "counts it", objects),
    ...rule.shares.map((share) => backendStep(rule, share, unresolved ?? unreachable)),
  ];
}

function policySteps(
  kind: Kind<AttachedPolicy>,
  keys: Route["auth"][],
  effect: string,
  objects: Snapshot,
): UrlStep[] {
  return keys
    .filter((key) => key !== undefined)
    .map((key) => {
      const problem = problemIn(objects.get(kind, parseKey(key))?.status.conditions, "Accepted");
      return problem?.reason === "Invalid"
        ? step("policy", false, `503: ${kind.name} ${key} is not valid: ${problem.message}`)
        : step("policy", true, `${kind.name} ${key} ${effect}`);
    });
}

function backendStep(rule: Rule, share: Share, problem?: ConditionResult): UrlStep {
  const total = rule.shares.reduce((sum, { weight }) => sum + weight, 0);
  const part = share.weight < total ? `, for ${Math.round((100 * share.weight) / total)}% of requests` : "";
  const { redirect, mirrors = [] } = combined(rule, share.handling);
  if (redirect) return step("backend", true, `none: it redirects with ${redirect.status}${part}`);
  if (share.backend === undefined)
    return step("backend", false, `500${part}: ${problem?.message ?? "the rule has no backend"}`);
  const describe = (backend = ""): string => backend.replace("/", " ");
  const name = describe(share.backend);
  if (share.tls === null)
    return step("backend", false, `500${part}: the BackendTLSPolicy of ${name} is not valid`);
  if (problem?.reason === "BackendUnreachable" && problem.message.includes(`${name.replace(/:\d+$/, "")} `))
    return step("backend", false, `503${part}: ${problem.message}`);
  const copies = mirrors.map(({ backend }) => `, with a copy to ${describe(backend)}`).join("");
  return step("backend", true, `${name}${share.tls ? " over TLS" : ""}${part}${copies}`);
}

export function answerLines(
  { method, url }: Request,
  answers: readonly UrlAnswer[],
  notes: readonly string[],
): Line[] {
  return [
    ...answers.flatMap(({ gateway, verdict, steps }): Line[] => [
      [styled("bold", `${method} ${url} → Gateway ${gateway}`)],
      ...steps.map(
        ({ stage, passes, text }): Line => [
          "  ",
          passes ? styled("green", "✓") : styled("red", "✗"),
          ` ${stage.padEnd(8)} ${text}`,
        ],
      ),
      [verdict === "served" ? styled("green", "Served.") : styled("red", "Refused.")],
    ]),
    ...notes.map((note): Line => [note]),
  ];
}
