import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf, UserError } from "../util/errors.ts";
import type { Environment } from "../util/programs.ts";
import { run } from "../util/programs.ts";
import { withDebianPrograms } from "./debian.ts";
import { killWhere } from "./process.ts";

/** How to get into a sandbox, from any process. */
export interface SandboxHandle {
  pid: number;
  hasUserNamespace: boolean;
}

const runDeviceOf = (pid: number): number => lstatSync(`/proc/${pid}/root/run`).dev;

class NoNamespaces extends UserError {}

/** The command line that runs a program in the sandbox: in one of its network namespaces, or else in its own. */
export function enter(
  { pid, hasUserNamespace }: SandboxHandle,
  netns: string | undefined,
  command: readonly string[],
): [string, string[]] {
  const user = hasUserNamespace ? ["--user", "--preserve-credentials"] : [];
  const network = netns === undefined ? "--net" : `--net=/proc/${pid}/root/run/netns/${netns}`;
  return [
    "nsenter",
    [`--target=${pid}`, ...user, "--mount", network, `--wd=${process.cwd()}`, "--", ...command],
  ];
}

/** A network and a mount namespace with no link to the machine's, in which more namespaces can be made. */
export class Sandbox {
  readonly handle: SandboxHandle;
  readonly env: Environment;
  readonly #holder: ChildProcess;
  /** The device of its own /run. Until that is mounted, /run is the machine's, and says nothing about a process. */
  #runDevice?: number;

  private constructor(holder: ChildProcess, handle: SandboxHandle, env: Environment) {
    this.#holder = holder;
    this.handle = handle;
    this.env = env;
  }

  /** Root does without a user namespace if it can, since one limits the size of an nft transaction. */
  static async open(
    env: Environment,
    rootless = process.getuid?.() !== 0,
    beside?: SandboxHandle,
  ): Promise<Sandbox> {
    const user = rootless && !beside ? ["--user", "--map-root-user"] : [];
    // `cat` holds the namespaces, and ends with its input, so they never outlive this process for long.
    const args = [...user, "--net", "--mount", "cat"];
    // Only sandboxes that share a user namespace can have a link between them.
    const command: [string, string[]] = beside
      ? enter(beside, undefined, ["unshare", ...args])
      : ["unshare", args];
    const holder = spawn(...command, { env });
    const errors = text(holder.stderr);
    holder.stdin.on("error", () => undefined).write("\n");
    const isUp = await Promise.race([
      once(holder.stdout, "data").then(() => true),
      once(holder, "exit").then(() => false),
    ]);
    if (!isUp || holder.pid === undefined) {
      if (!rootless && !beside) return Sandbox.open(env, true);
      throw new NoNamespaces(
        `cannot make network namespaces (${(await errors).trim()}); allow user namespaces, or run as root`,
      );
    }

    const sandbox = new Sandbox(holder, { pid: holder.pid, hasUserNamespace: rootless }, env);
    await sandbox
      .run(undefined, ["mount", "-t", "tmpfs", "netloom-lab", "/run"])
      .catch(async (error: unknown) => {
        await sandbox.close();
        throw new NoNamespaces(
          `cannot mount inside a namespace (${messageOf(error)}); allow that, or run as root`,
        );
      });
    const device = runDeviceOf(holder.pid);
    if (device !== runDeviceOf(process.pid)) sandbox.#runDevice = device;
    return sandbox;
  }

  run(netns: string | undefined, command: readonly string[], input?: string): Promise<string> {
    return run(...enter(this.handle, netns, command), { env: this.env, input });
  }

  async ip(netns: string | undefined, commands: readonly string[]): Promise<void> {
    await this.run(netns, ["ip", "-batch", "-"], `${commands.join("\n")}\n`);
  }

  /** Ends whatever still runs inside, which frees every namespace. */
  async close(): Promise<void> {
    if (this.#holder.exitCode !== null || this.#holder.signalCode !== null) return;
    const mounts = (pid: number): string => readlinkSync(`/proc/${pid}/ns/mnt`);
    const networks = (pid: number): number => statSync(`/proc/${pid}/ns/net`).ino;
    const own = mounts(this.handle.pid);
    const named = `/proc/${this.handle.pid}/root/run/netns`;
    // Without a /run of its own, the names there are the machine's.
    const names = this.#runDevice !== undefined && existsSync(named) ? readdirSync(named) : [];
    const inside = new Set(names.map((name) => statSync(join(named, name)).ino));
    const ended = once(this.#holder, "exit");
    // What `exec` started has mounts of its own, and its network loses its name when the interface is deleted.
    killWhere(
      (pid) => mounts(pid) === own || inside.has(networks(pid)) || runDeviceOf(pid) === this.#runDevice,
    );
    await ended;
  }
}

/** Opens a sandbox that has the programs which nodes need. Throws NoNamespaces where there can be none. */
export async function openSandbox(
  env: Environment,
  rootless?: boolean,
  beside?: SandboxHandle,
): Promise<Sandbox> {
  if (process.platform !== "linux") throw new NoNamespaces("network namespaces need Linux");
  const programs = {
    ip: "iproute2",
    // Agents need only its library.
    nft: "nftables",
    conntrack: "conntrack",
    sysctl: "procps",
    arping: "iputils-arping",
    nsenter: "util-linux",
    unshare: "util-linux",
    setpriv: "util-linux",
    mount: "mount",
    ping: "iputils-ping",
  };
  return Sandbox.open(await withDebianPrograms(programs, env), beside?.hasUserNamespace ?? rootless, beside);
}
