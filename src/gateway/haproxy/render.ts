// A routing as HAProxy 3.0's configuration. Its paths are relative to the folder that HAProxy runs in.

import { groupBy } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import { MAX_SERVERS, withinLimit } from "../deploy/shards.ts";
import type { Routing } from "../model.ts";
import { type Pools, poolOf } from "../wire.ts";
import { Backends, type Section, type Tunnel } from "./backends.ts";
import type { Link } from "./binds.ts";
import { LIMITER_SCRIPT } from "./limits.ts";
import { NOT_FOUND, UNSUPPORTED } from "./list.ts";
import { MIRROR_FRONTEND } from "./mirrors.ts";
import { exportedPortFor, secured } from "./mutual-tls.ts";
import { Patterns } from "./patterns.ts";
import { frontendsFor } from "./ports.ts";
import { Files, hex, section } from "./syntax.ts";
import { ROUTE_TABLE_SECTION } from "./telemetry.ts";

/** Room for the most headers and the longest URL, and for what filters add. */
const BUFFER_BYTES = 128 * 1024;
const REWRITE_BYTES = 16 * 1024;

export interface Rendering {
  /** All but the backends that have servers. */
  head: string;
  sections: Section[];
  files: ReadonlyMap<string, string>;
  /** Files that a running HAProxy can take anew. */
  certificates: ReadonlyMap<string, string>;
  sockets: ReadonlySet<string>;
}

/** By backend, each server's name and the rest of its line. */
export type Servers = ReadonlyMap<string, ReadonlyMap<string, string>>;

export function render(routing: Routing, link: Link, threads: number): Rendering {
  const files = new Files();
  const backends = new Backends(routing, files);
  const patterns = new Patterns();
  const overTcp = routing.listeners.filter(({ protocol }) => protocol !== "UDP");
  const frontends = [...groupBy(overTcp, ({ port }) => port)].flatMap(([port, listeners]) =>
    frontendsFor(port, listeners, { routes: routing.routes, link, backends, files, patterns }),
  );
  if (backends.hasMirrors) frontends.push(MIRROR_FRONTEND);
  for (const script of [routing.rateLimits.length > 0 && LIMITER_SCRIPT, patterns.script])
    if (script) files.addScript(script);
  const tls = routing.mutualTls;
  const gateways = routing.gateways ?? [];
  const exported = (routing.exportedPorts ?? []).map((port) =>
    exportedPortFor(port, { tls, gateways, link, files }),
  );
  const head = [
    ...preamble(routing, threads, files),
    ...frontends,
    ...exported.map(({ frontend }) => frontend),
  ];
  const sections = [
    ...backends.sections.map((one) => secured(one, tls, files)),
    ...exported.map(({ backend }) => backend),
  ];
  return {
    head: head.join("\n\n"),
    sections,
    files: files.byName,
    certificates: files.renewable,
    sockets: files.sockets,
  };
}

function withEndpoints(
  sections: readonly Section[],
  pools: Pools,
): (Section & { endpoints: readonly string[] })[] {
  const served = sections.flatMap(({ backend, ...rest }) =>
    backend === undefined ? [] : { ...rest, backend, endpoints: pools.get(poolOf(backend)) ?? [] },
  );
  return withinLimit(served, MAX_SERVERS);
}

const tunnelSocket = (name: string, endpoint: string): string => `${digest(name, endpoint)}.tunnel`;

/** Each is dialled through the link alone, whatever the Pod's routes say. */
export function serversFor(sections: readonly Section[], pools: Pools, link: Link): Servers {
  return new Map(
    withEndpoints(sections, pools).map(({ name, isH2c, serverOptions, tunnel, endpoints }) => {
      const options = ["pool-max-conn 1000", isH2c ? "proto h2" : [], serverOptions ?? []].flat().join(" ");
      const servers = endpoints.map((endpoint): [string, string] => {
        const source = `source ${endpoint.startsWith("[") ? "[::]" : "0.0.0.0"} interface ${link.name}`;
        const address = tunnel ? `unix@${tunnelSocket(name, endpoint)}` : `${endpoint} ${source}`;
        return [`s${hex(endpoint)}`, `${address} ${options}`];
      });
      return [name, new Map(servers)];
    }),
  );
}

export interface TunnelEnd {
  tunnel: Tunnel;
  endpoint: string;
  /** All of its backend's. */
  endpoints: readonly string[];
}

/** By the socket that HAProxy dials in place of the endpoint. */
export function tunnelsFor(sections: readonly Section[], pools: Pools): (readonly [string, TunnelEnd])[] {
  if (!sections.some(({ tunnel }) => tunnel)) return [];
  return withEndpoints(sections, pools).flatMap(({ name, tunnel, endpoints }) =>
    tunnel
      ? endpoints.map((endpoint) => [tunnelSocket(name, endpoint), { tunnel, endpoint, endpoints }] as const)
      : [],
  );
}

/** Servers that were added while HAProxy ran are lost in a reload, so all are in the text too. */
export function configurationOf({ head, sections }: Rendering, servers: Servers): string {
  const backends = sections.map(({ name, lines }) => {
    const own = [...(servers.get(name) ?? [])].map(([server, rest]) => `server ${server} ${rest}`);
    return section(`backend ${name}`, [...lines, ...own]);
  });
  return `${[head, ...backends].join("\n\n")}\n`;
}

function preamble({ listeners }: Routing, threads: number, { scripts }: Files): string[] {
  return [
    section("global", [
      "expose-experimental-directives",
      `nbthread ${threads}`,
      ...[...scripts].map((file) => `lua-load-per-thread ${file}`),
      // It is sized by the limit on open files, which some runtimes set to a billion. A connection takes two.
      "fd-hard-limit 40000",
      "hard-stop-after 1h",
      "ssl-default-bind-options ssl-min-ver TLSv1.2",
      "ssl-default-server-options ssl-min-ver TLSv1.2",
      // All sockets share this cache, so a session from one could be resumed where other clients are admitted.
      ...(listeners.some(({ clients }) => clients) ? ["tune.ssl.cachesize 0"] : []),
      `tune.bufsize ${BUFFER_BYTES}`,
      `tune.maxrewrite ${REWRITE_BYTES}`,
      // Each thread keeps free buffers, and by default would have room for just a few of this size.
      `tune.memory.hot-size ${128 * BUFFER_BYTES}`,
      // The lists of patterns are short, so their cache costs more than it saves.
      "tune.pattern.cache-size 0",
      // HTTP/2 sends each cookie as a header of its own.
      "tune.http.maxhdr 1024",
    ]),
    section("defaults", [
      "mode http",
      "balance roundrobin",
      // Without it, a reload closes idle connections under clients that are about to use them.
      "option idle-close-on-response",
      "option redispatch 1",
      "retries 3",
      "timeout connect 2s",
      "timeout http-request 10s",
      "timeout http-keep-alive 60s",
      "timeout client 60s",
      "timeout server 60s",
      "timeout tunnel 1h",
    ]),
    ROUTE_TABLE_SECTION,
    section(`backend ${NOT_FOUND}`, ["http-request return status 404"]),
    section(`backend ${UNSUPPORTED}`, ["http-request return status 500"]),
  ];
}
