import { type ChildProcess, type IOType, spawn } from "node:child_process";
import { constants } from "node:os";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Netns } from "../../agent/linux/netns.ts";
import type { Environment } from "../../util/programs.ts";
import { onMachine } from "./root.ts";

/** Where a container's commands run. */
export interface Room {
  netns: Netns;
  flags: string[];
  env: Environment;
  logPath: string;
}

/** Its input, output and errors. */
export type Stdio = readonly (IOType | number)[];

const INFO_FD = 3;
const CANNOT_RUN = 128;

/** One command in a container. What it has started ends with it. */
export class Task {
  readonly child: ChildProcess;
  readonly exited: Promise<number>;
  readonly #pid: Promise<number | undefined>;

  constructor({ netns, flags, env }: Room, command: readonly string[], stdio: Stdio) {
    // A Pod's variables are for its command, and must not steer the programs that confine it.
    const variables = Object.entries(env).flatMap(([name, value]) =>
      value === undefined ? [] : ["--setenv", name, value],
    );
    const args = [...flags, ...variables, "--new-session", "--die-with-parent", "--info-fd", String(INFO_FD)];
    const child = spawn("nsenter", [`--net=${netns.path}`, "bwrap", ...args, "--", ...onMachine(command)], {
      stdio: [...stdio, "pipe"],
    });
    this.child = child;

    const info = child.stdio[INFO_FD];
    const told = info instanceof Readable ? text(info).catch(() => "") : Promise.resolve("");
    this.#pid = told.then((json) => Number(/"child-pid": *(\d+)/.exec(json)?.[1]) || undefined);
    this.exited = new Promise<number>((resolve) => {
      child.once("exit", (code, signal) =>
        resolve(signal ? CANNOT_RUN + constants.signals[signal] : (code ?? 1)),
      );
      child.once("error", () => resolve(CANNOT_RUN));
    }).finally(() => void this.#send("SIGKILL", -1));
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    // Its ID may be another's once it has ended.
    if ((await Promise.race([this.exited, this.#pid.then(() => "running")])) === "running")
      await this.#send(signal, 1);
  }

  /** To the process, or with -1 to its group. */
  async #send(signal: NodeJS.Signals, sign: 1 | -1): Promise<void> {
    const pid = await this.#pid;
    try {
      if (pid) process.kill(sign * pid, signal);
    } catch {
      // It has ended by itself.
    }
  }
}
