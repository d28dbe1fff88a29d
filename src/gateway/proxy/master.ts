import { type ChildProcess, spawn } from "node:child_process";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { pollUntil } from "../../util/async.ts";
import { UserError } from "../../util/errors.ts";
import type { Logger } from "../../util/log.ts";
import type { Environment } from "../../util/programs.ts";
import { OVERDUE } from "../haproxy/deadline.ts";

export const CONFIG_FILE = "haproxy.cfg";
const SOCKET = "master.sock";
const ANSWER_TIMEOUT_MS = 10_000;
/** Alerts for a request that ran out of time, and for a question to a worker that has just ended. */
const HARMLESS = [OVERDUE, "Cannot transfer the fd"];

export interface Processes {
  reloads: number;
  hasFailed: boolean;
  current?: number;
  /** Those that finish their connections, oldest first. */
  leaving: number[];
}

/** Reads the answer to `show proc`. */
export function parseProcesses(answer: string): Processes | undefined {
  const [head = "", current = "", old = ""] = answer.split(/^# .*/m);
  const [, reloads, failures] = /master +(\d+) \[failed: (\d+)\]/.exec(head) ?? [];
  if (reloads === undefined) return undefined;
  const workersIn = (part: string): number[] =>
    [...part.matchAll(/^(\d+) +worker +(\d+)/gm)]
      .sort((a, b) => Number(b[2]) - Number(a[2]))
      .map(([, pid]) => Number(pid));
  return {
    reloads: Number(reloads),
    hasFailed: failures !== "0",
    current: workersIn(current)[0],
    leaving: workersIn(old),
  };
}

/** HAProxy's master process, which starts a new worker for each configuration. */
export class Master {
  /** Rejects when it ends. */
  readonly ended: Promise<never>;
  readonly #dir: string;
  readonly #child: ChildProcess;
  #firstAlert: string | undefined;
  #isStopping = false;

  constructor({
    dir,
    env,
    log,
    accessLog,
  }: { dir: string; env: Environment; log: Logger; accessLog: number }) {
    this.#dir = dir;
    const args = ["-W", "-db", "-S", `unix@${SOCKET},mode,600`, "-f", CONFIG_FILE];
    const child = spawn("haproxy", args, { cwd: dir, env, stdio: ["ignore", accessLog, "pipe"] });
    this.#child = child;
    if (!child.stderr) throw new Error("HAProxy has no stderr");
    createInterface(child.stderr).on("line", (line) => {
      const alert =
        !HARMLESS.some((words) => line.includes(words)) && /^\[ALERT\][^:]*: (.*)/.exec(line)?.[1];
      if (alert) this.#firstAlert ??= alert;
      log[alert && !this.#isStopping ? "error" : "debug"]({ line }, "HAProxy");
    });
    this.ended = new Promise((_resolve, reject) => {
      child.once("error", ({ message }) =>
        reject(new UserError(`cannot run haproxy (${message}); install it`)),
      );
      child.once("close", (code, signal) =>
        reject(new UserError(`HAProxy ended with ${signal ?? code}: ${this.#why}`)),
      );
    });
    this.ended.catch(() => undefined);
  }

  get #why(): string {
    return this.#firstAlert ?? "see the log";
  }

  /** Resolves with its worker, once that answers. If this throws, HAProxy has ended. */
  async started(): Promise<number> {
    try {
      return await this.#outcome(0);
    } catch (error) {
      // It would share its ports with the next one, and serve this configuration for ever.
      await this.stop("SIGTERM");
      throw error;
    }
  }

  /** Resolves with the new worker. If HAProxy refuses the file, this throws and the worker before serves on. */
  async reload(): Promise<number> {
    const { reloads } = await this.processes();
    this.#firstAlert = undefined;
    this.#child.kill("SIGUSR2");
    return this.#outcome(reloads + 1);
  }

  async processes(): Promise<Processes> {
    const found = parseProcesses(await this.#send("show proc;quit\n"));
    if (!found) throw new Error("HAProxy's master is busy");
    return found;
  }

  ask(worker: number, commands: readonly string[], timeoutMs?: number): Promise<string> {
    return this.#send(`${commands.map((command) => `@!${worker} ${command}`).join(";")};quit\n`, timeoutMs);
  }

  /** Says whether the worker now uses it. */
  async replaceCertificate(worker: number, name: string, pem: string): Promise<boolean> {
    // An empty line ends a payload, so it must have none.
    await this.#send(`@!${worker} set ssl cert ${name} <<\n${pem.trim().replace(/\n\s+/g, "\n")}\n\nquit\n`);
    return (await this.ask(worker, [`commit ssl cert ${name}`])).includes("Success!");
  }

  /** SIGUSR1 lets connections finish. Resolves once it has ended. */
  async stop(signal: "SIGUSR1" | "SIGTERM"): Promise<void> {
    this.#isStopping = true;
    this.#child.kill(signal);
    await this.ended.catch(() => undefined);
  }

  async #outcome(reloads: number): Promise<number> {
    const look = async (): Promise<Processes | false> => {
      // Its socket is gone while it starts itself again.
      const found = await Promise.race([this.ended, this.processes().catch(() => undefined)]);
      return found !== undefined && found.reloads >= reloads && found;
    };
    const { hasFailed, current } = await pollUntil("HAProxy to load", look, { intervalMs: 20 });
    if (hasFailed || current === undefined)
      throw new UserError(`HAProxy refused the configuration: ${this.#why}`);
    await this.ask(current, ["show version"]);
    return current;
  }

  #send(lines: string, timeoutMs = ANSWER_TIMEOUT_MS): Promise<string> {
    const socket = connect(join(this.#dir, SOCKET));
    socket.setTimeout(timeoutMs, () => socket.destroy(new Error("HAProxy does not answer")));
    socket.write(lines);
    return text(socket);
  }
}
