import { type Command, Option } from "commander";
import type { Addresses, BindAddress } from "../controller/endpoints.ts";
import type { ClusterAccess } from "../kube/kubeconfig.ts";
import { LOG_ENCODINGS, LOG_LEVELS, type LogOptions } from "../util/log-options.ts";
import type { Environment } from "../util/programs.ts";
import { bindOption, boolean } from "./flags.ts";
/** The flags that the operator and the agent share. */
export interface DaemonFlags {
  kubeconfig?: string;
  context?: string;
  metricsBindAddress: BindAddress | false;
  metricsSecure?: boolean;
  metricsClientCertificate?: string;
  healthProbeBindAddress: BindAddress | false;
  logLevel: LogOptions["level"];
  logEncoding: LogOptions["encoding"];
}

export function addDaemonOptions(command: Command, ports: { metrics: string; probes: string }): Command {
  return command
    .option("--kubeconfig <file>", "else KUBECONFIG, the Pod's service account, or ~/.kube/config")
    .option("--context <name>", "the kubeconfig context to use")
    .addOption(bindOption("--metrics-bind-address <host:port>", "where to serve /metrics", ports.metrics))
    .addOption(
      bindOption(
        "--health-probe-bind-address <host:port>",
        "where to serve /healthz and /readyz",
        ports.probes,
      ),
    )
    .addOption(
      new Option("--log-level <level>", "the least level to log").choices(LOG_LEVELS).default("info"),
    )
    .addOption(
      new Option("--log-encoding <format>", "the format of log lines").choices(LOG_ENCODINGS).default("json"),
    );
}

/** For the processes whose metrics name every tenant. */
export function metricsSecureOption(): Option {
  return new Option("--metrics-secure [bool]", "serve /metrics over HTTPS, to those whom RBAC allows")
    .argParser(boolean)
    .preset("true")
    .default(true);
}

/** For the processes that run in tenants' Pods. */
export function metricsClientOption(): Option {
  return new Option("--metrics-client-certificate <pem>", "serve /metrics over HTTPS, only to this client");
}

export async function daemonOptions(
  flags: DaemonFlags,
): Promise<Addresses & { access: ClusterAccess; env: Environment }> {
  // Loaded here, so that --help and other commands start quickly.
  const { loadAccess } = await import("../kube/kubeconfig.ts");
  const { createLogger } = await import("../util/log.ts");
  const { env } = process;
  return {
    access: loadAccess({ kubeconfig: flags.kubeconfig, context: flags.context, env }),
    env,
    log: createLogger({ level: flags.logLevel, encoding: flags.logEncoding }),
    metricsAddress: flags.metricsBindAddress || undefined,
    isMetricsSecure: flags.metricsSecure,
    metricsClientCertificate: flags.metricsClientCertificate,
    probeAddress: flags.healthProbeBindAddress || undefined,
  };
}
