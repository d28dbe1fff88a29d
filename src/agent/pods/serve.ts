import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { Pod } from "../../api/workloads.ts";
import { allow, type Permission } from "../../controller/permissions.ts";
import type { Logger } from "../../util/log.ts";
import { socketIn } from "../cni/install.ts";
import { answer } from "../cni/relay.ts";
import { ACCESS_PERMISSIONS } from "./access.ts";
import type { PodCommands } from "./commands.ts";

export const POD_PERMISSIONS: readonly Permission[] = [...allow(Pod, ["get"]), ...ACCESS_PERMISSIONS];

/** Answers the plugin until the signal aborts. */
export async function servePods(
  stateDir: string,
  commands: PodCommands,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  const server = createServer((socket) => converse(socket, commands, log));
  const path = socketIn(stateDir);
  // The folder keeps others out until the socket has its own mode.
  chmodSync(stateDir, 0o700);
  rmSync(path, { force: true });
  await once(server.listen({ path, signal }), "listening");
  chmodSync(path, 0o600);
}

function converse(socket: Socket, commands: PodCommands, log: Logger): void {
  // A caller that waits must not keep a stopping agent alive.
  socket.unref().on("error", () => undefined);
  const lines = createInterface(socket).on("error", () => undefined);
  const reply = async (line: string): Promise<void> => {
    const outcome = await answer(line, (request) => commands.run(request));
    if (outcome.error) log.warn({ error: outcome.error.msg }, "refused a call of the CNI plugin");
    socket.end(JSON.stringify(outcome));
  };
  lines.once("line", (line) => void reply(line));
}
