import type { Command } from "commander";
import type { BindAddress } from "../controller/endpoints.ts";
import { UsageError } from "../util/errors.ts";
import { addDaemonOptions, type DaemonFlags, daemonOptions, metricsClientOption } from "./daemon.ts";
import { bindOption, durationOption } from "./flags.ts";
import { shutdownSignal } from "./signals.ts";

interface Flags extends DaemonFlags {
  runtime: string;
  podUid: string;
  namespace?: string;
  stateDir: string;
  bindAddress: BindAddress | false;
  link?: string;
  drainTime: number;
}

export function addRuntimeCommand(program: Command): void {
  const runtime = program
    .command("runtime")
    .description("serve a Runtime's Functions with workerd; the operator runs this in Pods")
    .requiredOption("--runtime <name>", "the Runtime")
    .requiredOption("--pod-uid <uid>", "the UID to report under")
    .option("--namespace <name>", "the Runtime's namespace (default: the Pod's or the context's)")
    .option("--state-dir <folder>", "for Packages, bundles and sockets", "/run/netloom")
    .addOption(bindOption("--bind-address <host:port>", "where to take requests", ":8000"))
    .option("--link <name>", "take requests only on this link's addresses")
    .addOption(durationOption("--drain-time <time>", "how long it takes requests after SIGTERM", "5s"));
  addDaemonOptions(runtime, { metrics: ":8080", probes: ":8081" })
    .addOption(metricsClientOption())
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const signal = shutdownSignal();
  const { runtime, podUid, stateDir: dir, bindAddress, link: linkName, drainTime: drainMs } = flags;
  if (!bindAddress) throw new UsageError("--bind-address cannot be off");
  // Loaded here, so that --help and other commands start quickly.
  const { runRuntime } = await import("../addons/functions/replica/run.ts");
  const options = await daemonOptions(flags);
  const namespace = flags.namespace ?? options.access.namespace;
  await runRuntime(
    { ...options, ...bindAddress, namespace, runtime, podUid, dir, linkName, drainMs },
    signal,
  );
}
