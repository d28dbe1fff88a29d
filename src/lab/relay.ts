import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, type NetConnectOpts, Server, type Socket } from "node:net";
import { UserError } from "../util/errors.ts";
import { packagePath } from "../util/package.ts";
import type { Sandbox } from "./sandbox.ts";
import { enter } from "./sandbox.ts";
import { tie } from "./tie.ts";

/** Carries connections between a node and the machine's loopback, with no link between their namespaces. */
export class Relay {
  /** While true, connections are refused. */
  #isCut = false;
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();

  private constructor(server: Server, target: NetConnectOpts) {
    this.#server = server;
    server.on("connection", (inner) => {
      if (this.#isCut) return void inner.destroy();
      const outer = connect(target);
      for (const socket of [inner, outer]) {
        this.#sockets.add(socket);
        socket.setNoDelay().on("close", () => this.#sockets.delete(socket));
      }
      tie(inner, outer);
      inner.pipe(outer).pipe(inner);
    });
  }

  /** Inside, it is at the same address, unless `inside` names another of that namespace's own. */
  static async open(
    sandbox: Sandbox,
    netns: string,
    port: number,
    inside = { host: "127.0.0.1", port },
  ): Promise<Relay> {
    const command = [process.execPath, packagePath("dist/lab/listen.js"), inside.host, String(inside.port)];
    const helper = spawn(...enter(sandbox.handle, netns, command), {
      env: sandbox.env,
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    const server = await new Promise((resolve) =>
      helper.once("message", (_text, handle) => resolve(handle)).once("close", resolve),
    );
    if (!(server instanceof Server)) throw new UserError(`cannot listen inside ${netns}`);
    return new Relay(server, { port, host: "127.0.0.1" });
  }

  /** The other way: from a free port of the machine's loopback to a Unix socket in the sandbox. */
  static async into({ handle }: Sandbox, socket: string): Promise<Relay> {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    return new Relay(server, { path: `/proc/${handle.pid}/root${socket}` });
  }

  get port(): number {
    const address = this.#server.address();
    return typeof address === "object" && address ? address.port : 0;
  }

  cut(): void {
    this.#isCut = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  repair(): void {
    this.#isCut = false;
  }

  close(): void {
    this.cut();
    this.#server.close();
  }
}
