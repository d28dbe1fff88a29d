import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type ListenOptions, type Server } from "node:net";

/** Below the ephemeral range, so the kernel gives none of them to another socket before its program binds it. */
const [FIRST_PORT, END_PORT] = [20_000, 30_000];

/** Loopback ports that are free now, and that no other caller gets while this process lives. */
export async function freePorts(count: number): Promise<number[]> {
  const ports: number[] = [];
  while (ports.length < count) {
    const port = randomInt(FIRST_PORT, END_PORT);
    // An abstract socket is a lock between processes that ends with its holder.
    const lock = await listenUnlessTaken({ path: `\0netloom-port-${port}` });
    const probe = lock?.unref() && (await listenUnlessTaken({ host: "127.0.0.1", port }));
    if (!probe) continue;
    await once(probe.close(), "close");
    ports.push(port);
  }
  return ports;
}

async function listenUnlessTaken(options: ListenOptions): Promise<Server | undefined> {
  const server = createServer().listen(options);
  return once(server, "listening").then(
    () => server,
    (error: NodeJS.ErrnoException) => (error.code === "EADDRINUSE" ? undefined : Promise.reject(error)),
  );
}
