// Runs in the lab's sandbox, with sockets in every workload's network namespace. So it sees both ends of each probe,
// and knows of a packet that arrives even if the answer does not.
import { createSocket } from "node:dgram";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer, Socket } from "node:net";
import { setImmediate as nextTurn, setTimeout } from "node:timers/promises";
import { Netns } from "../../../dist/agent/linux/netns.js";
import { connectFrom } from "../../../dist/agent/linux/sockets.js";
import { attempt } from "../../../dist/util/errors.js";
import { serveCommands } from "../../support/lab/commands.mjs";

const { TCP_PORT, UDP_PORT, API_KEY } = JSON.parse(process.argv[2]);
const SWEEP_MS = 250;
const MAX_SWEEPS = 1000;
/** Under a second, so that no second SYN makes up for a lost one. */
const TIMEOUT_MS = 900;
const HTTP_TIMEOUT_MS = 3000;
const IDLE_TIMEOUT_MS = 150;
/** Enough for a probe whose packets have all arrived to be accepted, read, answered and read. */
const SPARE_TURNS = 8;

/** By network namespace. One that its workload has left is kept until it is gone, in case it still gets packets. */
const stations = new Map();
const probes = new Map();
const held = [];
let [places, targets] = [[], []];
let serial = 0;
let timer;

const ignore = () => undefined;
const inodeOf = (path) => attempt(() => statSync(path).ino);

/** The file that has the namespace's inode for as long as its workload runs. A Pod runs while its container does. */
function anchorOf({ path }, isPod) {
  if (!isPod) return path;
  const inode = inodeOf(path);
  const isContainer = (folder) =>
    inodeOf(`${folder}/ns/net`) === inode &&
    attempt(() => readFileSync(`${folder}/comm`, "utf8")) === "sleep\n";
  const folder = readdirSync("/proc")
    .map((pid) => `/proc/${pid}`)
    .find(isContainer);
  return folder && `${folder}/ns/net`;
}

/** Node.js makes the socket once it has looked the address up, and that must happen inside the namespace. */
function udpIn(netns, port) {
  const socket = createSocket({ type: "udp4", lookup: (host, _family, done) => done(null, host, 4) });
  return netns.enter(() => socket.on("error", ignore).bind(port, "0.0.0.0"));
}

function open({ id, born, isPod, netns: name }) {
  const netns = new Netns(name);
  const anchor = netns.exists && anchorOf(netns, isPod);
  if (!anchor) return;
  const inode = inodeOf(anchor);
  const isRunning = () => inodeOf(anchor) === inode;
  const hear = (data, source) => {
    if (!isRunning()) return;
    const tokens = [...String(data).matchAll(/probe=(\d+)/g)].map(([, token]) => Number(token));
    for (const token of tokens)
      probes
        .get(token)
        ?.deliveries.push({ by: id, born, at: Date.now(), source: source?.replace("::ffff:", "") });
  };
  const sockets = new Set();
  const tcp = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("error", ignore).on("close", () => sockets.delete(socket)));
    // A connection that is reset already has none.
    const source = socket.remoteAddress;
    socket.on("data", (data) => {
      hear(data, source);
      if (String(data).startsWith("GET")) socket.end("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n");
      else socket.write(data);
    });
  });
  netns.enter(() => tcp.listen(TCP_PORT));
  const udp = udpIn(netns, UDP_PORT).on("message", (data, { address, port }) => {
    hear(data, address);
    udp.send(data, port, address, ignore);
  });
  const hangUp = () => sockets.forEach((socket) => socket.resetAndDestroy());
  const close = () => {
    hangUp();
    tcp.close();
    udp.close();
    stations.delete(name);
  };
  stations.set(name, { id, born, netns, isRunning, hangUp, close });
}

async function dial({ netns }, { host, port }, timeoutMs) {
  const fd = await connectFrom(netns, host, port, timeoutMs);
  return new Socket({ fd }).setNoDelay().on("error", ignore);
}

