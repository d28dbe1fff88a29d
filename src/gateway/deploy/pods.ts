// The proxies of a Gateway, and what lets them read their configuration.

import { ANNOTATION_PREFIX } from "../../api/annotations.ts";
import { ConfigMap, type Deployment, type Role, Secret } from "../../api/gateway-parts.ts";
import type { Draft, DraftMeta, KubeObject, Labels } from "../../api/object.ts";
import { PROXY_LABEL } from "../../api/workloads.ts";
import type { MetricsSettings } from "../../workloads/metrics-client.ts";
import { annotationsFor, containerFor, deploymentSpec } from "../../workloads/own-pods.ts";
import { partName, reportName } from "../names.ts";

export interface ProxySettings extends MetricsSettings {
  gatewayImage: string;
  gatewayReplicas: number;
  /** Of the nodes that have an agent. */
  gatewayNodeLabels: Labels;
}

/** The proxies of one Gateway, or of one ServiceExport. */
export interface ProxySet {
  owner: KubeObject;
  /** Of all its parts, among the owner's children. */
  role: string;
  /** The names of its parts come from this. */
  name: string;
  /** Of its Deployment, Service, service account and Pods. */
  labels: Labels;
  podMetadata?: { labels?: Labels; annotations?: Labels };
}

/** For the parts besides the Pods. Netloom's own annotations are for Pods, or would change what a Service is. */
export function partMetadata({ name, labels, podMetadata }: ProxySet): DraftMeta {
  const foreign = Object.entries(podMetadata?.annotations ?? {}).filter(
    ([key]) => !key.includes(ANNOTATION_PREFIX),
  );
  return {
    name: partName(name),
    labels: { ...podMetadata?.labels, ...labels },
    annotations: foreign.length > 0 ? Object.fromEntries(foreign) : undefined,
  };
}

export function roleFor(name: string): Draft<Role> {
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

/** Nothing in it follows listeners or routes, so no edit of those replaces a Pod. */
export function deploymentFor(
  proxies: ProxySet,
  network: string,
  { gatewayImage: image, gatewayReplicas: replicas, gatewayNodeLabels }: ProxySettings,
  metricsClient: string | undefined,
): Draft<Deployment> {
  const { name, labels, podMetadata } = proxies;
  const matchLabels = { [PROXY_LABEL]: name };
  const container = containerFor({
    name: "proxy",
    image,
    args: [`--gateway=${name}`, "--pod-name=$(POD_NAME)"],
    fields: { POD_NAME: "metadata.name" },
    resources: { requests: { cpu: "100m", memory: "192Mi" } },
    metricsClient,
  });
  return {
    metadata: partMetadata(proxies),
    spec: deploymentSpec({
      serviceAccountName: partName(name),
      replicas,
      matchLabels,
      metadata: {
        labels: { ...podMetadata?.labels, ...matchLabels, ...labels },
        annotations: { ...podMetadata?.annotations, ...annotationsFor(network) },
      },
      nodeLabels: gatewayNodeLabels,
      container,
      emptyDir: { medium: "Memory" },
      sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "0" }],
    }),
  };
}
