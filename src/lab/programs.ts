import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { UserError } from "../util/errors.ts";
import type { Environment } from "../util/programs.ts";
import { findProgram, isExecutable, pathFolders } from "../util/programs.ts";

export const KUBERNETES = "1.34.3";
export const COREDNS = "1.8.4";
const ETCD = "3.4.16";
const CNI_PLUGINS = "1.3.0";
const HELM = "4.2.0";

/** Programs that come from conda-forge together, into one folder of the cache. */
export interface Toolset<Name extends string> {
  folder: string;
  packages: readonly string[];
  programs: readonly Name[];
  /** Where the packages put them, if not in `bin`. */
  within?: string;
  /** No other version will do, so PATH is not searched. */
  isExact?: boolean;
}

export const CLUSTER_TOOLS = {
  folder: `kubernetes-${KUBERNETES}-etcd-${ETCD}`,
  packages: [`kubernetes-server=${KUBERNETES}`, `kubernetes-client=${KUBERNETES}`, `etcd=${ETCD}`],
  programs: ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"],
} as const;

export const HELM_TOOLS = {
  folder: `helm-${HELM}`,
  packages: [`kubernetes-helm=${HELM}`],
  programs: ["helm"],
} as const;

export const DNS_TOOLS = {
  folder: `coredns-${COREDNS}`,
  packages: [`coredns=${COREDNS}`],
  programs: ["coredns"],
} as const;

export const CNI_TOOLS = {
  folder: `cni-plugins-${CNI_PLUGINS}`,
  packages: [`cni-plugins=${CNI_PLUGINS}`],
  programs: ["ptp", "host-local"],
  within: "lib/cni",
  isExact: true,
} as const;

/** Gives the path of each program of a toolset. */
export type Programs<Name extends string> = (name: Name) => string;
export type ClusterPrograms = Programs<(typeof CLUSTER_TOOLS.programs)[number]>;

const INSTALLERS = ["micromamba", "mamba", "conda"];

/** Finds programs in KUBEBUILDER_ASSETS or on PATH. If any is missing, the pinned set goes into the cache. */
export async function ensurePrograms<Name extends string>(
  tools: Toolset<Name>,
  env: Environment,
): Promise<Programs<Name>> {
  const assets = env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : [];
  const path = tools.isExact ? [] : pathFolders(env);
  const cache = join(cacheFolder(env), tools.folder);
  const missingFrom = (folders: string[]): Name[] =>
    tools.programs.filter((name) => !findProgram(name, folders));

  let folders = [...assets, ...path];
  if (missingFrom(folders).length > 0) {
    // The pinned programs are known to work together, so they go before strays on PATH.
    folders = [...assets, programsIn(cache, tools), ...path];
    const missing = missingFrom(folders);
    if (missing.length > 0) await install(tools, missing, cache, env);
  }
  return (name) => findProgram(name, folders) ?? name;
}

const programsIn = (cache: string, { within = "bin" }: Toolset<string>): string => join(cache, within);

export function cacheFolder(env: Environment): string {
  return join(env.XDG_CACHE_HOME || join(env.HOME ?? homedir(), ".cache"), "netloom");
}

async function install(
  tools: Toolset<string>,
  missing: string[],
  cache: string,
  env: Environment,
): Promise<void> {
  const onPath = INSTALLERS.map((name) => findProgram(name, pathFolders(env)));
  // A shell hook often stands in for the installer, and leaves its real path in one of these.
  const installer = [...onPath, env.MAMBA_EXE, env.CONDA_EXE].find((path) => path && isExecutable(path));
  const packages = tools.packages.join(" ");
  if (!installer) {
    throw new UserError(
      `cannot find ${missing.join(", ")}. Install micromamba, mamba or conda, and Netloom fetches them from ` +
        `conda-forge (${packages}). Or put your own ${tools.isExact ? "" : "on PATH, or "}in the folder that KUBEBUILDER_ASSETS names.`,
    );
  }

  console.error(`Fetching ${packages} from conda-forge into ${cache}. This happens once.`);
  mkdirSync(dirname(cache), { recursive: true });
  // Installed aside and then moved, so that a run that was cut short leaves nothing half done.
  const scratch = mkdtempSync(`${cache}.partial-`);
  try {
    const prefix = join(scratch, "env");
    const args = ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    const child = spawn(installer, [...args, ...tools.packages], { env, stdio: ["ignore", 2, 2] });
    await once(child, "exit");
    if (child.exitCode !== 0)
      throw new UserError(`${installer} could not install ${packages}; its output is above`);
    if (tools.programs.every((name) => findProgram(name, [programsIn(cache, tools)]))) return;
    rmSync(cache, { recursive: true, force: true });
    renameSync(prefix, cache);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
