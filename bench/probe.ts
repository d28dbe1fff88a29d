// Runs inside the lab. `send HOST PORT...` sends to each port every 2 ms, for ten minutes at most.
// `listen PORT...` echoes, and both print "PORT TIME" when datagrams of a port start to arrive after a gap.
// `dial HOST PORT` and `accept PORT...` do the same with a new TCP connection every 4 ms.
// `flood HOST` sends as fast as it can, with other ports in each datagram.

import { createSocket, type Socket } from "node:dgram";
import { connect, createServer } from "node:net";

const GAP_MS = 100;
const [verb, ...args] = process.argv.slice(2);

function arrivalNoter(port: string): () => void {
  let lastAt = 0;
  return () => {
    if (Date.now() - lastAt > GAP_MS) console.log(port, Date.now());
    lastAt = Date.now();
  };
}

function noteArrivals(socket: Socket, port: string): Socket {
  return socket.on("error", () => undefined).on("message", arrivalNoter(port));
}

if (verb === "accept") {
  for (const port of args)
    createServer((socket) => socket.on("error", () => undefined))
      .on("connection", arrivalNoter(port))
      .listen(Number(port));
} else if (verb === "dial") {
  const [host, port] = args;
  setInterval(() => {
    const socket = connect({ host, port: Number(port), signal: AbortSignal.timeout(500) }, () =>
      socket.resetAndDestroy(),
    );
    socket.on("error", () => undefined);
  }, 4);
} else if (verb === "flood") {
  for (let flows = 0; flows < 16; flows++) {
    const socket = createSocket("udp4").on("error", () => undefined);
    const send = (count: number): void =>
      socket.send("?", 1 + (count % 65_535), args[0], () => setImmediate(send, count + 1));
    send(0);
  }
} else if (verb === "listen") {
  for (const port of args) {
    const socket = noteArrivals(createSocket("udp4"), port).bind(Number(port));
    socket.on("message", (data, from) => socket.send(data, from.port, from.address));
  }
} else {
  const [host, ...ports] = args;
  for (const port of ports) {
    const socket = noteArrivals(createSocket("udp4"), port);
    setInterval(() => socket.send("?", Number(port), host), 2);
  }
}
setTimeout(() => process.exit(), 600_000);
