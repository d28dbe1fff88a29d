import { readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chunked } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import { sameData } from "../../util/json.ts";
import type { Logger } from "../../util/log.ts";
import type { Environment } from "../../util/programs.ts";
import type { Section } from "../haproxy/backends.ts";
import type { Link } from "../haproxy/binds.ts";
import { configurationOf, type Rendering, serversFor, tunnelsFor } from "../haproxy/render.ts";
import type { Pools } from "../wire.ts";
import { CONFIG_FILE, Master } from "./master.ts";
import { commandsFor, parseServers } from "./servers.ts";
import { Tunnels } from "./tunnels.ts";

/** Each long connection keeps its worker alive, so many reloads would use up memory. */
const MAX_LEAVING = 32;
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

/** Keeps a HAProxy as rendered: by a reload where the text differs, and otherwise by commands. */
export class HAProxy {
  /** Rejects if it ends after it has served. */
  readonly crashed: Promise<never>;
  reloads = 0;
  readonly #options: HAProxyOptions;
  readonly #sections = new Map<number, Section[]>();
  readonly #tunnels: Tunnels;
  #onCrash?: (error: unknown) => void;
  #master?: Master;
  #loaded?: { rendering: Rendering; worker: number };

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
    if (!isSame || !(await this.#renew(rendering))) await this.#reload(rendering, pools);
  }

  /** Workers that are leaving get the endpoints too, since each of their idle connections may bring one more request. */
  async setEndpoints(pools: Pools): Promise<void> {
    const [master, loaded] = [this.#master, this.#loaded];
    if (!master || !loaded) return;
    await this.#keepTunnels(pools);
    if (!(await this.#repair(master, loaded.worker, pools))) await this.#reload(loaded.rendering, pools);

    const { current, leaving } = await master.processes();
    for (const worker of this.#sections.keys())
      if (worker !== current && !leaving.includes(worker)) this.#sections.delete(worker);
    for (const worker of leaving) await this.#repair(master, worker, pools).catch(() => undefined);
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
    const text = configurationOf(rendering, serversFor(rendering.sections, pools, link));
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
    const worker = await (this.#master ? master.reload() : master.started());
    if (!this.#master) master.ended.catch((error: unknown) => this.#onCrash?.(error));
    this.#master = master;
    this.#loaded = { rendering, worker };
    this.#sections.set(worker, rendering.sections);
    this.reloads++;
    for (const name of readdirSync(dir))
      if (RENDERED_SOCKET.test(name) && !rendering.sockets.has(name)) rmSync(join(dir, name));
    await this.#endOldest(master);
  }

  #keepTunnels(pools: Pools, coming: readonly Section[] = []): Promise<void> {
    const all = [coming, ...this.#sections.values()];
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

  async #endOldest(master: Master): Promise<void> {
    for (const worker of (await master.processes()).leaving.slice(0, -MAX_LEAVING)) {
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

  /** Says whether the worker then has just the servers that it should. */
  async #repair(master: Master, worker: number, pools: Pools): Promise<boolean> {
    const wanted = serversFor(this.#sections.get(worker) ?? [], pools, this.#options.link);
    const look = async (): Promise<ReturnType<typeof commandsFor>> =>
      commandsFor(parseServers(await master.ask(worker, ["show servers state"])), wanted);
    const { needed, tidying } = await look();
    for (const line of chunked([...needed, ...tidying], COMMANDS_IN_A_LINE)) await master.ask(worker, line);
    return needed.length === 0 || (await look()).needed.length === 0;
  }
}
