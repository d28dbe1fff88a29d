// A routing as HAProxy 2.6's configuration. Its paths are relative to the folder that HAProxy runs in.

import { groupBy } from "../../util/collections.ts";
import { MAX_SERVERS, withinLimit } from "../deploy/shards.ts";
import type { Routing } from "../model.ts";
import { type Pools, poolOf } from "../wire.ts";
import { Backends, type Section } from "./backends.ts";
import { frontendFor, type Link } from "./frontend.ts";
import { LIMITER_SCRIPT } from "./limits.ts";
import { NOT_FOUND, UNSUPPORTED } from "./list.ts";
import { exportedPortFor, secured } from "./mutual-tls.ts";
import { Files, hex, section } from "./syntax.ts";

export interface Rendering {
  /** All but the backends that have servers. */
  head: string;
  sections: Section[];
  files: ReadonlyMap<string, string>;
  /** Files that a running HAProxy can take anew. */
  certificates: ReadonlyMap<string, string>;
}

/** By backend, each server's name and the rest of its line. */
export type Servers = ReadonlyMap<string, ReadonlyMap<string, string>>;

export function render(routing: Routing, link: Link, threads: number): Rendering {
  const files = new Files();
  const backends = new Backends(routing, files);
  const frontends = [...groupBy(routing.listeners, ({ port }) => port)].map(([port, listeners]) =>
    frontendFor(port, listeners, { routes: routing.routes, link, backends, files }),
  );
  const scripts = routing.rateLimits.length > 0 ? [files.add(LIMITER_SCRIPT, "lua")] : [];
  const tls = routing.mutualTls;
  const gateways = routing.gateways ?? [];
  const exported = (routing.exportedPorts ?? []).map((port) =>
    exportedPortFor(port, { tls, gateways, link, files }),
  );
  const head = [...preamble(threads, scripts), ...frontends, ...exported.map(({ frontend }) => frontend)];
  const sections = [
    ...backends.sections.map((one) => secured(one, tls, files)),
    ...exported.map(({ backend }) => backend),
  ];
  return { head: head.join("\n\n"), sections, files: files.byName, certificates: files.renewable };
}

/** Each is dialled through the link alone, whatever the Pod's routes say. */
export function serversFor(sections: readonly Section[], pools: Pools, link: Link): Servers {
  const served = sections.flatMap(({ backend, ...rest }) =>
    backend === undefined ? [] : { ...rest, backend, endpoints: pools.get(poolOf(backend)) ?? [] },
  );
  return new Map(
    withinLimit(served, MAX_SERVERS).map(({ name, isH2c, serverOptions, endpoints }) => {
      const options = ["pool-max-conn 1000", isH2c ? "proto h2" : [], serverOptions ?? []].flat().join(" ");
      const servers = endpoints.map((endpoint): [string, string] => {
        const source = `source ${endpoint.startsWith("[") ? "[::]" : "0.0.0.0"} interface ${link.name}`;
        return [`s${hex(endpoint)}`, `${endpoint} ${source} ${options}`];
      });
      return [name, new Map(servers)];
    }),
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

function preamble(threads: number, scripts: readonly string[]): string[] {
  return [
    section("global", [
      "expose-experimental-directives",
      `nbthread ${threads}`,
      ...scripts.map((file) => `lua-load-per-thread ${file}`),
      // It is sized by the limit on open files, which some runtimes set to a billion. A connection takes two.
      "fd-hard-limit 40000",
      "hard-stop-after 1h",
      "ssl-default-bind-options ssl-min-ver TLSv1.2",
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
    section(`backend ${NOT_FOUND}`, ["http-request return status 404"]),
    section(`backend ${UNSUPPORTED}`, ["http-request return status 500"]),
  ];
}
