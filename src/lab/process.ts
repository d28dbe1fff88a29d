import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { pollUntil } from "../util/async.ts";
import { UserError } from "../util/errors.ts";
import type { Environment } from "../util/programs.ts";

const running = new Set<ChildProcess>();

function killRunning(): void {
  for (const child of running) child.kill("SIGKILL");
}

/** A server that logs to a file, and does not outlive this process. */
export class Daemon {
  readonly logPath: string;
  /** Resolves with the exit code, or the signal that ended it. */
  readonly exited: Promise<number | string>;
  readonly #name: string;
  readonly #child: ChildProcess;

  constructor(program: string, args: readonly string[], logPath: string, env: Environment = {}) {
    this.logPath = logPath;
    this.#name = basename(logPath, ".log");
    const log = openSync(logPath, "a");
    const child = spawn(program, args, { stdio: ["ignore", log, log], env });
    closeSync(log);
    this.#child = child;

    if (!process.listeners("exit").includes(killRunning)) process.on("exit", killRunning);
    running.add(child);
    this.exited = new Promise((resolve) => {
      const settle = (outcome: number | string): void => {
        running.delete(child);
        resolve(outcome);
      };
      child.once("exit", (code, signal) => settle(code ?? signal ?? "unknown"));
      child.once("error", (error) => settle(error.message));
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get isRunning(): boolean {
    return running.has(this.#child);
  }

  get log(): string {
    return readFileSync(this.logPath, "utf8");
  }

  /** Waits for `isReady`. If the program ends first, fails at once with the end of its log. */
  async until(isReady: () => Promise<boolean> | boolean): Promise<void> {
    await pollUntil(`${this.#name} to start`, async () => {
      if (this.isRunning) return isReady();
      const tail = this.log.trimEnd().split("\n").slice(-10).join("\n");
      throw new UserError(`${this.#name} ended (${await this.exited}):\n${tail}`);
    });
  }

  signal(name: NodeJS.Signals): void {
    this.#child.kill(name);
  }

  stop(signal: NodeJS.Signals = "SIGKILL"): Promise<number | string> {
    this.signal(signal);
    return this.exited;
  }
}

/** Kills the processes that pass a test, and returns how many. One that cannot be looked at is not ours. */
export function killWhere(test: (pid: number) => boolean): number {
  const pids = readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && pid !== process.pid);
  return pids.filter((pid) => {
    try {
      return test(pid) && process.kill(pid, "SIGKILL");
    } catch {
      return false;
    }
  }).length;
}

export function groupOf(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  return Number(stat.slice(stat.lastIndexOf(")")).split(" ")[3]);
}
