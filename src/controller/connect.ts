import { Client } from "../kube/client.ts";
import type { ClusterAccess } from "../kube/kubeconfig.ts";
import { Transport } from "../kube/transport.ts";
import type { Environment } from "../util/programs.ts";
import type { Metrics } from "./metrics.ts";

/** A client whose requests are counted. */
export function connect(access: ClusterAccess, env: Environment | undefined, metrics: Metrics): Client {
  return new Client(new Transport(access, { env, onResponse: (labels) => metrics.requests.inc(labels) }));
}
