import { Importer } from "../../api/importer.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { AuthoritySecret, ServiceExport } from "../../api/multicluster.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { isTerminating, keyNear, keyOf } from "../../api/object.ts";
import { conditionOf } from "../../api/schema/status.ts";
import { EndpointSlice } from "../../api/workloads.ts";
import { type ConditionResult, met, waiting } from "../../controller/condition-result.ts";
import { momentOf } from "../../controller/conditions.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { mergedConditions, writeStatus } from "../../controller/shared-status.ts";
import { outcomeOver, provisions } from "../../network/cloud/provision.ts";
import { messageOf } from "../../util/errors.ts";
import { sameData } from "../../util/json.ts";
import { listSome } from "../../util/text.ts";
import { MetricsClientSecret } from "../../workloads/metrics-client.ts";
import { isPartRefused, PROXY_PARTS, PROXY_PERMISSIONS } from "../deploy/parts.ts";
import type { ProxySettings } from "../deploy/pods.ts";
import { MAX_ENDPOINTS } from "../deploy/shards.ts";
import type { CloudMulticluster } from "./cloud.ts";
import { exportPlans } from "./export-plan.ts";
import { keepExportProxies, targetsOf } from "./export-proxies.ts";
import { importingGateways } from "./importing-gateways.ts";
import { ignoring, type Offer, offersOf } from "./offers.ts";
import { EXPORT_ROLE, EXPORTER_READS, SERVING_LABEL } from "./publications.ts";

const TRUNCATED = `only ${MAX_ENDPOINTS} of its endpoints get traffic`;

/** Keeps an export's balancer and proxies, and says how the export stands. */
export const exportController = (settings: ProxySettings, cloud: CloudMulticluster): Controller =>
  controller(ServiceExport, {
    name: "service-export",
    enabledWhen: ServiceExport,
    reads: [
      exportPlans,
      provisions,
      Importer,
      importingGateways,
      EndpointSlice,
      NetworkInterface,
      ...EXPORTER_READS,
      cloud.exportPlans,
      cloud.offersForExports,
    ],
    writes: [LoadBalancer, AuthoritySecret, MetricsClientSecret, ...PROXY_PARTS],
    permissions: [...allow(ServiceExport, ["update"], "status"), ...PROXY_PERMISSIONS],
    debounceMs: 50,
    async reconcile(exported, ctx) {
      const onLinux = ctx.get(exportPlans, keyOf(exported));
      const inCloud = ctx.get(cloud.exportPlans, keyOf(exported));
      const { invalid, problem, ignored = [] } = inCloud ?? onLinux ?? {};
      const isInCloud = inCloud?.className !== undefined;
      const balancer = isInCloud ? undefined : onLinux?.balancer;
      const targets =
        balancer && !isTerminating(exported)
          ? targetsOf(ctx, exported, balancer.spec, onLinux?.isClosed)
          : undefined;
      const isServing = targets?.ports.some(({ endpoints }) => endpoints.length > 0) ?? false;
      const labels = { [SERVING_LABEL]: String(isServing) };
      await ctx.own(LoadBalancer, {
        owner: exported,
        role: EXPORT_ROLE,
        mode: "in-step",
        wanted: balancer && targets ? [{ ...balancer, metadata: { ...balancer.metadata, labels } }] : [],
      });
      const failure = await keepExportProxies(ctx, exported, targets, settings).then(
        () => undefined,
        whyRefused,
      );

      const previous = exported.status?.conditions;
      const published = (): ConditionResult =>
        isInCloud
          ? outcomeOver(
              ctx,
              exported,
              previous?.find(({ type }) => type === "Ready"),
            ).result
          : throughBalancer(
              ctx.get(LoadBalancer, keyNear(exported, balancer?.metadata.name ?? "")),
              isServing,
            );
      const { offers, isComplete } = offersOf(ctx, keyOf(exported), cloud.offersForExports);
      const unused = Object.entries(exported.spec ?? {}).flatMap(([field, value]) =>
        Object.keys(value).length > 0 ? `spec.${field} has no effect` : [],
      );
      const results = {
        Valid: invalid ?? met("Valid"),
        Ready: invalid ? waiting("Failed", invalid.message) : (problem ?? failure?.result ?? published()),
        ...(isComplete && { Conflict: conflictAmong(offers) }),
        PartiallyInvalid: ignoring([...unused, ...ignored, ...(targets?.isTruncated ? [TRUNCATED] : [])]),
      };
      await writeStatus(ctx, ServiceExport, exported, {
        conditions: mergedConditions(previous, results, momentOf(exported, ctx.now)),
      });
      if (failure) throw failure.error;
    },
  });

function whyRefused(error: unknown): { error: unknown; result: ConditionResult } {
  if (!isPartRefused(error)) throw error;
  return { error, result: waiting("Pending", `its proxies cannot be made: ${messageOf(error)}`) };
}

function throughBalancer(balancer: LoadBalancer | undefined, isServing: boolean): ConditionResult {
  const ready = balancer && conditionOf(balancer, "Ready");
  if (!balancer || ready?.observedGeneration !== balancer.metadata.generation)
    return waiting("Pending", "its balancer is being made");
  const title = `LoadBalancer ${balancer.metadata.name}`;
  if (ready?.status !== "True") return waiting("Pending", `${title}: ${ready?.message}`);
  const where = `at ${(balancer.status.ips ?? []).map(({ ip }) => ip).join(" and ")}, through ${title}`;
  if (!balancer.status.backends?.ready)
    return waiting("Pending", `no proxy is ready; see Deployment ${balancer.spec.serviceRef?.name}`);
  return met("Exported", isServing ? where : `${where}; its Service has no ready Pod`);
}

/** This one holds when something is wrong. */
function conflictAmong(offers: readonly Offer[]): ConditionResult {
  const own = offers.find(({ isLocal }) => isLocal);
  const others = offers
    .filter(({ ports }) => own && !sameData(ports, own.ports))
    .flatMap(({ cluster }) => cluster ?? []);
  if (others.length === 0) return waiting("NoConflicts", "");
  return met(
    "PortConflict",
    `cluster ${listSome(others)} exports other ports; each port goes to the clusters that have it`,
  );
}
