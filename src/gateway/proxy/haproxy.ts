import { readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chunked } from "../../util/collections.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { sameData } from "../../util/json.ts";
import type { Logger } from "../../util/log.ts";
import type { Environment } from "../../util/programs.ts";
import type { Section } from "../haproxy/backends.ts";
import type { Link } from "../haproxy/binds.ts";
import { configurationOf, type Rendering, type Servers, serversFor, tunnelsFor } from "../haproxy/render.ts";
import type { Pools } from "../wire.ts";
import { CONFIG_FILE, Master } from "./master.ts";
import { commandsFor, parseServers } from "./servers.ts";
import { Tunnels } from "./tunnels.ts";

/** Each long connection keeps its worker alive, so many reloads would use up memory. */
const MAX_LEAVING = 32;
const LEAVING_TIMEOUT_MS = 1000;
const COMMANDS_IN_A_LINE = 40;
const RENDERED_FILE = /\.(map|pem|list|lua)$/;
const RENDERED_SOCKET = /^[\da-f]+\.sock$/;

export interface HAProxyOptions {
  dir: string;
  link: Link;
  env: Environment;
  log: Logger;
  /** The file descriptor for the access log. */
  accessLog: number;
}

interface Worker {
  sections: Section[];
  /** Those that it was last given. */
  servers: Servers;
}

/** Keeps a HAProxy as rendered: by a reload where the text differs, and otherwise by commands. */
export class HAProxy {
  /** Rejects if it ends after it has served. */
  readonly crashed: Promise<never>;
  reloads = 0;
  readonly #options: HAProxyOptions;
  readonly #workers = new Map<number, Worker>();
  readonly #tunnels: Tunnels;
  #onCrash?: (error: unknown) => void;
  #master?: Master;
  #pools: Pools = new Map();
  #following = Promise.resolve();
  #loaded?: { rendering: Rendering; worker: number };
  /** HAProxy neither confirmed nor refused it, so it may be what serves. */
  #unanswered?: Rendering;

