import { existsSync, watch } from "node:fs";
import { copyFile, link, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, UserError } from "../util/errors.ts";
import { run } from "../util/programs.ts";
import { chainedTo, configsAmong, OWN_CONFIG } from "./conflist.ts";
import { PLUGIN_TYPE } from "./protocol.ts";

export interface CniSettings {
  /** The executable to install. */
  plugin: string;
  binDir: string;
  confDir: string;
  /** Otherwise something else calls the plugin, such as Multus. */
  isChained: boolean;
  /** Holds the socket and what the agent knows of each Pod. The node must see it at the same path. */
  stateDir: string;
  /** Without them, the addresses of the Service kube-dns. */
  clusterDns?: string[];
}

export const socketIn = (stateDir: string): string => join(stateDir, "cni.sock");

/** A runtime may read a file at any moment, so each is made aside and then moved. */
async function place(path: string, make: (aside: string) => Promise<unknown>): Promise<void> {
  const aside = `${path}.new`;
  await rm(aside, { force: true });
  await make(aside);
  await rename(aside, path);
  // Renaming a link over another of the same file leaves both.
  await rm(aside, { force: true });
}

export async function installPlugin({ plugin, binDir }: CniSettings): Promise<void> {
  if (!existsSync(plugin))
    throw new UserError(
      `there is no CNI plugin at ${plugin}; make it with \`netloom agent build-plugin ${plugin}\``,
    );
  await mkdir(binDir, { recursive: true });
  await place(join(binDir, PLUGIN_TYPE), async (aside) => {
    await link(plugin, aside).catch(() => copyFile(plugin, aside));
    // Once it is chained, a plugin that cannot start, as from a noexec mount, would stop every Pod of the node.
    await run(aside, [], { env: {} }).catch((error: unknown) => {
      throw new UserError(`the CNI plugin does not run from ${binDir}: ${messageOf(error)}`);
    });
  });
}

/** Keeps Netloom's configuration in step with the cluster's, unless that cannot be read. Gives what it wrote, if anything. */
export async function syncConfig(confDir: string, stateDir: string): Promise<string | undefined> {
  const own = join(confDir, OWN_CONFIG);
  const [primary] = configsAmong(await readdir(confDir));
  if (primary === undefined) {
    // A runtime calls its node ready once there is any configuration.
    await unchain(confDir);
    throw new Error(`${confDir} has no CNI configuration to chain Netloom to yet`);
  }
  const wanted = chainedTo(primary, await readFile(join(confDir, primary), "utf8"), socketIn(stateDir));
  const present = await readFile(own, "utf8").catch(() => undefined);
  if (present === wanted) return undefined;
  await place(own, (aside) => writeFile(aside, wanted, { mode: 0o600 }));
  return wanted;
}

export async function watchConfigs(
  confDir: string,
  onChange: () => void,
  signal: AbortSignal,
): Promise<void> {
  await mkdir(confDir, { recursive: true });
  watch(confDir, { signal }, onChange).on("error", onChange);
}

export function unchain(confDir: string): Promise<void> {
  return rm(join(confDir, OWN_CONFIG), { force: true });
}

/** The configuration goes first, so that the runtime never calls a plugin that is missing. */
export async function uninstall({ binDir, confDir, stateDir }: CniSettings): Promise<void> {
  await unchain(confDir);
  await rm(join(binDir, PLUGIN_TYPE), { force: true });
  for (const path of [socketIn(stateDir), join(stateDir, "pods")])
    await rm(path, { recursive: true, force: true });
}
