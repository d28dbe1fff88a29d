import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, STATUS_CODES } from "node:http";
import { createServer as createSecureServer, type ServerOptions } from "node:https";
import { collectDefaultMetrics } from "prom-client";
import type { Transport } from "../kube/transport.ts";
import { selfSigned } from "../util/certificates.ts";
import { messageOf, UserError } from "../util/errors.ts";
import type { Logger } from "../util/log.ts";
import type { Metrics } from "./metrics.ts";
import { type MetricsAccess, metricsAccess } from "./metrics-access.ts";

export interface BindAddress {
  /** Absent means every interface. */
  host?: string;
  port: number;
}

interface Reply {
  code: number;
  body: string;
  contentType?: string;
}

export type Routes = Map<string, (request: IncomingMessage) => Reply | Promise<Reply>>;

export interface Endpoint {
  port: number;
  close(): void;
}

/** `whyNotReady` returns nothing when the process is ready. */
function probeRoutes(whyNotReady: () => string | undefined): Routes {
  const readiness = (): Reply => {
    const problem = whyNotReady();
    return problem ? { code: 500, body: problem } : { code: 200, body: "ok" };
  };
  return new Map([
    ["/healthz", () => ({ code: 200, body: "ok" })],
    ["/readyz", readiness],
  ]);
}

function metricsRoutes(metrics: Metrics, access?: MetricsAccess): Routes {
  const { contentType } = metrics.registry;
  const read = async ({ headers, socket }: IncomingMessage): Promise<Reply> => {
    const code = (await access?.(socket.remoteAddress, headers.authorization)) ?? 200;
    return code === 200
      ? { code, body: await metrics.render(), contentType }
      : { code, body: STATUS_CODES[code] ?? "" };
  };
  return new Map([["/metrics", read]]);
}

export async function serve(
  { host, port }: BindAddress,
  routes: Routes,
  tls?: ServerOptions,
): Promise<Endpoint> {
  const listener: RequestListener = (request, response) => {
    void answer(routes, request).then(({ code, body, contentType = "text/plain; charset=utf-8" }) => {
      response.writeHead(code, { "content-type": contentType }).end(body);
    });
  };
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new UserError(`cannot serve ${[...routes.keys()].join(" and ")}: ${messageOf(error)}`);
  });

  const bound = server.address();
  return {
    port: typeof bound === "object" && bound ? bound.port : port,
    close: () => server.close().closeAllConnections(),
  };
}

async function answer(routes: Routes, request: IncomingMessage): Promise<Reply> {
  const route = routes.get((request.url ?? "").replace(/\/?(\?.*)?$/, ""));
  try {
    return route ? await route(request) : { code: 404, body: "not found" };
  } catch (error) {
    return { code: 500, body: messageOf(error) };
  }
}

export interface Addresses {
  metricsAddress?: BindAddress;
  /** Metrics are served over HTTPS, to those whom the API server allows. */
  isMetricsSecure?: boolean;
  /** Or else over HTTPS, to whoever has the key of this certificate. */
  metricsClientCertificate?: string;
  probeAddress?: BindAddress;
  log: Logger;
}

async function onlyFor(client: string | undefined): Promise<ServerOptions | undefined> {
  if (client === undefined) return undefined;
  // An empty text outside a list would stand for the system's authorities.
  return { ...(await selfSigned("localhost")), ca: [client], requestCert: true };
}

/** Serves probes and metrics while `work` runs. */
export async function withEndpoints(
  { metricsAddress, isMetricsSecure, metricsClientCertificate, probeAddress, log }: Addresses,
  metrics: Metrics,
  whyNotReady: () => string | undefined,
  work: () => Promise<void>,
  transportOf: () => Transport | undefined = () => undefined,
): Promise<void> {
  const endpoints: Record<string, Endpoint> = {};
  try {
    if (probeAddress) endpoints.probes = await serve(probeAddress, probeRoutes(whyNotReady));
    if (metricsAddress) {
      collectDefaultMetrics({ register: metrics.registry });
      endpoints.metrics = isMetricsSecure
        ? await serve(
            metricsAddress,
            metricsRoutes(metrics, metricsAccess(transportOf)),
            await selfSigned("localhost"),
          )
        : await serve(metricsAddress, metricsRoutes(metrics), await onlyFor(metricsClientCertificate));
    }
    log.info({ probePort: endpoints.probes?.port, metricsPort: endpoints.metrics?.port }, "starting");
    await work();
  } finally {
    for (const endpoint of Object.values(endpoints)) endpoint.close();
  }
}
