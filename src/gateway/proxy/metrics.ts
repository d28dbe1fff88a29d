import type { Metrics } from "../../controller/metrics.ts";
import { ROUTE_TABLE, STATUS_CLASSES } from "../haproxy/telemetry.ts";
import type { HAProxy } from "./haproxy.ts";
import type { UdpRelay } from "./udp.ts";

type Row = Map<string, string | undefined>;

/** HAProxy's counts begin again with each reload, which Prometheus takes for a restart. */
export function exportTraffic(metrics: Metrics, haproxy: HAProxy, isCurrent: () => boolean): void {
  const reloads = metrics.counter(
    "netloom_proxy_reloads_total",
    "Configurations that HAProxy has loaded.",
    [],
  );
  const current = metrics.gauge(
    "netloom_proxy_config_current",
    "0 while it serves an earlier configuration.",
    [],
  );
  const connections = metrics.gauge("netloom_proxy_connections", "Open connections of clients.", ["port"]);
  const responses = metrics.counter("netloom_proxy_responses_total", "Responses to clients.", [
    "port",
    "code",
  ]);
  const byBackend = metrics.counter(
    "netloom_proxy_backend_responses_total",
    "Responses for a backend's rules.",
    ["backend", "code"],
  );
  metrics.onScrape(async () => {
    // The mask 3 asks for frontends and backends. A reload may cut the answer off.
    const rows = parseStats(await haproxy.ask("show stat -1 3 -1").catch(() => ""));
    const backends = new Map(haproxy.sections.map(({ name, backend }) => [name, backend]));
    for (const metric of [reloads, connections, responses, byBackend]) metric.reset();
    reloads.inc(haproxy.reloads);
    current.set(Number(isCurrent()));
    for (const row of rows) {
      const name = row.get("pxname") ?? "";
      const [, frontend, port] = /^(port|https)(\d+)$/.exec(name) ?? [];
      const backend = backends.get(name);
      if (frontend === "port" && port) connections.set({ port }, countIn(row, "scur"));
      for (const code of STATUS_CLASSES) {
        const count = countIn(row, `hrsp_${code}`);
        if (port) responses.inc({ port, code }, count);
        else if (backend && count > 0) byBackend.inc({ backend, code }, count);
      }
    }
  });
}

export function exportRoutes(metrics: Metrics, haproxy: HAProxy, udp: UdpRelay): void {
  const labels = ["kind", "route_namespace", "route"];
  const responses = metrics.counter("netloom_proxy_route_responses_total", "Responses for a route.", [
    ...labels,
    "code",
  ]);
  const waits = metrics.counter(
    "netloom_proxy_route_backend_seconds_total",
    "How long a route's backends took to begin their responses.",
    labels,
  );
  const connections = metrics.counter(
    "netloom_proxy_route_connections_total",
    "Connections of a TLSRoute or TCPRoute, and flows of a UDPRoute.",
    labels,
  );
  metrics.onScrape(async () => {
    const table = await haproxy.ask(`show table ${ROUTE_TABLE}`).catch(() => "");
    for (const metric of [responses, waits, connections]) metric.reset();
    for (const [key, flows] of udp.flowCounts) connections.inc(labelsOf(key), flows);
    for (const line of table.split("\n")) {
      const fields = new Map([...line.matchAll(/(\w+)=(\S+)/g)].map(([, name = "", value]) => [name, value]));
      const route = labelsOf(fields.get("key") ?? "");
      const count = (name: string): number => countIn(fields, name);
      if (route.kind === "TLSRoute" || route.kind === "TCPRoute") connections.inc(route, count("conn_cnt"));
      else if (route.kind !== "") waits.inc(route, count("gpc0") / 1000);
      for (const [at, code] of STATUS_CLASSES.entries())
        if (count(`gpc${at + 1}`) > 0) responses.inc({ ...route, code }, count(`gpc${at + 1}`));
    }
  });
}

/** 0 for a field that is missing or no count, as in an answer that was cut off. */
function countIn(row: Row, name: string): number {
  const count = Number(row.get(name));
  return Number.isFinite(count) && count > 0 ? count : 0;
}

/** Prometheus adds the Pod's own `namespace`. */
function labelsOf(key: string): { kind: string; route_namespace: string; route: string } {
  const [kind = "", namespace = "", route = ""] = key.split("/");
  return { kind, route_namespace: namespace, route };
}

function parseStats(csv: string): Row[] {
  const [names = [], ...rows] = csv
    .replace(/^# /, "")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  return rows.map((values) => new Map(names.map((name, at) => [name, values[at]])));
}
