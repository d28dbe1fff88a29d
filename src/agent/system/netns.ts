import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inParallel } from "../../util/async.ts";
import { messageOf } from "../../util/errors.ts";
import { run } from "../../util/programs.ts";
import type { Batches, Tool } from "../ip/entries.ts";
import { TOOLS } from "../ip/entries.ts";
import { TABLE } from "../names.ts";
import type { Listed } from "../nft/diff.ts";
import { nftScript, parseListing } from "../nft/diff.ts";
import type { Table } from "../nft/table.ts";

export const NETNS_DIR = "/run/netns";

/** A network namespace that programs can be run in: a named one, or the node's own. */
export class Netns {
  readonly name?: string;

  constructor(name?: string) {
    this.name = name;
  }

  get exists(): boolean {
    return this.name === undefined || existsSync(join(NETNS_DIR, this.name));
  }

  /** The command line that runs a program in it. `ip netns exec` would also remount /sys, which is slower. */
  command(program: string, args: readonly string[]): [string, string[]] {
    if (this.name === undefined) return [program, [...args]];
    return ["nsenter", [`--net=${join(NETNS_DIR, this.name)}`, program, ...args]];
  }

  run(program: string, args: readonly string[], lines?: readonly string[]): Promise<string> {
    return run(...this.command(program, args), { input: lines && `${lines.join("\n")}\n` });
  }

  /** Goes on after a command that fails, so that one bad entry holds up no others, and throws at the end. */
  async batch(tool: Tool, commands: readonly string[]): Promise<void> {
    const [program = tool, ...flags] = tool.split(" ");
    if (commands.length > 0) await this.run(program, [...flags, "-force", "-batch", "-"], commands);
  }

  async batches(batches: Batches): Promise<void> {
    await inParallel(TOOLS, (tool) => this.batch(tool, batches[tool]), 1);
  }

  /** Brings the agent's table from `before` to `after` in one transaction. Without `before` it is rewritten whole. */
  async applyTable(before: Table | Listed | undefined, after: Table): Promise<void> {
    const script = nftScript(before ?? parseListing(await this.listTable()), after);
    if (script.length > 0) await this.run("nft", ["-f", "-"], script);
  }

  /** Empty if there is no such table. */
  async listTable(): Promise<string> {
    return this.run("nft", ["--terse", "list", "table", "inet", TABLE]).catch((error: unknown) => {
      if (messageOf(error).includes("No such file or directory")) return "";
      throw error;
    });
  }

  async sysctl(settings: Readonly<Record<string, number>>): Promise<void> {
    await this.run("sysctl", [
      "-q",
      "-w",
      ...Object.entries(settings).map(([key, value]) => `${key}=${value}`),
    ]);
  }
}

export const HOST = new Netns();

export function listNetns(): string[] {
  return existsSync(NETNS_DIR) ? readdirSync(NETNS_DIR) : [];
}

/** Whether the node's own namespace has this link. /sys may show another namespace's. */
export function hostHasLink(name: string): boolean {
  return existsSync(`/proc/sys/net/ipv4/conf/${name}`);
}

/** Whether the kernel takes IPv6 router advertisements on this link of the node's, only because it does not forward. */
export function acceptsAdvertisements(link: string): boolean {
  const dir = `/proc/sys/net/ipv6/conf/${link}`;
  const setting = (name: string): number => Number(readFileSync(join(dir, name), "utf8"));
  return existsSync(dir) && setting("accept_ra") === 1 && setting("forwarding") === 0;
}
