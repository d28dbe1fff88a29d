import { ClusterNode } from "../api/builtin.ts";
import { connect } from "../controller/connect.ts";
import type { Addresses } from "../controller/endpoints.ts";
import { withEndpoints } from "../controller/endpoints.ts";
import { Manager, type ManagerOptions } from "../controller/manager.ts";
import { Metrics } from "../controller/metrics.ts";
import type { ClusterAccess } from "../kube/kubeconfig.ts";
import { UsageError } from "../util/errors.ts";
import type { Environment } from "../util/programs.ts";
import { Webhook, type WebhookOptions } from "../workloads/webhook/server.ts";
import { exportInventory } from "./monitoring/inventory.ts";

interface OperatorOptions extends Omit<ManagerOptions, "client" | "metrics">, Addresses {
  access: ClusterAccess;
  env: Environment;
  webhook?: WebhookOptions;
}

/** Runs the controllers, with probes, metrics and the webhook, until the signal aborts. */
export function runOperator(options: OperatorOptions, signal: AbortSignal): Promise<void> {
  const metrics = new Metrics();
  const client = connect(options.access, options.env, metrics);
  const manager = new Manager({ ...options, client, metrics });
  exportInventory(manager);
  const webhook = options.webhook && new Webhook(options.webhook, manager.runtime);
  if (webhook && !manager.kinds.includes(ClusterNode))
    throw new UsageError("the webhook needs the controller node-label");
  const run = (): Promise<void> => manager.run(signal);
  return withEndpoints(
    options,
    metrics,
    () => manager.whyNotReady ?? webhook?.whyNotReady,
    () => (webhook ? webhook.during(run) : run()),
    () => client.transport,
  );
}
