import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { connect } from "node:net";
import { pause, whenAborted } from "../../util/async.ts";
import type { ContainerSpec, Handler, Probe } from "./spec.ts";
import { type Room, Task } from "./task.ts";

export interface Subject {
  spec: ContainerSpec;
  room: Room;
  /** The Pod's address in the cluster. */
  host: string;
}

/** Runs a probe or a hook once, from the node as the kubelet does. */
export async function passes(
  handler: Handler,
  { spec, room, host }: Subject,
  signal: AbortSignal,
): Promise<boolean> {
  const { exec, httpGet, tcpSocket, grpc, sleep } = handler;
  if (sleep) return pause(sleep.seconds * 1000, signal).then(() => true);
  if (exec) {
    const task = new Task(room, exec.command, ["ignore", "ignore", "ignore"]);
    void whenAborted(signal).then(() => task.stop("SIGKILL"));
    return (await task.exited) === 0;
  }

  const asked = (httpGet ?? tcpSocket ?? grpc)?.port;
  const port =
    typeof asked === "number" ? asked : spec.ports.find(({ name }) => name === asked)?.containerPort;
  if (port === undefined) return false;
  if (!httpGet) {
    const socket = connect({ host, port, signal }).on("error", () => undefined);
    return once(socket, "connect")
      .then(
        () => true,
        () => false,
      )
      .finally(() => socket.destroy());
  }
  const headers = Object.fromEntries(httpGet.httpHeaders.map(({ name, value }) => [name, value]));
  // The kubelet does not check a Pod's certificate either.
  const options = {
    host,
    port,
    path: httpGet.path,
    headers,
    signal,
    agent: false,
    rejectUnauthorized: false,
  };
  return new Promise<boolean>((resolve) => {
    (httpGet.scheme === "HTTPS" ? https : http)
      .get(options, (response) =>
        resolve((response.on("error", () => undefined).resume().statusCode ?? 500) < 400),
      )
      .on("error", () => resolve(false));
  }).catch(() => false);
}

/** Gives a probe's verdict whenever enough results in a row agree, until the signal aborts. */
export async function* verdicts(
  probe: Probe,
  subject: Subject,
  signal: AbortSignal,
): AsyncGenerator<boolean> {
  await pause(probe.initialDelaySeconds * 1000, signal);
  let last: boolean | undefined;
  let inARow = 0;
  while (!signal.aborted) {
    const interval = pause(probe.periodSeconds * 1000, signal);
    const passed = await passes(probe, subject, AbortSignal.timeout(probe.timeoutSeconds * 1000));
    inARow = passed === last ? inARow + 1 : 1;
    last = passed;
    if (!signal.aborted && inARow >= (passed ? probe.successThreshold : probe.failureThreshold)) yield passed;
    await interval;
  }
}
