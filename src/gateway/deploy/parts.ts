// Keeps the objects that a set of proxies is made of.

import { ConfigMap, Deployment, Role, RoleBinding, Secret, ServiceAccount } from "../../api/gateway-parts.ts";
import { type Draft, type Kind, type KubeObject, keyNear } from "../../api/object.ts";
import { Service } from "../../api/workloads.ts";
import { type ChildSet, NameTaken } from "../../controller/children.ts";
import type { Context } from "../../controller/context.ts";
import { allow } from "../../controller/permissions.ts";
import { isRace, wasRefused } from "../../kube/errors.ts";
import type { ItemOf } from "../../kube/reader.ts";
import { ensureMetricsClient } from "../../workloads/metrics-client.ts";
import { bindingFor } from "../../workloads/own-pods.ts";
import { partName } from "../names.ts";
import { deploymentFor, type ProxySet, type ProxySettings, partMetadata, roleFor } from "./pods.ts";

export const PROXY_PARTS = [
  Service,
  Deployment,
  ServiceAccount,
  Role,
  RoleBinding,
  Secret,
  ConfigMap,
] as const;
export type ProxyPart = ItemOf<typeof PROXY_PARTS>;

/** A controller cannot grant the proxies what it does not have. */
export const PROXY_PERMISSIONS = allow(ConfigMap, ["patch"]);

/** A quota, an admission policy or a taken name stands in the way, which belongs in the owner's status. */
export function isPartRefused(error: unknown): error is Error {
  return error instanceof NameTaken || (wasRefused(error) && !isRace(error));
}

export function keep<T extends KubeObject>(
  ctx: Context<NoInfer<T>, NoInfer<T>>,
  { owner, role }: ProxySet,
  kind: Kind<T>,
  wanted: Draft<NoInfer<T>>[],
  mode: ChildSet<T>["mode"] = "overlaid",
): Promise<void> {
  return ctx.own(kind, { owner, role, mode, wanted });
}

export async function removeParts<T extends KubeObject>(
  ctx: Context<NoInfer<T> | ConfigMap, NoInfer<T> | ConfigMap>,
  proxies: ProxySet,
  kinds: readonly Kind<T>[],
  shardRole: string,
): Promise<void> {
  for (const kind of kinds) await keep<T>(ctx, proxies, kind, []);
  await keep(ctx, { ...proxies, role: shardRole }, ConfigMap, []);
}

export async function keepDeployment(
  ctx: Context<ProxyPart, ProxyPart>,
  proxies: ProxySet,
  network: string,
  settings: ProxySettings,
): Promise<void> {
  const [{ owner }, name] = [proxies, partName(proxies.name)];
  await keep(ctx, proxies, ServiceAccount, [{ metadata: partMetadata(proxies) }]);
  await keep(ctx, proxies, Role, [roleFor(proxies.name)]);
  await keep(ctx, proxies, RoleBinding, [bindingFor({ namespace: owner.metadata.namespace, name })]);
  const metricsClient = await ensureMetricsClient(ctx, settings);
  // People and autoscalers set the number from then on.
  const gatewayReplicas =
    ctx.get(Deployment, keyNear(owner, name))?.spec.replicas ?? settings.gatewayReplicas;
  await keep(ctx, proxies, Deployment, [
    deploymentFor(proxies, network, { ...settings, gatewayReplicas }, metricsClient),
  ]);
}
