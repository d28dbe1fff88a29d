import { mkdirSync } from "node:fs";
import { connect } from "../../controller/connect.ts";
import { type Addresses, withEndpoints } from "../../controller/endpoints.ts";
import { Manager } from "../../controller/manager.ts";
import { Metrics } from "../../controller/metrics.ts";
import { ALL } from "../../kube/collection.ts";
import type { ClusterAccess } from "../../kube/kubeconfig.ts";
import { pause, whenAborted } from "../../util/async.ts";
import type { Environment } from "../../util/programs.ts";
import { linkOf } from "../../workloads/pod-link.ts";
import { PEER_PORT, type Report } from "../wire.ts";
import { applyTask, type Identity, loaded, sharedBy } from "./apply.ts";
import { HAProxy } from "./haproxy.ts";
import { keysTask } from "./keys.ts";
import { Limiter } from "./limiter/limiter.ts";
import { exportRoutes, exportTraffic } from "./metrics.ts";
import { reportTasks } from "./reports.ts";
import { UdpRelay } from "./udp.ts";

export interface ProxyOptions extends Identity, Addresses {
  access: ClusterAccess;
  env: Environment;
  dir: string;
  linkName: string;
  /** How long it takes new connections after it is told to stop, while nodes hear of that. */
  drainMs: number;
}

/** Serves one Gateway with HAProxy, until the signal aborts and its connections have ended. */
export async function runProxy(options: ProxyOptions, signal: AbortSignal): Promise<void> {
  const { access, env, dir, linkName, drainMs } = options;
  const placed = { ...options, link: linkOf(linkName), accessLog: process.stdout.fd };
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const metrics = new Metrics();
  const client = connect(access, env, metrics);
  const haproxy = new HAProxy(placed);
  const [address = ""] = placed.link.addresses;
  const limiter = new Limiter({ pod: options.pod, address, port: PEER_PORT });
  const udp = new UdpRelay({ link: placed.link, writeLog: (line) => process.stdout.write(line) });
  const shared = sharedBy(options);
  const controllers = [
    applyTask({ haproxy, udp }, shared, placed),
    keysTask(placed.link, shared),
    ...reportTasks(limiter, shared, options.pod),
  ];
  const manager = new Manager({ ...options, client, metrics, controllers, skipPreflight: true });
  const report = (): Report | undefined => manager.runtime.cache.collection(loaded).items.get(ALL)?.report;
  exportTraffic(metrics, haproxy, () => report() !== undefined && !report()?.error);
  exportRoutes(metrics, haproxy, udp);

  const whyNotReady = (): string | undefined =>
    haproxy.isServing ? undefined : (report()?.error ?? "waiting for its configuration");
  await withEndpoints(options, metrics, whyNotReady, async () => {
    await limiter.start(dir);
    const finished = new AbortController();
    const following = manager.run(finished.signal);
    try {
      await Promise.race([
        haproxy.crashed,
        whenAborted(signal).then(() => pause(haproxy.isServing ? drainMs : 0)),
      ]);
    } finally {
      finished.abort();
      await client.transport.close();
      await following;
      await haproxy.stop("SIGUSR1");
      udp.stop();
      limiter.stop();
    }
  });
}
