import type { Command } from "commander";
import { POD_LINK } from "../agent/names.ts";
import { addDaemonOptions, type DaemonFlags, daemonOptions, metricsClientOption } from "./daemon.ts";
import { durationOption } from "./flags.ts";
import { shutdownSignal } from "./signals.ts";

interface Flags extends DaemonFlags {
  gateway: string;
  podName: string;
  namespace?: string;
  stateDir: string;
  link: string;
  drainTime: number;
}

export function addProxyCommand(program: Command): void {
  const proxy = program
    .command("proxy")
    .description("serve a Gateway with HAProxy; the operator runs this in Pods")
    .requiredOption("--gateway <name>", "the Gateway")
    .requiredOption("--pod-name <name>", "the name to report under")
    .option("--namespace <name>", "the Gateway's namespace (default: the Pod's or the context's)")
    .option("--state-dir <folder>", "for HAProxy's files and sockets", "/run/netloom")
    .option("--link <name>", "the link into the Network, which all traffic is bound to", POD_LINK)
    .addOption(durationOption("--drain-time <time>", "how long it takes connections after SIGTERM", "5s"));
  addDaemonOptions(proxy, { metrics: ":8080", probes: ":8081" }).addOption(metricsClientOption()).action(run);
}

async function run(flags: Flags): Promise<void> {
  const signal = shutdownSignal();
  // Loaded here, so that --help and other commands start quickly.
  const { runProxy } = await import("../gateway/proxy/proxy.ts");
  const options = await daemonOptions(flags);
  const { gateway, podName: pod, stateDir: dir, link: linkName, drainTime: drainMs } = flags;
  const namespace = flags.namespace ?? options.access.namespace;
  await runProxy({ ...options, namespace, gateway, pod, dir, linkName, drainMs }, signal);
}
