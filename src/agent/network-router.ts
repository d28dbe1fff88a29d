import type { InForce, NodeReport } from "../api/node-report.ts";
import { unique } from "../util/collections.ts";
import { sameData } from "../util/json.ts";
import type { Attached } from "./desired/attachments.ts";
import type { Desired } from "./desired/router.ts";
import { HealthChecks } from "./health/checks.ts";
import { Probes } from "./health/probes.ts";
import type { NodeSettings } from "./settings.ts";
import type { Uplinked } from "./state.ts";
import type { Netns } from "./system/netns.ts";
import { Router } from "./system/router.ts";

/** What the last sync that succeeded put into the kernel. */
export interface Synced {
  inForce: InForce;
  attachments: Attached[];
  /** The addresses of each Pod that is wired, by its container ID. */
  pods: Record<string, string[]>;
}

export interface RouterStatus extends Uplinked {
  network: string;
  /** Grows whenever the node's own namespace must follow a change. */
  revision: number;
  /** How often its link to the node has been made, which takes the node's routes with it. */
  linksMade: number;
  /** The public addresses that may be in the kernel, also from a sync that is running or has failed. */
  held: string[];
  /** The container IDs of the Pods that the last sync, or the one that is running, wires. */
  containers: string[];
  synced?: Synced;
  error?: string;
}

/** One Network's router on this node with its health checks, and how far they have come. */
export class NetworkRouter {
  status: RouterStatus;
  readonly health: HealthChecks;
  /** Asks for a sync. */
  wake = (): void => undefined;
  repairAt?: number;
  readonly #router: Router;
  readonly #probes: Probes;
  #links = new Set<string>();

  constructor(networkId: number, network: string, settings: NodeSettings, reported?: NodeReport["spec"]) {
    // What an earlier agent routed here stays, even if this one's first sync fails.
    const { addresses: publicAddresses = [], takesIn: announces = [] } = reported?.inForce ?? {};
    const uplinked = { networkId, publicAddresses, announces };
    this.status = {
      ...uplinked,
      network,
      revision: 0,
      linksMade: 0,
      held: reported?.held ?? [],
      containers: [],
    };
    this.#router = new Router(networkId, settings);
    this.#probes = new Probes(this.#router.netns);
    this.health = new HealthChecks(this.#probes, reported?.inForce, () => this.wake());
  }

  get netns(): Netns {
    return this.#router.netns;
  }

  /** Notes what a sync is about to put into the kernel, and says what is new in that. */
  begin({ router }: Desired): { hasNewWorkload: boolean; hasNewAddress: boolean } {
    const { held, containers, synced } = this.status;
    const pods = podsOf(router);
    // Even if this sync fails, a Pod that has left must not count as wired when it comes back.
    const staying = Object.entries(synced?.pods ?? {}).filter(([id]) => id in pods);
    this.#update({
      synced: synced && { ...synced, pods: Object.fromEntries(staying) },
      held: unique([...held, ...router.publicAddresses]),
      containers: unique([...containers, ...Object.keys(pods)]),
    });
    return {
      hasNewWorkload: router.workloads.some(({ link }) => !this.#links.has(link)),
      hasNewAddress: router.publicAddresses.some((ip) => !synced?.inForce.addresses.includes(ip)),
    };
  }

  async apply({ router, announces }: Desired, result: Omit<Synced, "pods">): Promise<void> {
    const { publicAddresses, workloads } = router;
    const pods = podsOf(router);
    try {
      await this.#change(() => this.#router.apply(router));
    } finally {
      const last = this.status;
      const isSame = sameData([last.publicAddresses, last.announces], [publicAddresses, announces]);
      const revision = last.revision + (isSame && last.synced && !last.error ? 0 : 1);
      this.#update({ publicAddresses, announces, revision, containers: Object.keys(pods) });
    }
    this.#links = new Set(workloads.map(({ link }) => link));
    this.#update({ held: publicAddresses, synced: { ...result, pods }, error: undefined });
  }

  fail(error: string): void {
    this.#update({ error });
  }

  /** Compares the kernel with what should be there. The next sync makes up for a repair that failed half way. */
  repair(): Promise<void> {
    return this.#change(() => this.#router.repair()).finally(() => this.wake());
  }

  /** Resolves once nothing works in its namespace any more. */
  retire(): Promise<void> {
    this.health.run([]);
    return this.#router.retire();
  }

  async #change(step: () => Promise<boolean>): Promise<void> {
    const wasThere = this.netns.exists;
    try {
      if (await step())
        this.#update({ linksMade: this.status.linksMade + 1, revision: this.status.revision + 1 });
    } finally {
      // The prober would keep a deleted namespace alive, and with it the Network's ID taken.
      if (!wasThere) this.#probes.stop();
    }
  }

  #update(changes: Partial<RouterStatus>): void {
    this.status = { ...this.status, ...changes };
  }
}

function podsOf({ workloads }: Desired["router"]): Synced["pods"] {
  return Object.fromEntries(
    workloads.flatMap(({ sandbox, ips }) => (sandbox ? [[sandbox.containerId, ips]] : [])),
  );
}
