import type { Kind, KubeObject } from "../api/object.ts";
import { getOrCreate } from "../util/collections.ts";
import type { Cache } from "./cache.ts";
import type { Client } from "./client.ts";
import { type Demand, DemandWatch } from "./demand.ts";
import { Discovery } from "./discovery.ts";
import type { ScopedIndex } from "./scoped-index.ts";
import type { Store } from "./store.ts";
import { Watcher } from "./watcher.ts";

const EMPTY_LIST = { items: [], resourceVersion: "0" };

/** Fills a cache, until the signal aborts. */
export class Watches {
  readonly discovery: Discovery;
  readonly #client: Client;
  readonly #cache: Cache;
  readonly #signal: AbortSignal;
  readonly #namespace: string;
  readonly #running = new Map<Kind, Promise<void>>();
  readonly #onDemand = new Map<Kind, { demand(key: string): Demand }>();

  /** `namespace` is the process's own, for `local` kinds. */
  constructor(client: Client, cache: Cache, signal: AbortSignal, namespace: string) {
    this.discovery = new Discovery(client.transport, signal);
    this.#client = client;
    this.#cache = cache;
    this.#signal = signal;
    this.#namespace = namespace;
  }

  /** Watches these kinds from now on, and resolves once each has had its first list. */
  async sync(kinds: readonly Kind[]): Promise<void> {
    for (const kind of kinds)
      void getOrCreate(this.#running, kind, () => this.#watch(this.#cache.store(kind), this.#signal));
    await Promise.all(kinds.map((kind) => this.#cache.store(kind).whenSynced()));
  }

  /** The objects under one key of an `onDemand` kind. All keys of a kind share one watch. */
  demand<T extends KubeObject>(index: ScopedIndex<T>, key: string): Demand {
    const { source } = index;
    const start = (): DemandWatch<T> =>
      new DemandWatch(this.#client, this.#cache.store(source), index, this.#cache.log, this.#signal);
    return getOrCreate(this.#onDemand, source, start).demand(key);
  }

  async #watch<T extends KubeObject>(store: Store<T>, signal: AbortSignal): Promise<void> {
    const { kind } = store;
    const showEmpty = (): void => store.replace(EMPTY_LIST);
    if (kind.optional) await this.discovery.whenServed([kind], showEmpty);
    if (kind.supersededBy && (await this.discovery.isServed(kind.supersededBy))) return showEmpty();
    const scope = { namespace: kind.local ? this.#namespace : undefined, ...kind.scope };
    await new Watcher(this.#client, store, this.#cache.log, { scope }).run(signal);
  }
}