  constructor(options: HAProxyOptions) {
    this.#options = options;
    this.#tunnels = new Tunnels(options);
    this.crashed = new Promise((_resolve, reject) => (this.#onCrash = reject));
    this.crashed.catch(() => undefined);
  }

  get isServing(): boolean {
    return this.#loaded !== undefined;
  }

  get sections(): readonly Section[] {
    return this.#loaded?.rendering.sections ?? [];
  }

  /** Throws if HAProxy refuses it. What was loaded before then serves on. */
  async load(rendering: Rendering, pools: Pools): Promise<void> {
    const { head, sections } = this.#loaded?.rendering ?? {};
    const isSame = head === rendering.head && sameData(sections, rendering.sections);
    if (this.#unanswered || !isSame || !(await this.#renew(rendering))) await this.#reload(rendering, pools);
  }

  async setEndpoints(pools: Pools): Promise<void> {
    const [master, loaded] = [this.#master, this.#loaded];
    if (!master || !loaded) return;
    this.#pools = pools;
    await this.#keepTunnels(pools);
    if (this.#unanswered || !(await this.#repair(master, loaded.worker)))
      await this.#reload(this.#unanswered ?? loaded.rendering, pools);
    // One that ends just then leaves its question unanswered, so nothing waits for this.
    this.#following = this.#following.then(() => this.#repairLeaving(master)).catch(() => undefined);
  }

  /** The answer of the current worker. */
  async ask(command: string): Promise<string> {
    return this.#master && this.#loaded ? this.#master.ask(this.#loaded.worker, [command]) : "";
  }

  async stop(signal: "SIGUSR1" | "SIGTERM"): Promise<void> {
    this.#onCrash = undefined;
    await this.#master?.stop(signal);
    await this.#tunnels.keep(new Map());
  }

  async #reload(rendering: Rendering, pools: Pools): Promise<void> {
    const { dir, link } = this.#options;
    const servers = serversFor(rendering.sections, pools, link);
    const text = configurationOf(rendering, servers);
    const present = readdirSync(dir).filter((name) => RENDERED_FILE.test(name));
    for (const name of present.filter((one) => !rendering.files.has(one))) rmSync(join(dir, name));
    const kept = new Set(present);
    for (const [name, content] of [
      ...rendering.files,
      ...rendering.certificates,
      [CONFIG_FILE, text] as const,
    ]) {
      if (kept.has(name) && rendering.files.has(name)) continue;
      writeFileSync(join(dir, "next"), content, { mode: 0o600 });
      renameSync(join(dir, "next"), join(dir, name));
    }

    await this.#keepTunnels(pools, rendering.sections);
    const master = this.#master ?? new Master(this.#options);
    const worker = await (this.#master ? master.reload() : master.started()).catch((error: unknown) => {
      if (!(error instanceof UserError)) this.#unanswered = rendering;
      throw error;
    });
    this.#unanswered = undefined;
    if (!this.#master) master.ended.catch((error: unknown) => this.#onCrash?.(error));
    this.#master = master;
    this.#loaded = { rendering, worker };
    this.#workers.set(worker, { sections: rendering.sections, servers });
    this.reloads++;
    for (const name of readdirSync(dir))
      if (RENDERED_SOCKET.test(name) && !rendering.sockets.has(name)) rmSync(join(dir, name));
    await this.#endOldest(master);
  }

  #keepTunnels(pools: Pools, coming: readonly Section[] = []): Promise<void> {
    const all = [coming, ...[...this.#workers.values()].map(({ sections }) => sections)];
    return this.#tunnels.keep(new Map(all.flatMap((sections) => tunnelsFor(sections, pools))));
  }

  /** Gives the running worker the certificates that have changed. Says whether it took them all. */
  async #renew(rendering: Rendering): Promise<boolean> {
    const [master, loaded] = [this.#master, this.#loaded];
    if (!master || !loaded) return false;
    for (const [name, pem] of rendering.certificates) {
      const isDue = loaded.rendering.certificates.get(name) !== pem;
      if (isDue && !(await master.replaceCertificate(loaded.worker, name, pem))) return false;
    }
    loaded.rendering = rendering;
    return true;
  }

  /** Forgets the workers that have ended, too. */
  async #leaving(master: Master): Promise<number[]> {
    const known = [...this.#workers.keys()];
    const { current, leaving } = await master.processes();
    for (const pid of known) if (pid !== current && !leaving.includes(pid)) this.#workers.delete(pid);
    return leaving;
  }

  async #endOldest(master: Master): Promise<void> {
    for (const worker of (await this.#leaving(master)).slice(0, -MAX_LEAVING)) {
      this.#options.log.warn(
        { worker },
        "too many earlier workers still have connections; ending the oldest",
      );
      try {
        process.kill(worker, "SIGTERM");
      } catch (error) {
        this.#options.log.debug({ error: messageOf(error) }, "it had ended");
      }
    }
  }

  /** Each idle connection of a worker that is leaving may bring one more request. */
  async #repairLeaving(master: Master): Promise<void> {
    for (const pid of await this.#leaving(master)) {
      const worker = this.#workers.get(pid);
      if (worker && !sameData(flat(worker.servers), flat(this.#wantedOn(worker))))
        await this.#repair(master, pid, LEAVING_TIMEOUT_MS).catch(() => undefined);
    }
  }

  #wantedOn({ sections }: Worker): Servers {
    return serversFor(sections, this.#pools, this.#options.link);
  }

  /** Says whether the worker then has just the servers that it should. */
  async #repair(master: Master, pid: number, timeoutMs?: number): Promise<boolean> {
    const worker = this.#workers.get(pid);
    if (!worker) return false;
    const wanted = this.#wantedOn(worker);
    const ask = (commands: readonly string[]): Promise<string> => master.ask(pid, commands, timeoutMs);
    const look = async (): Promise<ReturnType<typeof commandsFor>> =>
      commandsFor(parseServers(await ask(["show servers state"])), wanted);
    const { needed, tidying } = await look();
    for (const line of chunked([...needed, ...tidying], COMMANDS_IN_A_LINE)) await ask(line);
    const isRight = needed.length === 0 || (await look()).needed.length === 0;
    if (isRight) worker.servers = wanted;
    return isRight;
  }
}

const flat = (servers: Servers): string[][] => [...servers.values()].map((some) => [...some.keys()]);
