// Runs inside one network namespace of the lab, and serves and calls as its parent says.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import * as httpClient from "../gateway/client.mjs";
import { serveCommands } from "./commands.mjs";
import * as dns from "./host-dns.mjs";

const name = process.argv[2];
const flows = [];
const heard = [];
const streams = [];
const owed = [];
let httpStatus = 200;

const describe = (from, fromPort, port) =>
  JSON.stringify({ name, from: from.replace("::ffff:", ""), fromPort, port });
const ignore = () => undefined;

async function serve(port, address) {
  const tcp = createServer((socket) => {
    socket.on("error", ignore).on("data", (data) => {
      const text = data.toString("latin1", 0, 20);
      if (text.startsWith("GET")) socket.end(`HTTP/1.1 ${httpStatus} X\r\n\r\n`);
      else if (text.startsWith("big")) socket.end(Buffer.alloc(Number(text.slice(3))));
      else socket.write(describe(socket.remoteAddress, socket.remotePort, port));
    });
  });
  const udp = createSocket({ type: address?.includes(".") ? "udp4" : "udp6", reuseAddr: true });
  udp.on("error", ignore).on("message", (data, { address: from, port: fromPort }) => {
    heard.push({ port, from: from.replace("::ffff:", ""), text: data.toString("latin1", 0, 20) });
    const answer = (sent) =>
      udp.send(describe(from, fromPort, port).padEnd(data.length), fromPort, from, sent);
    if (data.toString() === "later") owed.push(answer);
    else answer();
  });
  await Promise.all([
    once(tcp.listen(port, address), "listening"),
    once(udp.bind(port, address), "listening"),
  ]);
}

async function open({ protocol = "TCP", host, port, from, fromPort = 0 }) {
  const flow = { protocol };
  if (protocol === "TCP") {
    flow.socket = connect({ host, port, localAddress: from, localPort: fromPort });
  } else {
    flow.socket = createSocket(host.includes(":") ? "udp6" : "udp4");
    await once(flow.socket.bind(fromPort, from), "listening");
    flow.refusal = await new Promise((resolve) => flow.socket.connect(port, host, resolve));
  }
  flow.socket.on("error", (error) => flow.settle?.({ error: error.code }));
  flow.socket.on(protocol === "TCP" ? "data" : "message", (data) => {
    flow.bytes = (flow.bytes ?? 0) + data.length;
    if (data[0] !== 0) flow.settle?.(JSON.parse(/^[^}]*}/.exec(data)[0]));
  });
  flow.socket.on("end", () => flow.settle?.({ bytes: flow.bytes }));
  return flows.push(flow) - 1;
}

/** Resolves with the answer, `{ error }`, or `{ silent: true }`. */
function ask(id, { text = "?", size = 0, timeoutMs }) {
  const flow = flows[id];
  if (flow.refusal) return { error: flow.refusal.code };
  const answer = new Promise((resolve) => (flow.settle = resolve));
  if (flow.protocol === "TCP") flow.socket.write(text);
  else flow.socket.send(text.padEnd(size), ignore);
  return Promise.race([answer, setTimeout(timeoutMs, { silent: true })]);
}

const commands = {
  ...httpClient,
  ...dns,
  serve: (ports, address) => Promise.all(ports.map((port) => serve(port, address))),
  open,
  ask,
  async call(options) {
    const id = await open(options);
    const answer = await ask(id, options);
    if (flows[id].protocol === "TCP") flows[id].socket.destroy();
    else flows[id].socket.close();
    return answer;
  },
  /** Looks a name up, and calls its address at once. */
  async callName({ server, name: asked, type, overTcp, ...options }) {
    const [host] = await dns.lookUp(server, asked, type, overTcp);
    return { host, ...(await commands.call({ host, ...options })) };
  },
  /** Downloads for a while, and gives the bits a second that came after the first two seconds. */
  async download({ host, port, seconds }) {
    const socket = connect({ host, port }).on("error", ignore).resume();
    socket.write("big400000000");
    await setTimeout(2000);
    const before = socket.bytesRead;
    await setTimeout(seconds * 1000);
    const bits = 8 * (socket.bytesRead - before);
    socket.destroy();
    return bits / seconds;
  },
  /** Sends this many datagrams to a thousand ports, as fast as it can. */
  async burst({ host, port, count }) {
    const socket = createSocket("udp4").on("error", ignore);
    for (let sent = 0; sent < count; sent++)
      await new Promise((resolve) => socket.send("x", port + (sent % 1000), host, resolve));
    socket.close();
  },
  /** Resets all TCP flows but one. */
  closeFlows(spared) {
    for (const [id, { protocol, socket }] of flows.entries())
      if (id !== spared && protocol === "TCP" && !socket.destroyed) socket.resetAndDestroy();
  },
  /** Sends numbered datagrams until `stopStream`, or until it has sent its share. */
  stream({ host, port, everyMs = 5 }) {
    const socket = createSocket(host.includes(":") ? "udp6" : "udp4").on("error", ignore);
    const stream = { sent: 0, answered: 0 };
    socket.on("message", () => stream.answered++);
    stream.timer = setInterval(
      () => stream.sent < 30_000 && socket.send(String(stream.sent++), port, host, ignore),
      everyMs,
    );
    return streams.push(stream) - 1;
  },
  streamCounts: (id) => ({ sent: streams[id].sent, answered: streams[id].answered }),
  stopStream: (id) => clearInterval(streams[id].timer),
  /** Answers the datagrams that said "later". */
  answerLate: () => Promise.all(owed.splice(0).map((answer) => new Promise(answer))),
  heard: (port) => heard.filter((datagram) => datagram.port === port),
  setHttpStatus: (status) => void (httpStatus = status),
  fetch: async (url) => (await fetch(url)).text(),
};

serveCommands(commands);
