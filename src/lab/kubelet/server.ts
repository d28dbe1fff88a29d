// The part of the kubelet's API that `kubectl exec` and `kubectl logs` need.

import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { selfSigned } from "../../util/certificates.ts";
import { messageOf } from "../../util/errors.ts";
import type { Container } from "./container.ts";
import { EXEC_PROTOCOL, serveExec } from "./exec.ts";
import { logOf, UNSUPPORTED_LOG_OPTIONS } from "./logs.ts";

export type FindContainer = (pod: string, name: string) => Container | undefined;

function parse({ url = "" }: IncomingMessage, verb: string, find: FindContainer) {
  const { pathname, searchParams: query } = new URL(url, "https://kubelet");
  const [, asked, namespace, pod, name = ""] = pathname.split("/");
  if (asked !== verb) throw new Error(`the lab's nodes do not serve ${asked}`);
  const container = find(`${namespace}/${pod}`, name);
  if (!container || !(container.isRunning || container.exitCode !== undefined))
    throw new Error(`container ${name} has not started`);
  return { container, query };
}

async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  find: FindContainer,
): Promise<void> {
  const { container, query } = parse(request, "containerLogs", find);
  const unsupported = UNSUPPORTED_LOG_OPTIONS.find((name) => query.has(name));
  if (unsupported) throw new Error(`the lab's nodes do not support the option ${unsupported}`);
  const left = new AbortController();
  response.on("close", () => left.abort()).flushHeaders();
  await pipeline(logOf(container, query, left.signal), response).catch(() => undefined);
}

async function upgrade(request: IncomingMessage, socket: Duplex, find: FindContainer): Promise<void> {
  const { container, query } = parse(request, "exec", find);
  if (!container.isRunning) throw new Error("the container is not running");
  if (!request.headers["x-stream-protocol-version"]?.includes(EXEC_PROTOCOL))
    throw new Error(`the lab's nodes serve exec only as ${EXEC_PROTOCOL} over SPDY`);
  await serveExec(container, query, socket).catch(() => socket.destroy());
}

/** Listens on a Unix socket, for clients with a certificate from the authority in that file. */
export async function serve(path: string, authority: string, find: FindContainer): Promise<void> {
  const tls = { ...(await selfSigned("127.0.0.1")), ca: readFileSync(authority), requestCert: true };
  const server = createServer(tls, (request, response) => {
    answer(request, response, find).catch((error: unknown) => response.writeHead(400).end(messageOf(error)));
  });
  server.on("upgrade", (request: IncomingMessage, socket: Duplex) => {
    socket.on("error", () => undefined).on("end", () => socket.destroy());
    upgrade(request, socket, find).catch((error: unknown) =>
      socket.end(`HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n${messageOf(error)}`),
    );
  });
  rmSync(path, { force: true });
  await once(server.listen(path), "listening");
}
