import type { Kind, KubeObject, Scope } from "../api/object.ts";
import { getOrCreate } from "../util/collections.ts";
import type { Cache } from "./cache.ts";
import type { Client } from "./client.ts";
import { Discovery } from "./discovery.ts";
import { SharedWatch } from "./shared-watch.ts";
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
  readonly #shared = new Map<Kind, Map<string, { kind: Kind }>>();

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

  /** The one watch of this scope. It ends when its last reader releases it. */
  share<T extends KubeObject>(kind: Kind<T>, scope: Scope): SharedWatch<T> {
    const byScope = getOrCreate(this.#shared, kind, () => new Map<string, { kind: Kind }>());
    const id = JSON.stringify(scope);
    const found = byScope.get(id);
    if (isWatchOf(found, kind)) return found;

    const store = this.#cache.add({ ...kind, scope });
    const stopper = new AbortController();
    const stop = (): void => {
      stopper.abort();
      this.#signal.removeEventListener("abort", stop);
      this.#cache.remove(store.kind);
      byScope.delete(id);
    };
    const watch = new SharedWatch(kind, store, stop);
    byScope.set(id, watch);
    this.#signal.addEventListener("abort", stop);
    if (!this.#signal.aborted) void this.#watch(store, stopper.signal);
    return watch;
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

function isWatchOf<T extends KubeObject>(
  watch: { kind: Kind } | undefined,
  kind: Kind<T>,
): watch is SharedWatch<T> {
  return watch?.kind === kind;
}
