import { type FSWatcher, mkdirSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import type { Source } from "../../api/object.ts";
import type { Lifetime } from "../../controller/context.ts";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL } from "../../kube/collection.ts";
import { formatCniStatus } from "../../node/pods.ts";
import { backoffMs, pause } from "../../util/async.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { sameData } from "../../util/json.ts";
import type { Logger } from "../../util/log.ts";
import { cniStatus } from "../views.ts";
import type { Goal, Problem } from "./chain.ts";
import { isNetloom } from "./conflist.ts";
import { surveyFolder } from "./folder.ts";
import { ASIDE, type CniSettings, installPlugin, socketIn, syncConfig } from "./install.ts";
import { PLUGIN_TYPE } from "./protocol.ts";

/** Catches what a watch misses, and ends ConfigRemoved. */
const RESYNC_MS = 2000;
/** A rival has stopped once the files have needed no repair for this long. It is well above the longest back-off. */
const QUIET_MS = 3000;
const FIRST_BACKOFF_MS = 10;
const MAX_BACKOFF_MS = 1000;

/** Keeps the plugin installed and chained. It stays installed when the agent stops, so Pods wait for the next one. */
export function installerTask(cni: CniSettings, enabledWhen?: Source<unknown>): Controller {
  const installer = new Installer(cni);
  let reported: string | undefined;
  return task({
    name: "agent-cni",
    enabledWhen,
    async run(ctx) {
      ctx.wakeAt(ctx.now + RESYNC_MS);
      const lifetime = ctx.lifetime();
      const { hasWritten, problem } = await installer.sync(lifetime, ctx.log);
      const status = formatCniStatus(problem);
      if (lifetime.signal.aborted) return;
      ctx.publish(cniStatus, [[ALL, status]]);
      if (status !== reported) logStatus(ctx.log, problem);
      reported = status;
      if (hasWritten) await pause(installer.backOffMs(), lifetime.signal);
    },
  });
}

function logStatus(log: Logger, problem: Problem | undefined): void {
  if (problem) log.error({ reason: problem.reason, error: problem.message }, "Pods cannot join Networks");
  else log.info("the CNI plugin is installed");
}

class Installer {
  readonly #cni: CniSettings;
  #watchers: FSWatcher[] = [];
  /** The executable's fingerprint when it was installed. */
  #installed?: string;
  /** The chain's file after the last pass. */
  #chain?: string;
  #removedAt = -Infinity;
  #writes = { lastAt: -Infinity, inARow: 0 };

  constructor(cni: CniSettings) {
    this.#cni = cni;
  }

  async sync(lifetime: Lifetime, log: Logger): Promise<{ hasWritten?: boolean; problem?: Problem }> {
    const { binDir, confDir } = this.#cni;
    try {
      for (const folder of [binDir, confDir]) mkdirSync(folder, { recursive: true });
      this.#watch([binDir, confDir], lifetime, log);
      const isCopied = await this.#syncExecutable();
      if (lifetime.signal.aborted) return {};
      const { isWritten, problem } = this.#syncConfig();
      return { hasWritten: isCopied || isWritten, problem };
    } catch (error) {
      const advice =
        "see that agent.cni.binDir and agent.cni.confDir can be written, and restart the agent if either was replaced";
      const message =
        error instanceof UserError
          ? error.message
          : `cannot install the CNI plugin (${messageOf(error)}); ${advice}`;
      return { problem: { reason: "PluginNotInstalled", message } };
    }
  }

  /** Anew in each pass, since a watch ends silently with its folder. */
  #watch(folders: readonly string[], { signal, wake }: Lifetime, log: Logger): void {
    const earlier = this.#watchers;
    this.#watchers = folders.flatMap((folder) => {
      try {
        return watch(folder, { persistent: false, signal }, (_event, name) => name !== ASIDE && wake()).on(
          "error",
          wake,
        );
      } catch (error) {
        log.debug({ error: messageOf(error) }, "cannot watch a CNI folder, so it is only polled");
        return [];
      }
    });
    for (const watcher of earlier) watcher.close();
  }

  async #syncExecutable(): Promise<boolean> {
    const path = join(this.#cni.binDir, PLUGIN_TYPE);
    if (this.#installed !== undefined && this.#installed === fingerprintOf(path)) return false;
    await installPlugin(this.#cni);
    this.#installed = fingerprintOf(path);
    return true;
  }

  #syncConfig(): { isWritten: boolean; problem?: Problem } {
    const { confDir, stateDir, isChained } = this.#cni;
    const goal: Goal = isChained ? { state: "chained", socket: socketIn(stateDir) } : { state: "unchained" };
    const { before, files, chain, problem } = syncConfig(confDir, goal);
    const isWritten = !sameData(Object.fromEntries(before), Object.fromEntries(files));
    const wasIntact = (name: string): boolean =>
      surveyFolder(before).own.some((file) => file.name === name && file.config?.plugins.some(isNetloom));
    if (isWritten && this.#chain && !wasIntact(this.#chain)) this.#removedAt = performance.now();
    this.#chain = chain;
    if (problem || performance.now() - this.#removedAt > QUIET_MS) return { isWritten, problem };
    const message = `something removes ${chain} from the CNI folder, or Netloom from that file; with Cilium, set cni.exclusive=false`;
    return { isWritten, problem: { reason: "ConfigRemoved", message } };
  }

  /** A rival undoes each repair at once, and the two would otherwise spin. */
  backOffMs(): number {
    const now = performance.now();
    const inARow = now - this.#writes.lastAt < QUIET_MS ? this.#writes.inARow + 1 : 1;
    this.#writes = { lastAt: now, inARow };
    return backoffMs(inARow, FIRST_BACKOFF_MS, MAX_BACKOFF_MS);
  }
}

function fingerprintOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && [stats.ino, stats.size, stats.mode, stats.mtimeMs].join();
}
