// Takes a replica's requests, and passes each to its Function's process.

import { randomUUID } from "node:crypto";
import {
  createServer,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type Server,
  type ServerResponse,
  STATUS_CODES,
  request as send,
} from "node:http";
import { type Duplex, pipeline } from "node:stream";
import type { FunctionDeployment } from "./deployment.ts";
import type { Workerd } from "./workerd.ts";
import { REQUEST_ID } from "./workerd-files.ts";

const MAX_BODY_BYTES = 10 * 2 ** 20;
/** Longer than a proxy keeps an idle connection, so that it never sends on one that is closing. */
const KEEP_ALIVE_MS = 620_000;

export interface Host {
  find(name: string): FunctionDeployment | undefined;
  onAnswer(name: string, status: number): void;
}

interface Refusal {
  status: number;
  error: string;
  headers?: OutgoingHttpHeaders;
}

const TOO_LARGE = { status: 413, error: `a body may have ${MAX_BODY_BYTES / 2 ** 20} MiB` };
const TIMED_OUT = { status: 504, error: "the function took too long" };
const ENDED = { status: 502, error: "the function's process ended" };

export function createFront(host: Host): Server {
  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS },
    (request, response) => void forward(host, request, response),
  );
  return server.on("upgrade", (request, socket, head) => void tunnel(host, request, socket, head));
}

const nameIn = ({ url = "" }: IncomingMessage): string => /^\/([^/?]*)/.exec(url)?.[1] ?? "";

function idOf({ headers }: IncomingMessage): string {
  const given = headers[REQUEST_ID];
  return typeof given === "string" && /^[\w.:-]{1,128}$/.test(given) ? given : randomUUID();
}

async function admit(
  host: Host,
  request: IncomingMessage,
  isUpgrade: boolean,
): Promise<{ workerd: Workerd; timeoutMs: number } | Refusal> {
  const deployment = host.find(nameIn(request));
  if (!deployment) return { status: 404, error: "there is no such function" };
  const { spec, timeoutSeconds } = deployment.wish;
  const allowed: string[] = spec.methods.includes("GET")
    ? [...new Set([...spec.methods, "HEAD"])]
    : spec.methods;
  if (
    isUpgrade &&
    (!spec.websocket || request.method !== "GET" || request.headers.upgrade?.toLowerCase() !== "websocket")
  )
    return { status: 400, error: "the function takes no such upgrade" };
  if (!isUpgrade && !allowed.includes("*") && !allowed.includes(request.method ?? ""))
    return {
      status: 405,
      error: "the function does not take this method",
      headers: { allow: allowed.join(", ") },
    };
  if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) return TOO_LARGE;
  const workerd = await deployment.current();
  return workerd
    ? { workerd, timeoutMs: timeoutSeconds * 1000 }
    : { status: 503, error: "the function is not served; see its status" };
}

async function forward(host: Host, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const requestId = idOf(request);
  const refuse = ({ status, error, headers }: Refusal): void => {
    if (response.writableEnded) return;
    if (response.headersSent) return void response.destroy();
    response.writeHead(status, { ...headers, "content-type": "application/json", [REQUEST_ID]: requestId });
    response.end(JSON.stringify({ error, requestId }));
    request.unpipe().resume();
  };
  response.once("finish", () => host.onAnswer(nameIn(request), response.statusCode));
  const admitted = await admit(host, request, false);
  if ("status" in admitted) return refuse(admitted);
  if (response.destroyed) return;

  const { workerd, timeoutMs } = admitted;
  const { upgrade: _upgrade, expect: _expect, ...headers } = request.headers;
  const upstream = send({
    socketPath: workerd.socketPath,
    agent: false,
    method: request.method,
    path: request.url,
    // Else workerd might close it between the last byte of the body and our end of it.
    headers: { ...headers, connection: "keep-alive", [REQUEST_ID]: requestId },
  });
  let timer: NodeJS.Timeout | undefined;
  upstream.once("finish", () => response.headersSent || (timer = setTimeout(refuse, timeoutMs, TIMED_OUT)));
  const release = workerd.use();
  response.once("close", () => {
    clearTimeout(timer);
    upstream.destroy();
    release();
  });
  upstream.on("error", () => response.headersSent || refuse(workerd.wasStuck ? TIMED_OUT : ENDED));
  upstream.once("response", (answer) => {
    clearTimeout(timer);
    if (response.headersSent) return;
    const { connection: _connection, "transfer-encoding": _chunked, ...kept } = answer.headers;
    response.writeHead(answer.statusCode ?? 500, { ...kept, [REQUEST_ID]: requestId });
    pipeline(answer, response, () => request.unpipe().resume());
  });

  let bytes = 0;
  request
    .on("data", (chunk: Buffer) => (bytes += chunk.length) > MAX_BODY_BYTES && refuse(TOO_LARGE))
    .pipe(upstream);
}

async function tunnel(host: Host, request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
  const requestId = idOf(request);
  client.on("error", () => undefined);
  const refuse = ({ status, error }: Refusal): void => {
    const body = JSON.stringify({ error, requestId });
    host.onAnswer(nameIn(request), status);
    client.end(
      `${headOf(status, { "content-type": "application/json", "content-length": Buffer.byteLength(body), connection: "close" })}${body}`,
    );
  };
  const admitted = await admit(host, request, true);
  if ("status" in admitted) return refuse(admitted);
  if (client.destroyed) return;

  const { workerd, timeoutMs } = admitted;
  const upstream = send({
    socketPath: workerd.socketPath,
    agent: false,
    path: request.url,
    headers: { ...request.headers, [REQUEST_ID]: requestId },
  });
  const timer = setTimeout(() => upstream.destroy(), timeoutMs);
  client.once("close", workerd.use()).once("close", () => upstream.destroy());
  upstream.once("error", () => refuse(TIMED_OUT)).once("close", () => clearTimeout(timer));
  // Only after a switch does the client get the bare connection. Before, it could send any method on it.
  upstream.once("upgrade", (answer, socket, rest) => {
    host.onAnswer(nameIn(request), 101);
    client.write(headOf(101, answer.headers));
    client.write(rest);
    socket.write(head);
    pipeline(client, socket, client, () => undefined);
  });
  upstream.once("response", (answer) => {
    clearTimeout(timer);
    const { "transfer-encoding": _chunked, ...kept } = answer.headers;
    host.onAnswer(nameIn(request), answer.statusCode ?? 500);
    client.write(headOf(answer.statusCode ?? 500, { ...kept, connection: "close" }));
    pipeline(answer, client, () => client.destroy());
  });
  upstream.end();
}

function headOf(status: number, headers: OutgoingHttpHeaders): string {
  const lines = Object.entries(headers).flatMap(([name, value]) =>
    [value ?? []].flat().map((one) => `${name}: ${one}`),
  );
  return [`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ""}`, ...lines, "", ""].join("\r\n");
}
