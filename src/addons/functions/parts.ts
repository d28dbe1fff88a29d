// What is made for a Runtime.

import { POD_LINK } from "../../agent/names.ts";
import { ServedFunction } from "../../api/function.ts";
import { ConfigMap, type Deployment, type Role } from "../../api/gateway-parts.ts";
import type { Draft, Labels } from "../../api/object.ts";
import { Package } from "../../api/package.ts";
import { RUNTIME_PORT, type Runtime } from "../../api/runtime.ts";
import { RUNTIME_LABEL, type Service } from "../../api/workloads.ts";
import { canonicalQuantity } from "../../util/quantity.ts";
import type { MetricsSettings } from "../../workloads/metrics-client.ts";
import { annotationsFor, containerFor, deploymentSpec } from "../../workloads/own-pods.ts";
import { partName } from "./wire.ts";

export interface FunctionSettings extends MetricsSettings {
  functionsImage: string;
  gatewayNodeLabels: Labels;
}

const LISTEN_PORT = 8000;

export const labelsOf = (runtime: string): Labels => ({ [RUNTIME_LABEL]: runtime });

export function roleFor({ metadata }: Runtime): Draft<Role> {
  const name = partName(metadata.name);
  return {
    metadata: { name },
    rules: [
      {
        apiGroups: [Package.group],
        resources: [ServedFunction.plural, Package.plural],
        verbs: ["list", "watch"],
      },
      { apiGroups: [""], resources: [ConfigMap.plural], verbs: ["list", "watch"] },
      { apiGroups: [""], resources: [ConfigMap.plural], resourceNames: [name], verbs: ["get", "patch"] },
    ],
  };
}

export function serviceFor({ metadata: { name } }: Runtime): Draft<Service> {
  const ports = [{ name: "http", protocol: "TCP", port: RUNTIME_PORT, targetPort: LISTEN_PORT }];
  return { metadata: { name, labels: labelsOf(name) }, spec: { selector: labelsOf(name), ports } };
}

/** Nothing in it follows Functions or Packages, so no edit of those replaces a Pod. */
export function deploymentFor(
  { metadata: { name }, spec }: Runtime,
  settings: FunctionSettings,
  metricsClient: string | undefined,
): Draft<Deployment> {
  const { networkRef, replicas, resources = { requests: { cpu: "100m", memory: "256Mi" } } } = spec;
  const labels = labelsOf(name);
  const container = containerFor({
    name: "runtime",
    image: settings.functionsImage,
    args: [
      `--runtime=${name}`,
      "--pod-uid=$(POD_UID)",
      `--bind-address=:${LISTEN_PORT}`,
      ...(networkRef ? [`--link=${POD_LINK}`] : []),
    ],
    fields: { POD_UID: "metadata.uid" },
    resources: { requests: canonical(resources.requests), limits: canonical(resources.limits) },
    metricsClient,
  });
  return {
    metadata: { name: partName(name), labels },
    spec: deploymentSpec({
      serviceAccountName: partName(name),
      replicas,
      matchLabels: labels,
      metadata: {
        labels,
        annotations: networkRef && annotationsFor(networkRef.name),
      },
      nodeLabels: networkRef ? settings.gatewayNodeLabels : {},
      container,
      emptyDir: { sizeLimit: "2Gi" },
    }),
  };
}

function canonical(amounts: Partial<Labels> | undefined): Labels | undefined {
  return (
    amounts &&
    Object.fromEntries(
      Object.entries(amounts).flatMap(([name, text]) => (text ? [[name, canonicalQuantity(text)]] : [])),
    )
  );
}
