// Gateway API's kinds, with the fields that Netloom reads. The rules of routes are in http-route.ts.

import type { GRPCRouteRule, HTTPRouteRule } from "./http-route.ts";
import type { Kind, KubeObject, Labels } from "./object.ts";
import type { LabelSelector } from "./schema/selector.ts";
import type { Condition } from "./schema/status.ts";

export const GATEWAY_GROUP = "gateway.networking.k8s.io";

export interface ObjectReference {
  group?: string;
  kind?: string;
  namespace?: string;
  name: string;
}

export interface ParentReference extends ObjectReference {
  sectionName?: string;
  port?: number;
}

export interface GatewayClass extends KubeObject {
  kind: "GatewayClass";
  spec: { controllerName: string; parametersRef?: ObjectReference };
  status?: { conditions?: Condition[]; supportedFeatures?: { name: string }[] };
}

export interface RouteKind {
  group?: string;
  kind: string;
}

export interface GatewayListener {
  name: string;
  hostname?: string;
  port: number;
  protocol: string;
  tls?: { mode?: string; certificateRefs?: ObjectReference[]; options?: Labels };
  allowedRoutes?: { namespaces?: NamespaceChoice; kinds?: RouteKind[] };
}

export interface ListenerStatus {
  name: string;
  supportedKinds?: RouteKind[];
  attachedRoutes: number;
  conditions: Condition[];
}

export interface NamespaceChoice {
  from?: string;
  selector?: LabelSelector;
}

export interface FrontendTls {
  validation?: { caCertificateRefs: ObjectReference[]; mode?: string };
}

export interface Gateway extends KubeObject {
  kind: "Gateway";
  spec: {
    gatewayClassName: string;
    listeners: GatewayListener[];
    addresses?: { type?: string; value?: string }[];
    infrastructure?: { labels?: Labels; annotations?: Labels; parametersRef?: ObjectReference };
    allowedListeners?: { namespaces?: NamespaceChoice };
    tls?: {
      frontend?: { default?: FrontendTls; perPort?: { port: number; tls: FrontendTls }[] };
      backend?: { clientCertificateRef?: ObjectReference };
    };
    defaultScope?: string;
  };
  status?: {
    addresses?: { type?: string; value: string }[];
    conditions?: Condition[];
    listeners?: ListenerStatus[];
    attachedListenerSets?: number;
  };
}

export interface ListenerSet extends KubeObject {
  kind: "ListenerSet";
  spec: { parentRef: ObjectReference; listeners: GatewayListener[] };
  status?: { conditions?: Condition[]; listeners?: ListenerStatus[] };
}

export interface ParentStatus {
  parentRef: ParentReference;
  controllerName: string;
  conditions: Condition[];
}

interface RouteOf<Name extends string, Rule> extends KubeObject {
  kind: Name;
  spec: { parentRefs?: ParentReference[]; hostnames?: string[]; rules?: Rule[] };
  status?: { parents?: ParentStatus[] };
}

export type HTTPRoute = RouteOf<"HTTPRoute", HTTPRouteRule>;
export type GRPCRoute = RouteOf<"GRPCRoute", GRPCRouteRule>;
/** These pass on bytes or datagrams, and read no requests. */
export type StreamRoute = RouteOf<
  "TLSRoute" | "TCPRoute" | "UDPRoute",
  Pick<HTTPRouteRule, "name" | "backendRefs">
>;
export type AnyRoute = HTTPRoute | GRPCRoute | StreamRoute;

export interface BackendTLSPolicy extends KubeObject {
  kind: "BackendTLSPolicy";
  spec: {
    targetRefs: (ObjectReference & { sectionName?: string })[];
    validation: {
      hostname: string;
      caCertificateRefs?: ObjectReference[];
      wellKnownCACertificates?: string;
      subjectAltNames?: { type: string; hostname?: string; uri?: string }[];
    };
    options?: Labels;
  };
  status?: {
    ancestors?: { ancestorRef: ParentReference; controllerName: string; conditions: Condition[] }[];
  };
}

export interface ReferenceGrant extends KubeObject {
  kind: "ReferenceGrant";
  spec: {
    from: { group: string; kind: string; namespace: string }[];
    to: { group: string; kind: string; name?: string }[];
  };
}

function define<T extends KubeObject>(name: T["kind"], plural: string, others?: Partial<Kind<T>>): Kind<T> {
  return { name, plural, group: GATEWAY_GROUP, version: "v1", namespaced: true, optional: true, ...others };
}

export const GatewayClass = define<GatewayClass>("GatewayClass", "gatewayclasses", { namespaced: false });
export const Gateway = define<Gateway>("Gateway", "gateways");
export const HTTPRoute = define<HTTPRoute>("HTTPRoute", "httproutes");
export const ListenerSet = define<ListenerSet>("ListenerSet", "listenersets");
export const GRPCRoute = define<GRPCRoute>("GRPCRoute", "grpcroutes");
export const TLSRoute = define<StreamRoute>("TLSRoute", "tlsroutes");
export const TCPRoute = define<StreamRoute>("TCPRoute", "tcproutes");
export const UDPRoute = define<StreamRoute>("UDPRoute", "udproutes");
export const BackendTLSPolicy = define<BackendTLSPolicy>("BackendTLSPolicy", "backendtlspolicies");
// Every release serves this version, and only recent ones v1.
export const ReferenceGrant = define<ReferenceGrant>("ReferenceGrant", "referencegrants", {
  version: "v1beta1",
});

export const ROUTE_KINDS: readonly Kind<AnyRoute>[] = [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute];

/** The CRDs without which no Gateway controller runs. The other kinds read as empty until theirs are there. */
export const GATEWAY_API: readonly Kind[] = [GatewayClass, Gateway, HTTPRoute, ReferenceGrant];
