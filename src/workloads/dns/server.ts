import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, isIPv6, type Socket } from "node:net";
import { framed, messagesOf, type Protocol } from "./wire.ts";

/** Queries and connections that one client may have open, so that it cannot use up the process's sockets. */
const MAX_OPEN = 128;
const IDLE_MS = 10_000;

export type Handler = (query: Buffer, client: string, protocol: Protocol) => Promise<Buffer | undefined>;

/** Serves DNS on one address, over UDP and TCP, until the signal aborts. Resolves once it listens. */
export async function serveDns(
  host: string,
  port: number,
  handle: Handler,
  signal: AbortSignal,
): Promise<void> {
  const open = new Map<string, number>();
  const limited = async (client: string, work: () => Promise<void>): Promise<void> => {
    if ((open.get(client) ?? 0) >= MAX_OPEN) return;
    open.set(client, (open.get(client) ?? 0) + 1);
    // A client that has gone gets no reply.
    await work().catch(() => undefined);
    const left = (open.get(client) ?? 1) - 1;
    if (left > 0) open.set(client, left);
    else open.delete(client);
  };

  const udp = createSocket({ type: isIPv6(host) ? "udp6" : "udp4", signal });
  udp.on("message", (query, { address, port: clientPort }) => {
    void limited(address, async () => {
      const reply = await handle(query, address, "udp");
      if (reply) udp.send(reply, clientPort, address, () => undefined);
    });
  });
  await once(udp.bind(port, host), "listening");

  const converse = async (socket: Socket, client: string): Promise<void> => {
    for await (const query of messagesOf(socket)) {
      const reply = await handle(query, client, "tcp");
      if (!reply) return;
      await new Promise((resolve) => socket.write(framed(reply), resolve));
    }
  };
  const tcp = createServer({ allowHalfOpen: true }, (socket) => {
    const client = socket.remoteAddress ?? "";
    socket
      .unref()
      .on("error", () => undefined)
      .setTimeout(IDLE_MS, () => socket.destroy());
    void limited(client, () => converse(socket, client)).then(() => socket.destroy());
  });
  await once(tcp.listen({ host, port, signal }), "listening");
}
