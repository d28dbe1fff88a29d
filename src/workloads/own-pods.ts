// What the Pods that Netloom runs in tenants' namespaces have in common. They meet the restricted profile.

import { API_ACCESS, CLUSTER_PORTS, NETWORK } from "../api/annotations.ts";
import { type Deployment, RBAC_GROUP, Role, type RoleBinding, ServiceAccount } from "../api/gateway-parts.ts";
import type { Draft, DraftMeta, Labels, WithMeta } from "../api/object.ts";
import { PROXY_LABEL, RUNTIME_LABEL } from "../api/workloads.ts";

export const NON_ROOT_USER = 65_532;
const STATE_DIR = "/run/netloom";
const PORTS = { metrics: 8080, probes: 8081 };

export function isOwnPod({ metadata: { labels = {} } }: WithMeta<"labels">): boolean {
  return PROXY_LABEL in labels || RUNTIME_LABEL in labels;
}

/** Of the cluster, they need only the API server, and Prometheus' scrapes. */
export function annotationsFor(network: string): Labels {
  return { [NETWORK]: network, [API_ACCESS]: "true", [CLUSTER_PORTS]: String(PORTS.metrics) };
}

/** Of the Role and the service account that have this name. */
export function bindingFor({ namespace, name, labels }: DraftMeta): Draft<RoleBinding> {
  return {
    metadata: { name, labels },
    roleRef: { apiGroup: RBAC_GROUP, kind: Role.name, name },
    subjects: [{ kind: ServiceAccount.name, namespace, name }],
  };
}

interface Workload {
  serviceAccountName: string;
  replicas: number;
  matchLabels: Labels;
  metadata: Omit<DraftMeta, "name">;
  nodeLabels: Labels;
  container: object;
  emptyDir: object;
  sysctls?: { name: string; value: string }[];
}

export function deploymentSpec(workload: Workload): Deployment["spec"] {
  const { serviceAccountName, replicas, matchLabels, metadata, nodeLabels, container, emptyDir, sysctls } =
    workload;
  const selector = { matchLabels };
  const spread = { maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway", labelSelector: selector };
  const spec = {
    serviceAccountName,
    enableServiceLinks: false,
    nodeSelector: { "kubernetes.io/os": "linux", ...nodeLabels },
    topologySpreadConstraints: [{ ...spread, topologyKey: "kubernetes.io/hostname" }],
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NON_ROOT_USER,
      runAsGroup: NON_ROOT_USER,
      seccompProfile: { type: "RuntimeDefault" },
      sysctls,
    },
    containers: [container],
    volumes: [{ name: "state", emptyDir }],
  };
  return {
    replicas,
    selector,
    strategy: { rollingUpdate: { maxUnavailable: 0 } },
    revisionHistoryLimit: 1,
    template: { metadata, spec },
  };
}

interface Command {
  /** The command of `netloom`, which names the container too. */
  name: string;
  image: string;
  args: string[];
  /** Variables, each with the Pod's field that it comes from. */
  fields: Labels;
  resources: object;
  /** The certificate of the one client that may read its metrics. Without it, any may. */
  metricsClient: string | undefined;
}

export function containerFor({ name, image, args, fields, resources, metricsClient }: Command): object {
  return {
    name,
    image,
    command: ["netloom"],
    args: [
      name,
      ...args,
      `--state-dir=${STATE_DIR}`,
      // On the cluster's address alone, which leaves every port of the Network's free.
      `--metrics-bind-address=[$(POD_IP)]:${PORTS.metrics}`,
      ...(metricsClient === undefined ? [] : [`--metrics-client-certificate=${metricsClient}`]),
      `--health-probe-bind-address=[$(POD_IP)]:${PORTS.probes}`,
    ],
    env: Object.entries({ ...fields, POD_IP: "status.podIP" }).map(([variable, fieldPath]) => ({
      name: variable,
      valueFrom: { fieldRef: { fieldPath } },
    })),
    ports: Object.entries(PORTS).map(([port, containerPort]) => ({ name: port, containerPort })),
    readinessProbe: { httpGet: { path: "/readyz", port: "probes" }, periodSeconds: 1, timeoutSeconds: 3 },
    livenessProbe: {
      httpGet: { path: "/healthz", port: "probes" },
      initialDelaySeconds: 15,
      timeoutSeconds: 5,
    },
    resources,
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    },
    volumeMounts: [{ name: "state", mountPath: STATE_DIR }],
  };
}
