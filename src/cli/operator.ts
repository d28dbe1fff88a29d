import type { Command } from "commander";
import { MAX_NETWORK_ID } from "../api/limits.ts";
import type { Labels } from "../api/object.ts";
import type { BindAddress } from "../controller/endpoints.ts";
import { DEFAULT_SETTINGS, LEADER_LEASE } from "../operator/settings.ts";
import { UsageError } from "../util/errors.ts";
import { keepHeapTight } from "../util/heap.ts";
import { addDaemonOptions, type DaemonFlags, daemonOptions, metricsSecureOption } from "./daemon.ts";
import { bindOption, boolean, commaList, durationOption, integerFrom, repeatedLabel } from "./flags.ts";
import { shutdownSignal } from "./signals.ts";

interface Flags extends DaemonFlags {
  namespace?: string;
  leaderElect: boolean;
  leaderElectionLeaseDuration: number;
  leaderElectionRenewDeadline: number;
  leaderElectionRetryPeriod: number;
  controllers: string[];
  gcGracePeriod: number;
  addressHistory: number;
  addressHistoryLimit: number;
  awsRefreshPeriod: number;
  gatewayImage: string;
  gatewayReplicas: number;
  gatewayNodeLabel: Labels;
  functionsImage: string;
  clusterName: string;
  clusterGracePeriod: number;
  webhookBindAddress: BindAddress | false;
  webhookName: string;
  guardImage: string;
  minVni: number;
  maxVni: number;
}

export function addOperatorCommand(program: Command): void {
  const vni = integerFrom(1, MAX_NETWORK_ID);
  const operator = program
    .command("operator")
    .description("run the controllers")
    .option("--namespace <name>", "its own namespace, for Leases (default: the Pod's or the context's)")
    .option("--leader-elect [bool]", "run only while holding the leader Lease", boolean, true)
    .addOption(durationOption("--leader-election-lease-duration <time>", "how long a standby waits", "15s"))
    .addOption(
      durationOption("--leader-election-renew-deadline <time>", "how long a leader tries to renew", "10s"),
    )
    .addOption(durationOption("--leader-election-retry-period <time>", "time between attempts", "2s"))
    .option(
      "--controllers <list>",
      "* for all but functions and calico, name to add one, -name to leave one out",
      commaList,
      ["*"],
    )
    .addOption(durationOption("--gc-grace-period <time>", "how long a claim outlives a missing holder", "5m"))
    .addOption(
      durationOption(
        "--address-history <time>",
        "how long past holders of public addresses are kept",
        "720h",
      ),
    )
    .option(
      "--address-history-limit <number>",
      "the most past holders that are kept",
      integerFrom(1000, 10_000_000),
      DEFAULT_SETTINGS.addressHistoryLimit,
    )
    .addOption(
      durationOption("--aws-refresh-period <time>", "time between listings of AWS, which mend drift", "1m"),
    )
    .option("--gateway-image <image>", "the image of Gateways' proxies", DEFAULT_SETTINGS.gatewayImage)
    .option(
      "--gateway-replicas <count>",
      "how many proxies a new Gateway gets",
      integerFrom(1, 100),
      DEFAULT_SETTINGS.gatewayReplicas,
    )
    .option(
      "--gateway-node-label <label>",
      "one that the nodes of proxies and Runtimes in a Network must have; may be repeated",
      repeatedLabel,
      {},
    )
    .option("--functions-image <image>", "the image of Runtimes' Pods", DEFAULT_SETTINGS.functionsImage)
    .option("--cluster-name <name>", "what ServiceImports call this cluster", DEFAULT_SETTINGS.clusterName)
    .addOption(
      durationOption(
        "--cluster-grace-period <time>",
        "how long a joined cluster that does not answer keeps its endpoints",
        "5m",
      ),
    )
    .addOption(bindOption("--webhook-bind-address <host:port>", "where to serve the webhook for Pods", "0"))
    .option("--webhook-name <name>", "its MutatingWebhookConfiguration and Secret", "netloom-webhook")
    .option(
      "--guard-image <image>",
      "the image of the init container that it adds",
      DEFAULT_SETTINGS.gatewayImage,
    )
    .option("--min-vni <id>", "the lowest network ID", vni, DEFAULT_SETTINGS.minVni)
    .option("--max-vni <id>", "the highest network ID", vni, DEFAULT_SETTINGS.maxVni);
  addDaemonOptions(operator, { metrics: ":8080", probes: ":8081" })
    .addOption(metricsSecureOption())
    .addHelpText("after", "\nExample:\n  netloom operator --kubeconfig ~/.kube/config --log-encoding console")
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const signal = shutdownSignal();
  const { minVni, maxVni, leaderElectionLeaseDuration: leaseDurationMs } = flags;
  const { leaderElectionRenewDeadline: renewDeadlineMs, leaderElectionRetryPeriod: retryPeriodMs } = flags;
  if (minVni > maxVni) throw new UsageError("--min-vni must not be above --max-vni");
  if (!/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(flags.clusterName))
    throw new UsageError("--cluster-name must be a DNS label");
  if (flags.awsRefreshPeriod < 1000) throw new UsageError("--aws-refresh-period must be at least 1s");
  if (!(leaseDurationMs > renewDeadlineMs && renewDeadlineMs > retryPeriodMs && retryPeriodMs > 0)) {
    throw new UsageError(
      "the lease duration must be above the renew deadline, that above the retry period, and that above 0",
    );
  }

  keepHeapTight();
  // Loaded here, so that --help and other commands start quickly.
  const { allControllers, selectControllers } = await import("../operator/controllers.ts");
  const all = allControllers({
    minVni,
    maxVni,
    gcGracePeriodMs: flags.gcGracePeriod,
    addressHistoryMs: flags.addressHistory,
    addressHistoryLimit: flags.addressHistoryLimit,
    awsRefreshMs: flags.awsRefreshPeriod,
    gatewayImage: flags.gatewayImage,
    gatewayNodeLabels: flags.gatewayNodeLabel,
    gatewayReplicas: flags.gatewayReplicas,
    functionsImage: flags.functionsImage,
    isMetricsSecure: flags.metricsSecure !== false,
    clusterName: flags.clusterName,
    clusterGracePeriodMs: flags.clusterGracePeriod,
  });
  const controllers = selectControllers(all, flags.controllers);
  const { runOperator } = await import("../operator/operator.ts");

  const options = await daemonOptions(flags);
  const namespace = flags.namespace ?? options.access.namespace;
  const lease = { namespace, name: LEADER_LEASE };
  const election = flags.leaderElect ? { lease, leaseDurationMs, renewDeadlineMs, retryPeriodMs } : undefined;
  const { webhookBindAddress: address, webhookName: name, guardImage } = flags;
  const webhook = address ? { address, ref: { namespace, name }, guardImage } : undefined;
  await runOperator({ ...options, namespace, controllers, election, webhook }, signal);
}
