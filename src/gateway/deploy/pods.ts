// The proxies of a Gateway, and what lets them read their configuration.

import { CLUSTER_ACCESS, NETWORK } from "../../api/annotations.ts";
import type { Gateway } from "../../api/gateway-api.ts";
import {
  ConfigMap,
  type Deployment,
  RBAC_GROUP,
  Role,
  type RoleBinding,
  Secret,
  ServiceAccount,
} from "../../api/gateway-parts.ts";
import type { Draft, Labels } from "../../api/object.ts";
import { GATEWAY_NAME_LABEL, PROXY_LABEL, partName, reportName } from "../names.ts";

export interface ProxySettings {
  gatewayImage: string;
  gatewayReplicas: number;
  /** Of the nodes that have an agent. */
  gatewayNodeLabels: Labels;
}

const USER = 65_532;
const STATE_DIR = "/run/netloom";
const PORTS = { metrics: 8080, probes: 8081 };

export function roleFor({ metadata: { name } }: Gateway): Draft<Role> {
  const apiGroups = [""];
  return {
    metadata: { name: partName(name) },
    rules: [
      { apiGroups, resources: [Secret.plural], resourceNames: [partName(name)], verbs: ["list", "watch"] },
      { apiGroups, resources: [ConfigMap.plural], verbs: ["list", "watch"] },
      { apiGroups, resources: [ConfigMap.plural], resourceNames: [reportName(name)], verbs: ["patch"] },
    ],
  };
}

export function bindingFor({ metadata }: Gateway): Draft<RoleBinding> {
  const name = partName(metadata.name);
  return {
    metadata: { name },
    roleRef: { apiGroup: RBAC_GROUP, kind: Role.name, name },
    subjects: [{ kind: ServiceAccount.name, namespace: metadata.namespace, name }],
  };
}

/** Nothing in it follows listeners or routes, so no edit of those replaces a Pod. */
export function deploymentFor(
  gateway: Gateway,
  network: string,
  { gatewayImage: image, gatewayReplicas: replicas, gatewayNodeLabels }: ProxySettings,
): Draft<Deployment> {
  const { name } = gateway.metadata;
  const { labels, annotations } = gateway.spec.infrastructure ?? {};
  const selector = { matchLabels: { [PROXY_LABEL]: name } };
  const metadata = {
    labels: { ...labels, ...selector.matchLabels, [GATEWAY_NAME_LABEL]: name },
    // The way to the API server. HAProxy itself is bound to the Network's link.
    annotations: { ...annotations, [NETWORK]: network, [CLUSTER_ACCESS]: "true" },
  };
  const spread = { maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway", labelSelector: selector };
  const spec = {
    serviceAccountName: partName(name),
    enableServiceLinks: false,
    nodeSelector: { "kubernetes.io/os": "linux", ...gatewayNodeLabels },
    topologySpreadConstraints: [{ ...spread, topologyKey: "kubernetes.io/hostname" }],
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      seccompProfile: { type: "RuntimeDefault" },
      sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "0" }],
    },
    containers: [containerFor(name, image)],
    volumes: [{ name: "state", emptyDir: { medium: "Memory" } }],
  };
  return {
    metadata: { name: partName(name), labels: { [GATEWAY_NAME_LABEL]: name } },
    spec: {
      replicas,
      selector,
      strategy: { rollingUpdate: { maxUnavailable: 0 } },
      revisionHistoryLimit: 1,
      template: { metadata, spec },
    },
  };
}

function containerFor(gateway: string, image: string): object {
  const fromPod = (name: string, fieldPath: string): object => ({
    name,
    valueFrom: { fieldRef: { fieldPath } },
  });
  return {
    name: "proxy",
    image,
    command: ["netloom"],
    args: [
      "proxy",
      `--gateway=${gateway}`,
      "--pod-name=$(POD_NAME)",
      `--state-dir=${STATE_DIR}`,
      // On the cluster's address alone, which leaves every port of the Network's to listeners.
      `--metrics-bind-address=[$(POD_IP)]:${PORTS.metrics}`,
      `--health-probe-bind-address=[$(POD_IP)]:${PORTS.probes}`,
    ],
    env: [fromPod("POD_NAME", "metadata.name"), fromPod("POD_IP", "status.podIP")],
    ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    readinessProbe: { httpGet: { path: "/readyz", port: "probes" }, periodSeconds: 1, timeoutSeconds: 3 },
    livenessProbe: {
      httpGet: { path: "/healthz", port: "probes" },
      initialDelaySeconds: 15,
      timeoutSeconds: 5,
    },
    resources: { requests: { cpu: "100m", memory: "192Mi" } },
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    },
    volumeMounts: [{ name: "state", mountPath: STATE_DIR }],
  };
}
