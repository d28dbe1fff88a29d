// Runs inside the lab, and stands in for the programs of every workload, since a process for each would not fit.
// All accept TCP on port 80. One whose name starts with `first` prints "NETNS TIME" when the outside host first echoes it.
// One whose name starts with `steady` sends every 10 ms, and SIGUSR2 prints "sent COUNT lost COUNT" for all of those.

import { createSocket, type Socket } from "node:dgram";
import { watch } from "node:fs";
import { createServer } from "node:net";
import { AF, openSocket, SOCK } from "../../src/agent/linux/libc.ts";
import { NETNS_DIR, Netns } from "../../src/agent/linux/netns.ts";
import { OUTSIDE_HOST } from "../../src/lab/fabric.ts";
import { pause } from "../../src/util/async.ts";

const ECHO_PORT = 7000;
const LIFETIME_MS = 1_800_000;

const running = new Map<string, { close(): unknown }[]>();
const counts = { sent: 0, echoed: 0 };

function sender(netns: Netns, everyMs: number, onSend: () => void): Socket {
  const socket = createSocket("udp4").bind({ fd: netns.enter(() => openSocket(AF.INET, SOCK.DGRAM, 0)) });
  const timer = setInterval(() => {
    onSend();
    socket.send("?", ECHO_PORT, OUTSIDE_HOST.IPv4, () => undefined);
  }, everyMs);
  return socket.on("error", () => undefined).on("close", () => clearInterval(timer));
}

function start(name: string, netns: Netns): void {
  const server = netns.enter(() => createServer((socket) => socket.destroy()).listen(80));
  const parts: { close(): unknown }[] = [server];
  running.set(name, parts);
  if (name.includes(".first")) {
    const socket = sender(netns, 4, () => undefined).once("message", () => {
      console.log(name, Date.now());
      parts.pop()?.close();
    });
    parts.push(socket);
  } else if (name.includes(".steady")) {
    let isUp = false;
    const socket = sender(netns, 10, () => (counts.sent += Number(isUp)));
    parts.push(socket.on("message", () => (isUp ? counts.echoed++ : (isUp = true))));
  }
}

/** A name is there a moment before its namespace is. */
async function follow(name: string): Promise<void> {
  const netns = new Netns(name);
  for (let tries = 0; tries < 100 && !netns.exists && !running.has(name); tries++) await pause(2);
  if (netns.exists && !running.has(name)) start(name, netns);
  if (netns.exists) return;
  for (const part of running.get(name) ?? []) part.close();
  running.delete(name);
}

const echo = createSocket("udp4").bind(ECHO_PORT);
echo.on("message", (data, from) => echo.send(data, from.port, from.address, () => undefined));
watch(NETNS_DIR, (_event, name) => void (name?.includes(".") && follow(name)));
process.on("SIGUSR2", () => {
  const { sent } = counts;
  // Those that are on their way arrive meanwhile, and so do some later ones.
  const [lost, startedAt] = [(): number => counts.sent - counts.echoed, Date.now()];
  let least = lost();
  const timer = setInterval(() => {
    least = Math.min(least, lost());
    if (Date.now() - startedAt < 500) return;
    clearInterval(timer);
    console.log("sent", sent, "lost", least);
  }, 1);
});
setTimeout(() => process.exit(), LIFETIME_MS);
console.log("ready");
