// Kubernetes' own kinds that proxies and Runtimes are made of. The cache keeps only Netloom's objects of each.

import { GatewayClass } from "./gateway-api.ts";
import { type Kind, type KubeObject, type Labels, named } from "./object.ts";
import { isPart } from "./part-names.ts";
import { minimalMeta } from "./workloads.ts";

export const RBAC_GROUP = "rbac.authorization.k8s.io";

/** The entries of people's Secrets and ConfigMaps that Netloom reads. No other is kept in memory. */
export const ENTRIES = {
  chain: "tls.crt",
  key: "tls.key",
  apiKey: "api_key",
  jwks: "jwks.json",
  authorities: "ca.crt",
} as const;

function part<T extends KubeObject>(name: T["kind"], plural: string, group = ""): Kind<T> {
  const transform = (object: T): T | undefined => (isPart(object) ? object : undefined);
  return { name, plural, group, version: "v1", namespaced: true, pageSize: 50, transform };
}

/** Of an object that is no part of Netloom's, these entries alone. */
function withEntries<T extends Secret | ConfigMap>(object: T, entries: readonly string[]): T | undefined {
  if (isPart(object)) return object;
  const { metadata, data = {} } = object;
  const kept = entries.filter((key) => key in data);
  if (kept.length === 0) return undefined;
  return {
    ...object,
    metadata: { ...minimalMeta(metadata), labels: metadata.labels },
    data: Object.fromEntries(kept.map((key) => [key, data[key]])),
    binaryData: undefined,
  };
}

export interface Secret extends KubeObject {
  kind: "Secret";
  data?: Partial<Labels>;
}
export const Secret: Kind<Secret> = {
  ...part<Secret>("Secret", "secrets"),
  transform: (secret) => withEntries(secret, Object.values(ENTRIES)),
};

/** An entry as text, without the byte order mark that some editors add. */
export function textOf(secret: Secret | undefined, entry: string): string | undefined {
  const encoded = secret?.data?.[entry];
  return encoded === undefined ? undefined : new TextDecoder().decode(Buffer.from(encoded, "base64"));
}

export interface ConfigMap extends KubeObject {
  kind: "ConfigMap";
  data?: Labels;
}
export const ConfigMap: Kind<ConfigMap> = {
  ...part<ConfigMap>("ConfigMap", "configmaps"),
  transform: (configMap) => withEntries(configMap, [ENTRIES.authorities]),
};

export interface Deployment extends KubeObject {
  kind: "Deployment";
  spec: {
    replicas?: number;
    selector: object;
    template: object;
    strategy?: object;
    revisionHistoryLimit?: number;
  };
  status?: {
    observedGeneration?: number;
    updatedReplicas?: number;
    unavailableReplicas?: number;
    conditions?: { type: string; status: string; message?: string }[];
  };
}
export const Deployment = part<Deployment>("Deployment", "deployments", "apps");

export interface ServiceAccount extends KubeObject {
  kind: "ServiceAccount";
}
export const ServiceAccount = part<ServiceAccount>("ServiceAccount", "serviceaccounts");

export interface Role extends KubeObject {
  kind: "Role";
  rules: { apiGroups: string[]; resources: string[]; resourceNames?: string[]; verbs: string[] }[];
}
export const Role = part<Role>("Role", "roles", RBAC_GROUP);

export interface RoleBinding extends KubeObject {
  kind: "RoleBinding";
  roleRef: { apiGroup: string; kind: string; name: string };
  subjects: { kind: string; namespace?: string; name: string }[];
}
export const RoleBinding = part<RoleBinding>("RoleBinding", "rolebindings", RBAC_GROUP);

export const CLASS_DEFINITION = `${GatewayClass.plural}.${GatewayClass.group}`;

/** The CRD of GatewayClass, whose annotations say which release of Gateway API is installed. */
export interface ClassDefinition extends KubeObject {
  kind: "CustomResourceDefinition";
}
export const ClassDefinition: Kind<ClassDefinition> = {
  ...part<ClassDefinition>("CustomResourceDefinition", "customresourcedefinitions", "apiextensions.k8s.io"),
  namespaced: false,
  scope: named({ name: CLASS_DEFINITION }),
  transform: ({ apiVersion, kind, metadata }) => ({ apiVersion, kind, metadata }),
};
