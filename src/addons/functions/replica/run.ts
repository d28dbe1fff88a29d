import { once } from "node:events";
import { connect } from "../../../controller/connect.ts";
import { type Addresses, withEndpoints } from "../../../controller/endpoints.ts";
import { Metrics } from "../../../controller/metrics.ts";
import type { ClusterAccess } from "../../../kube/kubeconfig.ts";
import { pause, whenAborted } from "../../../util/async.ts";
import { UserError } from "../../../util/errors.ts";
import { findProgram, pathFolders } from "../../../util/programs.ts";
import { linkOf } from "../../../workloads/pod-link.ts";
import { createFront, type Host } from "./front.ts";
import { Replica, type ReplicaOptions } from "./replica.ts";

const PROGRAMS = ["workerd", "esbuild", "npm"];
/** With the time that it goes on taking requests, this fits a Pod's usual grace period. */
const LAST_REQUESTS_MS = 20_000;

export interface RuntimeOptions extends ReplicaOptions, Addresses {
  access: ClusterAccess;
  /** The addresses to take requests on are this link's, or else `host`. */
  linkName?: string;
  host?: string;
  port: number;
  /** How long it takes new requests after it is told to stop, while proxies hear of that. */
  drainMs: number;
}

/** Serves one Runtime's Functions, until the signal aborts and its requests have ended. */
export async function runRuntime(options: RuntimeOptions, signal: AbortSignal): Promise<void> {
  const { access, env, linkName, port, drainMs } = options;
  const missing = PROGRAMS.filter((name) => !findProgram(name, pathFolders(env)));
  if (missing.length > 0)
    throw new UserError(`cannot find ${missing.join(", ")}; use the image that deploy/functions builds`);
  const addresses = linkName === undefined ? [options.host] : linkOf(linkName).addresses;

  const metrics = new Metrics();
  const answers = metrics.counter("netloom_function_responses_total", "Answers to requests.", [
    "function",
    "code",
  ]);
  const client = connect(access, env, metrics);
  const replica = new Replica(client, metrics, options);
  const host: Host = {
    find: (name) => replica.find(name),
    onAnswer: (name, status) =>
      answers.inc({ function: replica.find(name) ? name : "", code: `${Math.floor(status / 100)}xx` }),
  };
  const servers = addresses.map((address) => ({ address, server: createFront(host) }));

  const whyNotReady = (): string | undefined =>
    replica.isReady ? undefined : "installing its Packages, and starting its Functions";
  await withEndpoints(options, metrics, whyNotReady, async () => {
    const running = replica.run();
    try {
      for (const { address, server } of servers) await once(server.listen(port, address), "listening");
      await whenAborted(signal);
      await pause(replica.isReady ? drainMs : 0);
    } finally {
      const closed = Promise.all(
        servers.map(({ server }) => new Promise((resolve) => server.close(resolve))),
      );
      const idle = setInterval(() => servers.map(({ server }) => server.closeIdleConnections()), 100);
      await Promise.race([closed, whenAborted(AbortSignal.timeout(LAST_REQUESTS_MS))]);
      clearInterval(idle);
      await client.transport.close();
      replica.stop();
      await running;
    }
  });
}
