import { textOf } from "../../api/gateway-parts.ts";
import { AuthoritySecret, ClusterSecret, KUBECONFIG_ENTRY } from "../../api/multicluster.ts";
import { type Draft, isTerminating, keyNear } from "../../api/object.ts";
import { RemoteExport } from "../../api/remote-export.ts";
import { entryName } from "../../api/schema/names.ts";
import { conditionOf } from "../../api/schema/status.ts";
import { childrenOf, derivedName } from "../../controller/children.ts";
import { type ConditionResult, met, stalled, waiting } from "../../controller/condition-result.ts";
import type { Context } from "../../controller/context.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import type { Runtime } from "../../controller/runtime.ts";
import { ApiError } from "../../kube/errors.ts";
import { selfContainedAccess } from "../../kube/kubeconfig.ts";
import { view } from "../../kube/view.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { sameData } from "../../util/json.ts";
import { ensureAuthority } from "./authority.ts";
import { type ImportingGateway, importingGateways, importsFrom } from "./importing-gateways.ts";
import { type Identity, Link } from "./link.ts";

export interface ClusterSettings {
  /** What imports call this cluster. */
  clusterName: string;
  /** How long a cluster that does not answer keeps its endpoints. */
  clusterGracePeriodMs: number;
}

/** How each joined cluster stands, by its name, in words that tenants may read. */
export const joinedClusters = view<ConditionResult>("joined clusters");

const ROLE = "cluster";
const REGISTER_RETRY_MS = 5000;
const MAX_KUBECONFIG_BYTES = 64 * 1024;

/** What is wrong, for tenants and for administrators. */
interface Fault {
  result: ConditionResult;
  /** Absent if it should pass in a moment. */
  detail?: string;
}

interface Memory {
  /** What the link was made from. */
  inputs?: unknown;
  link?: Link;
  refusal?: Fault;
  reported?: string;
}

/** Keeps what each joined cluster exports as RemoteExports. */
export function clusterController({ clusterName, clusterGracePeriodMs }: ClusterSettings): Controller {
  return controller(ClusterSecret, {
    name: "joined-cluster",
    reads: [importingGateways],
    writes: [RemoteExport, AuthoritySecret],
    debounceMs: 50,
    setup: exportMetrics,
    memory: (): Memory => ({}),
    async reconcile(secret, ctx, memory) {
      const cluster = secret.metadata.name;
      const keep = (specs: readonly RemoteExport["spec"][]): Promise<void> =>
        ctx.own(RemoteExport, { owner: secret, role: ROLE, mode: "in-step", wanted: specs.map(draftOf) });
      if (!entryName.safeParse(cluster).success || cluster === clusterName) {
        const why =
          "this Secret names its cluster, so its name must be a DNS label, and not the operator's --cluster-name";
        ctx.warn(stalled("InvalidName", why));
        await keep([]);
        return ctx.publish(joinedClusters, [
          [cluster, stalled("InvalidName", `cluster ${cluster} is not joined; ask an administrator`)],
        ]);
      }
      if (isTerminating(secret)) return keep([]);

      connect(ctx, secret, { clusterName, authority: (await ensureAuthority(ctx)).cert }, memory);
      const { link } = memory;
      const fault =
        memory.refusal ??
        faultOf(cluster, link?.outage?.error) ??
        (link && (await register(ctx, cluster, link)));
      if (fault?.detail && fault.result.reason !== memory.reported) {
        ctx.warn({ ...fault.result, message: fault.detail });
        ctx.log.warn({ error: fault.detail }, "cannot read a joined cluster");
      }
      memory.reported = fault?.detail && fault.result.reason;

      const publications = fault ? undefined : link?.publications;
      if (publications) {
        const authority = link?.importer?.status.authority;
        await keep(publications.map((one) => ({ ...one, cluster, authority })));
        return ctx.publish(joinedClusters, [[cluster, met("Connected")]]);
      }

      const known = childrenOf(ctx, RemoteExport, secret, ROLE).map(({ spec }) => spec);
      // The time is stored, so that a restart does not begin the period anew.
      const silentSince =
        known.find((one) => one.silentSince)?.silentSince ?? (fault && new Date(ctx.now).toISOString());
      if (silentSince === undefined) return;
      const until = Date.parse(silentSince) + clusterGracePeriodMs;
      const kept = ctx.now < until ? known.map((one) => ({ ...one, silentSince })) : [];
      await keep(kept);
      if (kept.length > 0) ctx.wakeAt(until);
      const effect =
        kept.length > 0
          ? `its last endpoints are kept until ${new Date(until).toISOString()}`
          : "it has no endpoints here";
      if (fault)
        ctx.publish(joinedClusters, [
          [cluster, { ...fault.result, message: `${fault.result.message}; ${effect}` }],
        ]);
    },
  });
}

