import type { HealthChecks } from "./health/checks.ts";
import type { OwnKinds } from "./kinds.ts";
import type { AgentMetrics } from "./metrics.ts";
import type { Routers } from "./routers.ts";
import type { NodeSettings } from "./settings.ts";

/** What an agent's tasks share. */
export interface Agent {
  readonly settings: NodeSettings;
  readonly own: OwnKinds;
  readonly routers: Routers;
  readonly health: HealthChecks;
  readonly metrics: AgentMetrics;
  /** The time until the kernel is next compared with what should be there. */
  nextRepairMs(): number;
}
