import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Relay } from "../../src/lab/relay.ts";
import { scratchDir } from "../support/scratch.ts";

test.runIf(process.platform === "linux")(
  "it lets go of a client that still sends after the server has left",
  async () => {
    const path = join(scratchDir(), "socket");
    const server = createServer((socket) => socket.end("bye")).listen(path);
    await once(server, "listening");
    const relay = await Relay.into({ handle: { pid: process.pid } }, path);
    const client = connect({ host: "127.0.0.1", port: relay.port, allowHalfOpen: true });
    onTestFinished(() => {
      client.destroy();
      relay.close();
      server.close();
    });
    client.on("error", () => undefined).resume();
    await once(client, "end");
    // Only a socket that is closed refuses what is sent to it.
    await expect.poll(() => !client.write("more") && client.destroyed, { timeout: 5000 }).toBe(true);
  },
);
