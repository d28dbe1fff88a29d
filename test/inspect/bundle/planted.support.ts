// A cluster's objects, with a secret in every place that a bundle must leave out. Each secret names its place.

import { manifest } from "../../support/cli.ts";

export const planted = (place) => `PLANTED-${place}`;

const object = (apiVersion, kind, name, rest, metadata) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "shop", ...metadata },
  ...rest,
});
const own = (kind, name, spec) => manifest(kind, name, spec, { namespace: "shop" });
const gatewayApi = (kind, name, spec) => object("gateway.networking.k8s.io/v1", kind, name, { spec });

const CHART = { namespace: "netloom-system", labels: { "app.kubernetes.io/name": "netloom" } };
const JOINED = { annotations: { "netloom.dev/network": "prod", note: planted("annotation") } };
const podSpec = (...names) => ({
  nodeName: "n1",
  containers: names.map((name) => ({
    name,
    image: "app:1",
    command: ["sh", planted("command")],
    args: ["--log-level=debug", `--key=${planted("flag")}`, planted("argument")],
    env: [{ name: "HTTPS_PROXY", value: planted("variable") }],
    livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: "a", value: planted("probe") }] } },
  })),
});
const event = (name, apiVersion, kind, about, reportingComponent, message) =>
  object("v1", "Event", name, {
    involvedObject: { apiVersion, kind, namespace: "shop", name: about },
    reason: "Failed",
    reportingComponent,
    message,
  });
const pair = (place) => [{ name: "x-key", value: planted(place) }];
const filters = [{ type: "RequestHeaderModifier", requestHeaderModifier: { set: pair("header") } }];
const listeners = [{ name: "http", port: 80, protocol: "HTTP" }];

export const OBJECTS = [
  object("v1", "Node", "n1", {}, { namespace: undefined, annotations: { note: planted("node") } }),
  object("v1", "Secret", "key", { stringData: { api_key: planted("secret") } }),
  object("v1", "ConfigMap", "settings", { data: { a: planted("configmap") } }),
  object("v1", "Pod", "web", { spec: podSpec("app") }, JOINED),
  object("v1", "Pod", "impostor", { spec: podSpec("agent") }, { labels: CHART.labels }),
  object("v1", "Pod", "agent-1", { spec: podSpec("agent", "sidecar") }, CHART),
  object("v1", "Pod", "agent-2", { spec: podSpec("agent") }, CHART),
  object(
    "apps/v1",
    "Deployment",
    "operator",
    {
      spec: {
        replicas: 0,
        selector: { matchLabels: CHART.labels },
        template: { metadata: { labels: CHART.labels, ...JOINED }, spec: podSpec("operator") },
      },
    },
    CHART,
  ),
  object(
    "v1",
    "Service",
    "web",
    { spec: { ports: [{ port: 80 }] } },
    { annotations: { "netloom.dev/health-path": `/ready?k=${planted("query")}` } },
  ),
  object("v1", "Service", "unrelated", { spec: { ports: [{ port: 80 }] } }, { namespace: "default" }),
  own("Network", "prod", { prefixes: ["10.0.0.0/24"] }),
  own("Runtime", "main", { registry: `https://npm.example/${planted("registry")}/` }),
  own("Function", "hello", { runtimeRef: { name: "main" }, source: planted("source") }),
  own("AuthPolicy", "auth", {
    targetRef: { group: "gateway.networking.k8s.io", kind: "Gateway", name: "front" },
    jwt: [
      { issuer: `https://me:${planted("url")}@a.example`, audiences: ["a"], jwks: planted("jwks") },
      { issuer: "b", audiences: ["a"], remote: { jwksURI: `https://b.example/${planted("path")}` } },
    ],
  }),
  manifest("NetworkClass", "aws", {
    provider: "AWS",
    region: "eu-west-1",
    zones: ["eu-west-1a"],
    role: { arn: "arn:aws:iam::123456789012:role/a", externalID: planted("external-id") },
  }),
  ...["netloom.dev/gateway", "other.example/gateway"].map((controllerName) => ({
    ...gatewayApi("GatewayClass", "", { controllerName }),
    metadata: { name: controllerName.split(".")[0] },
  })),
  gatewayApi("Gateway", "front", { gatewayClassName: "netloom", listeners, infrastructure: JOINED }),
  gatewayApi("Gateway", "unrelated", { gatewayClassName: "other", listeners }),
  gatewayApi("HTTPRoute", "unrelated", { parentRefs: [{ name: "unrelated" }] }),
  gatewayApi("HTTPRoute", "web", {
    parentRefs: [{ name: "front" }],
    rules: [
      {
        matches: [{ headers: pair("match"), queryParams: pair("parameter") }],
        filters,
        backendRefs: [{ name: "web", port: 80, filters }],
      },
    ],
  }),
  event("a", "v1", "Pod", "web", "kubelet", planted("probe-output")),
  event("b", "netloom.dev/v1alpha1", "Function", "hello", "netloom.dev/function", planted("event")),
  event("c", "netloom.dev/v1alpha1", "Network", "prod", "netloom.dev/network", "no ID is free"),
];

export const FUNCTION_STATUS = {
  observedGeneration: 1,
  conditions: [
    {
      type: "Ready",
      status: "False",
      reason: "CompileError",
      message: planted("condition"),
      observedGeneration: 1,
      lastTransitionTime: "2030-01-01T00:00:00Z",
    },
  ],
};

export const podStatus = (...names) => ({
  containerStatuses: names.map((name) => ({
    name,
    image: "app:1",
    imageID: "",
    ready: true,
    restartCount: 1,
    state: { running: {} },
    lastState: { terminated: { exitCode: 1, message: planted("termination") } },
  })),
});

/** What the kubelet answers at a path. The second agent's log is lost. */
export function logAt(url) {
  if (url.includes("/agent-2/")) return undefined;
  if (!url.includes("/netloom-system/agent-1/agent?")) return planted("log");
  const lines = [
    { level: "warn", msg: url.includes("previous=true") ? "the run before" : "this run" },
    { level: "warn", error: `cannot reach http://me:${planted("proxy")}@proxy.example` },
    { time: "now", verdict: "allowed", destination: { name: planted("flow") } },
  ];
  return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
}
