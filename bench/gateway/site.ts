import { writeFileSync } from "node:fs";
import { Gateway, GatewayClass, HTTPRoute } from "../../src/api/gateway-api.ts";
import type { HTTPRouteRule } from "../../src/api/http-route.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { EndpointSlice, PROXY_LABEL, SERVICE_NAME_LABEL, Service } from "../../src/api/workloads.ts";
import { CONTROLLER_NAME } from "../../src/gateway/names.ts";
import { isProgrammed } from "../../src/gateway/policy/attachment.ts";
import { DEFAULT_SETTINGS } from "../../src/operator/settings.ts";
import { inParallel, pollUntil } from "../../src/util/async.ts";
import { networkRef, type PacketRig } from "../packet-rig.ts";
import { names } from "../rig.ts";

export const ROUTES = 1000;
const HOSTS = 100;
const SERVICES = 50;
export const BACKEND_PORT = 8080;

export interface Place {
  netns: string;
  ip: string;
}

export interface Site {
  address: string;
  proxies: Place[];
  client: Place;
  backend: Place;
}

export const hostOf = (route: number): string => `host-${route % HOSTS}.example`;
export const pathOf = (route: number): string => `/path-${route}`;

/** Every tenth route also asks for a header, which HAProxy's maps cannot decide. */
export function ruleFor(route: number, ...otherPaths: string[]): HTTPRouteRule {
  const headers = route % 10 === 0 ? [{ name: "x-bench", value: "yes" }] : undefined;
  return {
    matches: [pathOf(route), ...otherPaths].map((value) => ({
      path: { type: "PathPrefix", value },
      headers,
    })),
    backendRefs: [{ name: `object-${route % SERVICES}`, port: 80 }],
  };
}

/** A Gateway with its routes, all of which end at one server that answers at once. */
export async function buildSite(rig: PacketRig): Promise<Site> {
  await rig.addPool();
  await rig.newNetwork();
  const [client, backend] = [await rig.workload("client", 1), await rig.workload("backend", 2)];
  await startHAProxy(rig, backend, BACKEND_PORT, ["http-request return status 200"]);

  await inParallel(names(SERVICES), async (name) => {
    const spec = { clusterIP: "None", ports: [{ protocol: "TCP", port: 80 }] };
    await rig.client.create(Service, { metadata: rig.ref(name), spec });
    const slice = {
      metadata: { ...rig.ref(name), labels: { [SERVICE_NAME_LABEL]: name } },
      addressType: "IPv4",
      ports: [{ port: BACKEND_PORT }],
      endpoints: [{ addresses: [backend.ip] }],
    };
    await rig.client.create(EndpointSlice, slice);
  });
  await inParallel(names(ROUTES).entries(), ([at, name]) =>
    rig.client.create(HTTPRoute, {
      metadata: rig.ref(name),
      spec: { parentRefs: [{ name: "main" }], hostnames: [hostOf(at)], rules: [ruleFor(at)] },
    }),
  );
  return { client, backend, ...(await startGateway(rig)) };
}

export async function startGateway(rig: PacketRig): Promise<Pick<Site, "address" | "proxies">> {
  const { client, namespace } = rig;
  await client.create(GatewayClass, {
    metadata: { name: "netloom" },
    spec: { controllerName: CONTROLLER_NAME },
  });
  await client.create(Gateway, {
    metadata: rig.ref("main"),
    spec: {
      gatewayClassName: "netloom",
      infrastructure: { parametersRef: { group: Network.group, kind: Network.name, ...networkRef } },
      listeners: [{ name: "http", protocol: "HTTP", port: 80 }],
    },
  });
  const look = async (): Promise<Pick<Site, "address" | "proxies"> | undefined> => {
    const gateway = await client.get(Gateway, rig.ref("main"));
    const address = gateway && isProgrammed(gateway) ? gateway.status?.addresses?.[0]?.value : undefined;
    const proxies = (await client.list(NetworkInterface, { namespace })).items
      .filter(({ metadata }) => metadata.labels?.[PROXY_LABEL])
      .map(({ status }) => ({ netns: status.attachment?.netns ?? "", ip: status.ips?.[0] ?? "" }));
    const isWhole = proxies.filter(({ netns }) => netns).length === DEFAULT_SETTINGS.gatewayReplicas;
    return address && isWhole ? { address, proxies } : undefined;
  };
  const found = await pollUntil("the Gateway", look, { timeoutMs: 300_000, intervalMs: 1000 });
  await rig.quiet();
  return found;
}

/** With nothing but these lines. */
export async function startHAProxy(
  rig: PacketRig,
  place: Place,
  port: number,
  lines: string[],
): Promise<void> {
  const file = rig.cluster.path(`haproxy-${port}.cfg`);
  const timeouts = ["connect", "client", "server"].map((one) => `timeout ${one} 60s`);
  const listen = ["listen only", "mode http", `bind ${place.ip}:${port}`, ...timeouts, ...lines];
  writeFileSync(file, `${["global", "maxconn 1000", ...listen].join("\n")}\n`);
  const daemon = rig.launch(place.netns, ["haproxy", "-W", "-db", "-f", file]);
  await daemon.until(() => daemon.log.includes("Loading success"));
}
