import { packagePath } from "../util/package.ts";
import type { Cluster } from "./cluster.ts";
import { awsEnvironment } from "./moto.ts";
import { freePorts } from "./ports.ts";
import { type Daemon } from "./process.ts";

export const NETLOOM = packagePath("dist/cli/main.js");
/** As in the image. */
export const NODE_OPTIONS = "--max-semi-space-size=16";

export interface LaunchedOperator {
  daemon: Daemon;
  /** Where it serves probes and metrics. */
  probeUrl: string;
  metricsUrl: string;
  /** Resolves once its cache is full. */
  ready(): Promise<void>;
}

/** Starts the built operator on a lab cluster. `flags` override its addresses, and those override `args`. */
export async function launchOperator(
  cluster: Pick<Cluster, "kubeconfig" | "launch" | "awsEndpoint">,
  flags: readonly string[] = [],
  name = "operator",
  args: readonly string[] = ["operator", "--leader-elect=false"],
): Promise<LaunchedOperator> {
  const [probes, metrics] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`);
  const daemon = cluster.launch(
    name,
    process.execPath,
    [
      NODE_OPTIONS,
      NETLOOM,
      ...args,
      `--kubeconfig=${cluster.kubeconfig}`,
      `--health-probe-bind-address=${probes}`,
      `--metrics-bind-address=${metrics}`,
      "--metrics-secure=false",
      "--webhook-bind-address=0",
      ...flags,
    ],
    awsEnvironment(cluster.awsEndpoint),
  );
  const probeUrl = `http://${probes}`;
  const isReady = (): Promise<boolean> =>
    fetch(`${probeUrl}/readyz`).then(
      (response) => response.ok,
      () => false,
    );
  return { daemon, probeUrl, metricsUrl: `http://${metrics}/metrics`, ready: () => daemon.until(isReady) };
}
