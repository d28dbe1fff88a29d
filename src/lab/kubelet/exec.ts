// Kubernetes' protocol for remote commands. The API server turns kubectl's WebSocket into this.

import type { Duplex, Readable } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import type { Container } from "./container.ts";
import { acceptStreams, type SpdyStream } from "./spdy.ts";

export const EXEC_PROTOCOL = "v4.channel.k8s.io";
const UPGRADED = `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: ${EXEC_PROTOCOL}\r\n\r\n`;

/** Clients open them in this order. */
function streamNames(query: URLSearchParams): string[] {
  const has = (name: string): boolean => query.get(name) === "1";
  const wanted = {
    status: true,
    stdin: has("input"),
    stdout: has("output"),
    stderr: has("error") && !has("tty"),
    resize: has("tty"),
  };
  return Object.entries(wanted).flatMap(([name, isWanted]) => (isWanted ? [name] : []));
}

function statusOf(exitCode: number): object {
  if (exitCode === 0) return { status: "Success" };
  return {
    status: "Failure",
    reason: "NonZeroExitCode",
    message: `command terminated with exit code ${exitCode}`,
    details: { causes: [{ reason: "ExitCode", message: String(exitCode) }] },
  };
}

async function copy(from: Readable | null, to: SpdyStream | undefined): Promise<void> {
  if (from && to) await pipeline(from, to.sent, { end: false });
}

/** A client that asks for a terminal gets pipes, with both outputs in one. */
export async function serveExec(container: Container, query: URLSearchParams, socket: Duplex): Promise<void> {
  const names = streamNames(query);
  socket.write(UPGRADED);
  const streams = await acceptStreams(socket, names.length);
  const named = (name: string) => streams[names.indexOf(name)];
  const [stdin, stdout, resize] = ["stdin", "stdout", "resize"].map(named);
  const stderr = resize ? stdout : named("stderr");
  resize?.received.resume();

  const pipeIf = (stream: unknown) => (stream ? "pipe" : "ignore");
  const task = container.exec(query.getAll("command"), [pipeIf(stdin), pipeIf(stdout), pipeIf(stderr)]);
  socket.on("close", () => void task.stop("SIGKILL"));
  const { child } = task;
  // A command need not read all of its input.
  if (stdin && child.stdin) pipeline(stdin.received, child.stdin).catch(() => undefined);
  const [exitCode] = await Promise.all([task.exited, copy(child.stdout, stdout), copy(child.stderr, stderr)]);
  named("status")?.sent.write(JSON.stringify(statusOf(exitCode)));
  await Promise.all(streams.map(({ sent }) => finished(sent.end())));
  socket.end();
}
