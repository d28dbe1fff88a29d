// A Pod's command. It answers as host-program.mjs does, and ends on SIGTERM once its connections have.
import { createSocket } from "node:dgram";
import { createServer } from "node:net";

const { HOSTNAME: name, PORT = "8080", VERSION: version, FIRST_CALLS = "" } = process.env;

const udp = createSocket("udp4").on("error", () => undefined);
udp.unref();
for (const [host, port] of FIRST_CALLS.split(" ")
  .filter(Boolean)
  .map((one) => one.split(":")))
  udp.send("first", Number(port), host);

const servers = [Number(PORT), 9000].map((port) =>
  createServer((socket) => {
    const from = socket.remoteAddress?.replace("::ffff:", "");
    socket.on("error", () => undefined);
    socket.on("data", (data) => {
      if (data.toString().startsWith("GET")) socket.end("HTTP/1.1 200 OK\r\n\r\n");
      else socket.write(JSON.stringify({ name, from, port, version }));
    });
  }).listen(port),
);
process.on("SIGTERM", () => servers.forEach((server) => server.close()));
