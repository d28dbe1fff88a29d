import {
  type AnyRoute,
  GATEWAY_GROUP,
  type GatewayListener,
  type NamespaceChoice,
  type RouteKind,
} from "../../api/gateway-api.ts";
import { keyOf } from "../../api/object.ts";
import { type ConditionResult, stalled } from "../../controller/condition-result.ts";
import { listSome } from "../../util/text.ts";
import { ANY_HOST, HOSTNAME } from "../hostnames.ts";
import type { Listener } from "../model.ts";
import type { Referrer } from "./grants.ts";

export const BAD_CERTIFICATE = "InvalidCertificateRef";
const STREAMS = ["TLS", "TCP", "UDP"] as const;

/** A Gateway or a ListenerSet. */
export interface ListenerOwner extends Referrer {
  spec: { listeners: readonly GatewayListener[] };
}

export interface Termination extends Pick<Listener, "certificates" | "clients"> {
  /** The listener cannot be served. */
  problem?: ConditionResult;
  refusal?: ConditionResult;
  /** It is served all the same. */
  unresolved?: ConditionResult;
}

/** What a provider offers. */
export interface ListenerTerms {
  /** The kinds of route that it serves on each protocol. */
  kinds: ReadonlyMap<string, readonly AnyRoute["kind"][]>;
  /** The keys of `tls.options` that it knows. */
  options: readonly string[];
  /** It is asked once for each listener that is otherwise valid, in order of precedence. */
  whyNoRoom?(listener: GatewayListener, owner: ListenerOwner): ConditionResult | undefined;
  terminate(listener: GatewayListener, owner: ListenerOwner): Termination;
}

export interface ListenerPlan extends Listener {
  /** Its name in its owner's spec, and the key of that if it is a ListenerSet. */
  section: string;
  set?: string;
  /** As it was written. */
  speaks: string;
  kinds: RouteKind[];
  namespaces: NamespaceChoice | undefined;
  /** What stands against its conditions Accepted, Conflicted and ResolvedRefs. */
  refusal?: ConditionResult;
  conflict?: ConditionResult;
  unresolved?: ConditionResult;
  /** It counts against the limits of its Gateway. */
  hasRoom?: boolean;
  isServed: boolean;
}

export const isValid = ({ refusal, conflict }: ListenerPlan): boolean => !refusal && !conflict;

/** Listeners of one owner that conflict all lose. One that conflicts with an `earlier` owner's loses alone. */
export function planListeners(
  owner: ListenerOwner,
  terms: ListenerTerms,
  earlier: readonly ListenerPlan[] = [],
): ListenerPlan[] {
  const set = owner.kind === "ListenerSet" ? keyOf(owner) : undefined;
  // A slip in the Gateway's own listeners must not hand their hosts to a ListenerSet.
  const taken = earlier.filter((one) => one.hasRoom || !one.set);
  const drafts = owner.spec.listeners.map((listener) => {
    const { name, port, protocol, hostname = ANY_HOST, allowedRoutes } = listener;
    const { kinds, problem } = kindsOf(listener, terms);
    const plan: ListenerPlan = {
      name: set ? `${set}/${name}` : name,
      port,
      hostname: protocol === "TCP" || protocol === "UDP" ? ANY_HOST : hostname,
      protocol: STREAMS.find((one) => one === protocol),
      section: name,
      set,
      speaks: protocol,
      kinds,
      namespaces: allowedRoutes?.namespaces,
      refusal: refusalOf(listener, terms),
      unresolved: problem,
      isServed: false,
    };
    return { listener, plan: { ...plan, conflict: plan.refusal ? undefined : conflictOf(plan, taken) } };
  });
  const rivals = drafts.map(({ plan }) => plan).filter(isValid);
  return drafts.map(({ listener, plan }) => {
    if (!isValid(plan)) return plan;
    const conflict = conflictOf(plan, rivals);
    const noRoom = conflict ? undefined : terms.whyNoRoom?.(listener, owner);
    if (conflict || noRoom) return { ...plan, conflict, refusal: noRoom };
    const { problem, unresolved, ...termination } = endsTls(listener) ? terms.terminate(listener, owner) : {};
    return {
      ...plan,
      ...termination,
      unresolved: problem ?? unresolved ?? plan.unresolved,
      hasRoom: true,
      isServed: !problem,
    };
  });
}

function endsTls({ protocol, tls }: GatewayListener): boolean {
  return protocol === "HTTPS" || (protocol === "TLS" && tls?.mode !== "Passthrough");
}

function refusalOf(listener: GatewayListener, terms: ListenerTerms): ConditionResult | undefined {
  const { protocol, hostname = ANY_HOST, tls: { mode = "Terminate", options = {} } = {} } = listener;
  if (!terms.kinds.has(protocol))
    return stalled(
      "UnsupportedProtocol",
      `${protocol} is not served; use one of ${[...terms.kinds.keys()].join(", ")}`,
    );
  if (!HOSTNAME.test(hostname)) return stalled("UnsupportedValue", "its hostname is not a DNS name");
  if (mode !== "Terminate" && (mode !== "Passthrough" || protocol !== "TLS"))
    return stalled("UnsupportedValue", "tls.mode must be Terminate, or Passthrough with the protocol TLS");
  const unknown = Object.keys(options).filter((key) => !terms.options.includes(key));
  if (unknown.length === 0) return undefined;
  return stalled(
    "UnsupportedValue",
    `its tls.options have ${listSome(unknown)}, which means nothing here; remove that`,
  );
}

export const transportOf = ({ protocol }: Pick<Listener, "protocol">): "TCP" | "UDP" =>
  protocol === "UDP" ? "UDP" : "TCP";
/** The name in a client's hello tells these two apart. */
const familyOf = ({ speaks }: ListenerPlan): string => (speaks === "HTTPS" ? "TLS" : speaks);

function conflictOf(listener: ListenerPlan, all: readonly ListenerPlan[]): ConditionResult | undefined {
  const others = all.filter(
    (other) =>
      other !== listener && other.port === listener.port && transportOf(other) === transportOf(listener),
  );
  // One of another owner may be another tenant's.
  const describe = ({ set, section }: ListenerPlan): string =>
    set === listener.set ? `listener ${section}` : "an earlier listener of the Gateway";
  const ofProtocol = others.find((other) => familyOf(other) !== familyOf(listener));
  if (ofProtocol)
    return stalled("ProtocolConflict", `${describe(ofProtocol)} has this port for ${ofProtocol.speaks}`);
  const ofHost = others.find(({ hostname }) => hostname === listener.hostname);
  return ofHost && stalled("HostnameConflict", `${describe(ofHost)} has this port and hostname`);
}

function kindsOf(
  { protocol, allowedRoutes }: GatewayListener,
  terms: ListenerTerms,
): { kinds: RouteKind[]; problem?: ConditionResult } {
  const served: readonly string[] | undefined = terms.kinds.get(protocol);
  if (!served) return { kinds: [] };
  const asked = allowedRoutes?.kinds ?? [];
  const wrong = asked.filter(
    ({ group = GATEWAY_GROUP, kind }) => group !== GATEWAY_GROUP || !served.includes(kind),
  );
  const kinds = served
    .filter((kind) => asked.length === 0 || asked.some((one) => one.kind === kind && !wrong.includes(one)))
    .map((kind) => ({ group: GATEWAY_GROUP, kind }));
  if (wrong.length === 0) return { kinds };
  const message = `${protocol} serves only ${served.join(" and ")}, not ${listSome(wrong.map(({ kind }) => kind))}`;
  return { kinds, problem: stalled("InvalidRouteKinds", message) };
}
