// The fields that a bundle keeps. Whatever is not named here stays out, and so does any field that Kubernetes adds later.

import { ANNOTATION_PREFIX } from "../../api/annotations.ts";
import { GRANTED_TO } from "../../network/grantees.ts";
import { isRecord } from "../../util/json.ts";
import { entries, type Fields, keep, whole } from "./fields.ts";
import { REMOVED } from "./scrub.ts";

export type Shape = Readonly<Record<string, Fields>>;

const annotations = entries((key) => key.startsWith(ANNOTATION_PREFIX) || key === GRANTED_TO);

const metadata = {
  ...whole("name", "namespace", "uid", "resourceVersion", "generation", "labels"),
  ...whole("creationTimestamp", "deletionTimestamp", "finalizers", "ownerReferences"),
  annotations,
};
const COMMON: Shape = { ...whole("apiVersion", "kind"), metadata };

/** For kinds that have only names, addresses, ports and selectors. */
export const PLAIN: Shape = whole("spec", "status");

/** Their messages quote what a tenant's code, or its registry, has said. */
export const KINDS_WITH_CODE = ["Function", "Package"];
const statusOfCode = {
  ...whole("observedGeneration", "revision", "actualVersion"),
  conditions: whole("type", "status", "reason", "observedGeneration", "lastTransitionTime"),
};

/** Some services put a token into the path. */
const origin: Fields = (url) =>
  typeof url === "string" && URL.canParse(url) ? new URL(url).origin : REMOVED;
const removed: Fields = () => REMOVED;

/** A class's roles are at several depths. */
function withoutExternalIDs(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutExternalIDs);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      key,
      key === "externalID" ? REMOVED : withoutExternalIDs(member),
    ]),
  );
}

/** Netloom's kinds that are not plain. The CRDs of the others admit no field that could hold a secret. */
export const NETLOOM_SHAPES: Partial<Record<string, Shape>> = {
  Function: { spec: whole("runtimeRef", "language", "methods", "websocket"), status: statusOfCode },
  Package: { spec: true, status: statusOfCode },
  Runtime: {
    spec: { ...whole("replicas", "networkRef", "resources", "timeoutSeconds"), registry: origin },
    status: true,
  },
  AuthPolicy: {
    spec: {
      ...whole("targetRef", "overridable", "apiKeys"),
      jwt: {
        ...whole("issuer", "audiences", "secretRef"),
        // People paste private keys there by mistake.
        jwks: removed,
        remote: { ...whole("caCertificateRef", "refreshSeconds"), jwksURI: origin },
      },
    },
    status: true,
  },
  NetworkClass: { spec: withoutExternalIDs, status: true },
  TrafficQuery: { spec: whole("flows", "capture", "probes") },
};

export const NODE: Shape = {
  spec: whole("podCIDRs", "providerID", "taints", "unschedulable"),
  status: whole("addresses", "allocatable", "conditions", "nodeInfo"),
};

const container = whole("name", "image", "ports", "resources", "securityContext", "restartPolicy");
const podSpec = (each: Fields): Fields => ({
  ...whole("nodeName", "nodeSelector", "affinity", "tolerations", "priorityClassName", "runtimeClassName"),
  ...whole("hostNetwork", "dnsPolicy", "dnsConfig", "readinessGates", "schedulingGates", "securityContext"),
  containers: each,
  initContainers: each,
});

/** An ended container's message may be the end of its log. */
const ending = whole("reason", "exitCode", "signal", "startedAt", "finishedAt");
const state = { waiting: ending, running: ending, terminated: ending };
const containerStatus = { ...whole("name", "imageID", "ready", "restartCount"), state, lastState: state };
const podStatus = {
  ...whole("phase", "reason", "conditions", "hostIP", "podIP", "podIPs", "startTime"),
  containerStatuses: containerStatus,
  initContainerStatuses: containerStatus,
};

export const POD: Shape = { spec: podSpec(container), status: podStatus };

const HARMLESS_FLAGS = [
  "controllers",
  "log-level",
  "namespace",
  "gc-grace-period",
  "lease-duration",
  "min-vni",
  "max-vni",
  "mtu",
  "vxlan-port",
  "closed-prefixes",
  "cluster-services",
];

function flag(argument: unknown): string {
  const [all = "", name, value] = /^--([a-z-]+)(=.*)?$/s.exec(String(argument)) ?? [];
  if (name === undefined) return REMOVED;
  return value === undefined || HARMLESS_FLAGS.includes(name) ? all : `--${name}=${REMOVED}`;
}

const ownPodSpec = podSpec({ ...container, args: flag, env: whole("name", "valueFrom") });
export const OWN_POD: Shape = { spec: ownPodSpec, status: podStatus };
export const OWN_WORKLOAD: Shape = {
  spec: {
    ...whole("replicas", "selector", "strategy", "updateStrategy"),
    template: { metadata, spec: ownPodSpec },
  },
  status: true,
};

export const ENDPOINT_SLICE: Shape = whole("addressType", "endpoints", "ports");

const options = entries((key) => key.startsWith(ANNOTATION_PREFIX));

/** For ListenerSets too. */
export const GATEWAY: Shape = {
  spec: {
    ...whole("gatewayClassName", "parentRef", "addresses", "allowedListeners", "tls"),
    infrastructure: { ...whole("labels", "parametersRef"), annotations },
    listeners: {
      ...whole("name", "hostname", "port", "protocol", "allowedRoutes"),
      tls: { ...whole("mode", "certificateRefs"), options },
    },
  },
  status: true,
};

/** The value of a header or a query parameter is often a key. */
const pair = { ...whole("type", "name"), value: removed };
const headerModifier: Fields = { set: pair, add: pair, remove: true };
const filters = {
  ...whole("type", "requestRedirect", "urlRewrite", "requestMirror", "cors", "extensionRef"),
  requestHeaderModifier: headerModifier,
  responseHeaderModifier: headerModifier,
};

export const ROUTE: Shape = {
  spec: {
    ...whole("parentRefs", "hostnames"),
    rules: {
      ...whole("name", "timeouts", "retry"),
      matches: { ...whole("path", "method"), headers: pair, queryParams: pair },
      filters,
      backendRefs: { ...whole("group", "kind", "namespace", "name", "port", "weight"), filters },
    },
  },
  status: true,
};

export const BACKEND_TLS: Shape = { spec: { ...whole("targetRefs", "validation"), options }, status: true };
export const EXPORT: Shape = whole("status");

export const EVENT: Shape = {
  ...whole("type", "reason", "message", "involvedObject", "reportingComponent", "source"),
  ...whole("count", "series", "eventTime", "firstTimestamp", "lastTimestamp"),
};

export const shaped = (object: unknown, shape: Shape): unknown => keep(object, { ...COMMON, ...shape });