/** A Secret that loses its label is gone for the operator, but not for Kubernetes' collector. */
export const remoteExportCollector = controller(RemoteExport, {
  name: "remote-export-gc",
  reads: [ClusterSecret],
  writes: [RemoteExport],
  async reconcile(remote, ctx) {
    const key = keyNear(remote, remote.spec.cluster);
    if (ctx.has(ClusterSecret, key)) return;
    await ctx.confirm((read) => read.get(ClusterSecret, key));
    await ctx.delete(RemoteExport, remote);
  },
});

function draftOf(spec: RemoteExport["spec"]): Draft<RemoteExport> {
  return { metadata: { name: derivedName([spec.cluster, spec.namespace, spec.service]) }, spec };
}

function connect(
  ctx: Context<never, never>,
  secret: ClusterSecret,
  identity: Identity,
  memory: Memory,
): void {
  const text = textOf(secret, KUBECONFIG_ENTRY) ?? "";
  const inputs = [text, identity];
  if (sameData(inputs, memory.inputs)) return;
  memory.link?.close();
  Object.assign(memory, { inputs, link: undefined, refusal: undefined, reported: undefined });
  try {
    if (text === "") throw new UserError(`it has no entry ${KUBECONFIG_ENTRY}`);
    if (text.length > MAX_KUBECONFIG_BYTES)
      throw new UserError(`the kubeconfig has more than ${MAX_KUBECONFIG_BYTES / 1024} KiB`);
    memory.link = new Link(selfContainedAccess(text), identity, ctx.log, ctx.lifetime());
  } catch (error) {
    const result = stalled(
      "InvalidKubeconfig",
      `the kubeconfig of cluster ${secret.metadata.name} is refused, as the Events of its Secret explain`,
    );
    memory.refusal = { result, detail: messageOf(error) };
  }
}

/** Says why the other cluster does not trust this one. A renewal that fails has a day to succeed, and is no fault yet. */
async function register(
  ctx: Context<ImportingGateway, never>,
  cluster: string,
  link: Link,
): Promise<Fault | undefined> {
  const { publications } = link;
  if (!publications) return undefined;
  const imports = importsFrom(ctx, publications);
  try {
    ctx.wakeAt(await link.register(ctx.now, imports));
  } catch (error) {
    ctx.wakeAt(ctx.now + REGISTER_RETRY_MS);
    if (!link.importer) return faultOf(cluster, error);
  }
  const { importer } = link;
  if (importer?.status.authority) return undefined;
  const detail = importer && conditionOf(importer, "Ready")?.message;
  return {
    result: waiting("NotTrusted", `cluster ${cluster} has not accepted this one as an Importer`),
    detail,
  };
}

function faultOf(cluster: string, error: unknown): Fault | undefined {
  if (error === undefined) return undefined;
  const code = error instanceof ApiError ? error.code : 0;
  const detail = messageOf(error);
  if (code === 401 || code === 403)
    return {
      result: stalled(
        "ClusterRefuses",
        `cluster ${cluster} refuses its kubeconfig, or runs an earlier release of Netloom`,
      ),
      detail,
    };
  if (code === 404)
    return {
      result: stalled(
        "ClusterLacksCRDs",
        `cluster ${cluster} lacks the CRDs of ServiceExport, or of this release of Netloom`,
      ),
      detail,
    };
  return { result: waiting("ClusterUnreachable", `cluster ${cluster} does not answer`), detail };
}

function exportMetrics({ metrics, cache }: Runtime): void {
  const up = metrics.gauge("netloom_joined_cluster_up", "1 while a joined cluster answers.", ["joined"]);
  metrics.onScrape(() => {
    up.reset();
    for (const [joined, { state }] of cache.collection(joinedClusters).items)
      up.set({ joined }, Number(state === "met"));
  });
}
