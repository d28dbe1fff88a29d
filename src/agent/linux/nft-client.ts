import { type ChildProcess, fork } from "node:child_process";
import { packagePath } from "../../util/package.ts";
import type { NftReply, NftRequest } from "./nft-server.ts";

const SERVER = packagePath("dist/agent/linux/nft-server.js");

/** A script that takes longer than this gets a second process started, so that it holds up no other Network. */
const SLOW_MS = 300;
const MAX_PROCESSES = 2;
const SPARE_LINGERS_MS = 10_000;
const HUNG_MS = 300_000;

interface Job {
  request: NftRequest;
  resolve: (reply: NftReply) => void;
}

/** The processes that run nft scripts: usually one. Each takes one script at a time, so a crash fails only that one. */
export class NftServers {
  readonly #queue: Job[] = [];
  readonly #idle: ChildProcess[] = [];
  /** For each process at work, whether its script is slow. */
  readonly #busy = new Map<ChildProcess, boolean>();
  #spareTimer?: NodeJS.Timeout;

  run(request: NftRequest): Promise<NftReply> {
    return new Promise((resolve) => {
      this.#queue.push({ request, resolve });
      this.#dispatch();
    });
  }

  #dispatch(): void {
    const mayStart = (): boolean =>
      this.#busy.size < MAX_PROCESSES && [...this.#busy.values()].every(Boolean);
    while (this.#idle.length > 0 || mayStart()) {
      const job = this.#queue.shift();
      if (!job) return;
      this.#send(this.#idle.pop() ?? this.#start(), job);
    }
  }

  #start(): ChildProcess {
    const child = fork(SERVER, {
      execArgv: ["--max-semi-space-size=1"],
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    const forget = (): void => {
      if (this.#idle.includes(child)) this.#idle.splice(this.#idle.indexOf(child), 1);
    };
    child.on("error", forget).on("exit", forget).channel?.unref();
    return child;
  }

  #send(child: ChildProcess, { request, resolve }: Job): void {
    const onSlow = (): void => {
      this.#busy.set(child, true);
      this.#dispatch();
    };
    const timers = [setTimeout(onSlow, SLOW_MS), setTimeout(() => child.kill("SIGKILL"), HUNG_MS)];
    const finish = (reply: NftReply): void => {
      for (const timer of timers) clearTimeout(timer);
      child.off("message", answered).off("exit", crashed).off("error", crashed).unref();
      child.channel?.unref();
      this.#busy.delete(child);
      resolve(reply);
      this.#dispatch();
    };
    const crashed = (): void => finish({ error: "libnftables crashed" });
    const answered = (reply: NftReply): void => {
      this.#rest(child);
      finish(reply);
    };
    this.#busy.set(child, false);
    child.on("message", answered).on("exit", crashed).on("error", crashed).ref();
    child.send(request);
  }

  #rest(child: ChildProcess): void {
    if (this.#idle.push(child) < MAX_PROCESSES) return;
    clearTimeout(this.#spareTimer);
    this.#spareTimer = setTimeout(
      () => this.#idle.length > 1 && this.#idle.shift()?.disconnect(),
      SPARE_LINGERS_MS,
    ).unref();
  }
}
