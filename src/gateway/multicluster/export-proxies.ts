// An export's balancer leads to proxies in the Service's Network. They admit only the Gateways of joined clusters.

import { Importer } from "../../api/importer.ts";
import type { LoadBalancer } from "../../api/load-balancer.ts";
import type { ServiceExport } from "../../api/multicluster.ts";
import type { NetworkInterface } from "../../api/network-interface.ts";
import { type KubeObject, keyNear, keyOf } from "../../api/object.ts";
import { type EndpointSlice, Service } from "../../api/workloads.ts";
import type { Context } from "../../controller/context.ts";
import type { Reader } from "../../kube/reader.ts";
import { unique } from "../../util/collections.ts";
import { keepEndpoints } from "../deploy/configuration.ts";
import { serviceFor } from "../deploy/front.ts";
import { endpointsOf, membersOfService, onPort } from "../deploy/members.ts";
import { keep, keepDeployment, PROXY_PARTS, type ProxyPart, removeParts } from "../deploy/parts.ts";
import type { ProxySet, ProxySettings } from "../deploy/pods.ts";
import { keepRouting, storedTls } from "../deploy/routing-secret.ts";
import { MAX_ENDPOINTS, withinLimit } from "../deploy/shards.ts";
import type { Routing } from "../model.ts";
import { exportNameOf } from "../names.ts";
import { poolOf } from "../wire.ts";
import { ensureAuthority, idOf, mutualTlsFor } from "./authority.ts";
import { trustedImporters } from "./importers.ts";
import { gatewayIdIn, type ImportingGateway, importsByExport, importsFrom } from "./importing-gateways.ts";
import { exportProxiesName } from "./publications.ts";
import { IMPORT_LABEL } from "./slices.ts";

const ROLE = "export-proxies";
const SHARD_ROLE = "export-endpoints";

type Ctx = Context<ProxyPart | Importer | ImportingGateway, ProxyPart>;

export interface Targets {
  network: string;
  ports: { port: number; backend: string; endpoints: readonly string[] }[];
  /** The Service has more endpoints than proxies can hold. */
  isTruncated: boolean;
}

/** Where each port of the export's balancer leads. Only Pods of the balancer's Network count. */
export function targetsOf(
  read: Reader<Service | EndpointSlice | NetworkInterface>,
  exported: ServiceExport,
  { networkRef, ports }: LoadBalancer["spec"],
  isClosed = false,
): Targets {
  const service = read.get(Service, keyOf(exported));
  const members = service && !isClosed ? membersOfService(read, service) : [];
  const all = ports.map(({ port }) => {
    const named = service?.spec.ports?.find((one) => one.protocol === "TCP" && one.port === port);
    const serving = named ? onPort(members, named.name) : [];
    const endpoints = endpointsOf(serving, ({ network }) => network === keyNear(exported, networkRef.name));
    return { port, backend: `${Service.name}/${keyOf(exported)}:${port}`, endpoints };
  });
  const isTruncated = all.flatMap(({ endpoints }) => endpoints).length > MAX_ENDPOINTS;
  return { network: networkRef.name, ports: withinLimit(all, MAX_ENDPOINTS), isTruncated };
}

/** Without targets, it removes them. */
export async function keepExportProxies(
  ctx: Ctx,
  owner: ServiceExport,
  targets: Targets | undefined,
  settings: ProxySettings,
): Promise<void> {
  const name = exportProxiesName(owner.metadata.name);
  const proxies: ProxySet = { owner, role: ROLE, name, labels: { [IMPORT_LABEL]: owner.metadata.name } };
  if (!targets) return removeParts<ProxyPart>(ctx, proxies, PROXY_PARTS, SHARD_ROLE);
  const pools = new Map(targets.ports.map(({ backend, endpoints }) => [poolOf(backend), endpoints]));
  await keepEndpoints(ctx, owner, { name, role: SHARD_ROLE }, pools);
  await keepRouting(ctx, proxies, await routingFor(ctx, proxies, targets));
  await keepDeployment(ctx, proxies, targets.network, settings);
  await keep(ctx, proxies, Service, [
    serviceFor(
      proxies,
      targets.ports.map(({ port }) => ({ protocol: "TCP", port })),
    ),
  ]);
}

/** The Gateways that import it now, here and in the clusters that have joined this one. */
function admittedTo(read: Reader<Importer | ImportingGateway>, { metadata }: KubeObject): string[] {
  const { namespace = "", name: service, uid } = metadata;
  const id = idOf(uid);
  const remote = trustedImporters(read).flatMap(
    (importer) => read.get(Importer, keyOf(importer), (one) => importsByExport(one).get(id) ?? []) ?? [],
  );
  return unique([...importsFrom(read, [{ namespace, service, uid }]), ...remote].map(gatewayIdIn)).sort();
}

async function routingFor(ctx: Ctx, proxies: ProxySet, { ports }: Targets): Promise<Routing> {
  const { owner } = proxies;
  const trusted = trustedImporters(ctx).map(({ spec }) => spec.authority);
  const needs = {
    services: [{ key: keyOf(owner), uids: [owner.metadata.uid] }],
    usage: "serverAuth",
    trusted,
  } as const;
  return {
    generation: 0,
    listeners: [],
    routes: [],
    auth: [],
    rateLimits: [],
    exportedPorts: ports.map(({ port, backend }) => ({
      name: exportNameOf(keyOf(owner)),
      id: idOf(owner.metadata.uid),
      port,
      backend,
    })),
    gateways: admittedTo(ctx, owner),
    mutualTls: await mutualTlsFor(ctx, await ensureAuthority(ctx), needs, storedTls(ctx, proxies)),
  };
}
