// Prometheus shows a client certificate to the Pods that Netloom runs for tenants. A tenant could replay a token.

import { ENTRIES, Secret, textOf } from "../api/gateway-parts.ts";
import { type Kind, named, refKey } from "../api/object.ts";
import type { Context } from "../controller/context.ts";
import { selfSigned } from "../util/certificates.ts";

/** The chart makes it empty, and its PodMonitor names it. */
export const METRICS_CLIENT = "netloom-metrics-client";

export const MetricsClientSecret: Kind<Secret> = {
  ...Secret,
  local: true,
  scope: named({ name: METRICS_CLIENT }),
  transform: undefined,
};

export interface MetricsSettings {
  isMetricsSecure: boolean;
}

/** The certificate that those Pods are to ask for, as PEM. Nothing if their metrics are for anyone. */
export async function ensureMetricsClient(
  ctx: Context<Secret, Secret>,
  { isMetricsSecure }: MetricsSettings,
): Promise<string | undefined> {
  if (!isMetricsSecure) return undefined;
  const metadata = { namespace: ctx.operatorNamespace, name: METRICS_CLIENT };
  const present = ctx.get(MetricsClientSecret, refKey(metadata));
  const chain = present && textOf(present, ENTRIES.chain);
  if (chain) return chain;
  const { cert, key } = await selfSigned(METRICS_CLIENT);
  const data = { [ENTRIES.chain]: btoa(cert), [ENTRIES.key]: btoa(key) };
  await (present
    ? ctx.update(MetricsClientSecret, { ...present, data })
    : ctx.create(MetricsClientSecret, { metadata, data }));
  return cert;
}
