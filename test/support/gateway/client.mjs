// An HTTP client for tests, in their own process or in a host of the lab.
import { once } from "node:events";
import * as http from "node:http";
import { connect } from "node:http2";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const TIMEOUT_MS = 5000;
const MAX_REQUESTS = 500_000;
const loads = [];
const tunnels = [];

function open({ ip, port = 80, host = "gateway.example", sni, headers, agent = false, ...options }) {
  const tls = sni === undefined ? {} : { servername: sni, rejectUnauthorized: false };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const all = {
    host: ip,
    port,
    headers: { host: sni ?? host, ...headers },
    agent,
    maxHeaderSize: 2 ** 17,
    signal,
    ...tls,
    ...options,
  };
  return (sni === undefined ? http : https).request(all);
}

/** `backend` is the name of the echo server that answered, and `seen` the rest of what it said. */
export async function request(options) {
  try {
    const [response] = await once(
      open(options)
        .on("error", () => undefined)
        .end(),
      "response",
    );
    const certificate = response.socket.getPeerCertificate?.().subject?.CN;
    const body = await text(response);
    const { name: backend, ...seen } = body.startsWith("{") ? JSON.parse(body) : {};
    return { status: response.statusCode, headers: response.headers, certificate, backend, seen };
  } catch (error) {
    return { error: error.code ?? error.message };
  }
}

export async function requestOverH2({ ip, sni, path = "/" }) {
  const session = connect(`https://${ip}`, { servername: sni, rejectUnauthorized: false });
  const stream = session.request({ ":path": path, ":authority": sni });
  return JSON.parse(await text(stream).finally(() => session.close()));
}

/** How often each backend, status or error answered. */
export async function tally(options, count) {
  const counts = {};
  for (let sent = 0; sent < count; sent++) note(counts, await request(options));
  return counts;
}

function note(counts, { backend, status, error }) {
  const outcome = backend ?? status ?? error;
  counts[outcome] = (counts[outcome] ?? 0) + 1;
}

/** Sends POSTs, which nobody may retry, on kept and on new connections. */
export function startLoad({ pauseMs, ...options }) {
  const stop = new AbortController();
  const load = { counts: {}, stop };
  const agent = new http.Agent({ keepAlive: true });
  const work = async (through) => {
    for (let sent = 0; sent < MAX_REQUESTS && !stop.signal.aborted; sent++) {
      note(load.counts, await request({ ...options, method: "POST", agent: through }));
      if (pauseMs) await setTimeout(pauseMs);
    }
  };
  load.done = Promise.all([agent, agent, agent, false].map(work)).then(() => agent.destroy());
  return loads.push(load) - 1;
}

export const loadCounts = (id) => loads[id].counts;

export async function stopLoad(id) {
  loads[id].stop.abort();
  await loads[id].done;
  return loads[id].counts;
}

export async function openWebSocket(options) {
  const headers = {
    connection: "Upgrade",
    upgrade: "websocket",
    "sec-websocket-version": 13,
    "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
  };
  const [, socket] = await once(open({ ...options, headers, signal: undefined }).end(), "upgrade");
  return tunnels.push(socket.on("error", () => undefined).unref()) - 1;
}

export async function echoThrough(id, message) {
  tunnels[id].write(message);
  return String((await once(tunnels[id], "data", { signal: AbortSignal.timeout(TIMEOUT_MS) }))[0]);
}
