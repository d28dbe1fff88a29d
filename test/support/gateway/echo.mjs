// A backend that answers with its name and the request that it got. As /app/main.mjs, it is a Pod's command.
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { createServer as createH2cServer } from "node:http2";

const WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/** By URL, what a request's header x-store has set as the answer. */
const stored = new Map();

const answerAs = (name) => (request, response) => {
  const { method, url, headers, httpVersion, socket } = request;
  if (headers["x-store"]) stored.set(url, headers["x-store"]);
  const body =
    stored.get(url) ??
    JSON.stringify({ name, method, url, headers, httpVersion, from: socket.remoteAddress });
  const answer = () =>
    response.writeHead(200, { "x-set": "old", "x-add": "old", "x-remove": "old" }).end(body);
  request.resume();
  if (headers["x-delay"]) setTimeout(answer, Number(headers["x-delay"]));
  else answer();
};

export function echoServer(name) {
  return createServer({ keepAliveTimeout: 0, maxHeaderSize: 2 ** 17 }, answerAs(name)).on(
    "upgrade",
    ({ headers }, socket) => {
      const accept = createHash("sha1")
        .update(headers["sec-websocket-key"] + WEBSOCKET_GUID)
        .digest("base64");
      const lines = ["connection: upgrade", `upgrade: ${headers.upgrade}`, `sec-websocket-accept: ${accept}`];
      socket
        .on("error", () => undefined)
        .write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("\r\n")}\r\n\r\n`);
      socket.pipe(socket);
    },
  );
}

if (process.argv[1] === "/app/main.mjs") {
  const { HOSTNAME } = process.env;
  echoServer(HOSTNAME).listen(8080, "0.0.0.0");
  createH2cServer(answerAs(HOSTNAME)).listen(8081, "0.0.0.0");
  process.on("SIGTERM", () => process.exit());
}
