import type { Cache } from "../kube/cache.ts";
import type { Client } from "../kube/client.ts";
import type { EventRecorder } from "../kube/events.ts";
import type { Watches } from "../kube/watches.ts";
import type { Logger } from "../util/log.ts";
import type { Metrics } from "./metrics.ts";

/** What all controllers of one process share. */
export interface Runtime {
  readonly client: Client;
  readonly cache: Cache;
  readonly watches: Watches;
  readonly events: EventRecorder;
  readonly metrics: Metrics;
  readonly log: Logger;
  /** The process's own. */
  readonly namespace: string;
  /** The passes that are running now. None of them rejects. */
  readonly running: Set<Promise<void>>;
}