/** `send` gets the text to send and the function to call with an answer, and returns the function that ends it. */
async function probe(station, target, timeoutMs, send) {
  const token = serial++;
  const record = { ...target, born: station.born, sentAt: Date.now(), deliveries: [], isAnswered: false };
  probes.set(token, record);
  const text = `probe=${token};`;
  const answered = new AbortController();
  const onAnswer = (data) => {
    record.isAnswered ||= String(data).includes(target.path ? " 200 " : text);
    if (record.isAnswered || target.path) answered.abort();
  };
  try {
    const sending = send(text, onAnswer);
    // Once its container has ended, a Pod's network is taken apart, and nothing real sends from it.
    if (!station.isRunning()) probes.delete(token);
    const end = await sending;
    await setTimeout(timeoutMs, undefined, { signal: answered.signal }).catch(ignore);
    for (let turn = 0; turn < SPARE_TURNS && !answered.signal.aborted; turn++) await nextTurn();
    end(record);
  } catch (error) {
    record.error = error.message;
  }
  record.endedAt = Date.now();
  return record;
}

function call(station, target, timeoutMs, isKept) {
  const { protocol, host, port, path, hasKey } = target;
  return probe(station, target, timeoutMs, async (text, onAnswer) => {
    if (protocol === "UDP") {
      const socket = udpIn(station.netns, 0).on("message", onAnswer);
      socket.send(text, port, host, ignore);
      return () => socket.close();
    }
    const socket = (await dial(station, target, timeoutMs)).on("data", onAnswer);
    const headers = `Host: front\r\n${hasKey ? `Authorization: Bearer ${API_KEY}\r\n` : ""}`;
    socket.write(path ? `GET ${path}?${text} HTTP/1.1\r\n${headers}\r\n` : text);
    return ({ isAnswered, sentAt, deliveries }) => {
      if (!isKept || !isAnswered) return socket.resetAndDestroy();
      socket.off("data", onAnswer);
      held.push({ station, socket, target: { ...target, openedAt: sentAt, peer: deliveries[0].by } });
    };
  });
}

function askAgain({ station, target, socket }, timeoutMs) {
  return probe(station, target, timeoutMs, (text, onAnswer) => {
    socket.on("data", onAnswer).write(text);
    return () => socket.off("data", onAnswer);
  });
}

/** Calls each target from the station that its `from` has now. */
function callAll(wanted, timeoutOf, isKept) {
  const calls = wanted.flatMap((target) => {
    const station = stations.get(places.findLast(({ id }) => id === target.from)?.netns);
    return station ? call(station, target, timeoutOf(target), isKept) : [];
  });
  return Promise.all(calls);
}

const commands = {
  /** Gives the namespaces in which it has sockets. */
  aim(newPlaces, newTargets) {
    [places, targets] = [newPlaces, newTargets];
    for (const station of stations.values()) if (!station.isRunning()) station.close();
    for (const place of places)
      if (stations.has(place.netns)) stations.get(place.netns).born = place.born;
      else open(place);
    return [...stations.keys()];
  },
  /** One probe of each target, on an idle machine. */
  sweep: () => callAll(targets, () => IDLE_TIMEOUT_MS),
  /** Opens a connection to each of these, and then probes it and every target again and again. */
  async start(reachable) {
    probes.clear();
    await callAll(reachable, () => IDLE_TIMEOUT_MS, true);
    let left = MAX_SWEEPS;
    timer = setInterval(() => {
      if (--left === 0) clearInterval(timer);
      void callAll(targets, ({ path }) => (path ? HTTP_TIMEOUT_MS : TIMEOUT_MS));
      for (const one of held) void askAgain(one, TIMEOUT_MS);
    }, SWEEP_MS);
  },
  /** Those since `start`. One that still waits for its answer has no `endedAt`. */
  probes: () => [...probes.values()],
  stop() {
    clearInterval(timer);
    for (const { socket } of held.splice(0)) socket.resetAndDestroy();
    // A server's end whose client was cut off would get in the way of a later connection from the same port.
    for (const station of stations.values()) station.hangUp();
  },
};

serveCommands(commands);
