import { type Kind, type KubeObject, keyOf } from "../api/object.ts";
import { backoffMs, pause } from "../util/async.ts";
import { getOrCreate } from "../util/collections.ts";
import { messageOf } from "../util/errors.ts";
import type { Logger } from "../util/log.ts";
import type { Client, WatchEvent } from "./client.ts";
import type { ScopedIndex } from "./scoped-index.ts";
import { type Store, versionOf } from "./store.ts";
import type { Waiter } from "./subscriptions.ts";
import { type Mirror, Watcher } from "./watcher.ts";

const MAX_LISTS_AT_ONCE = 4;
/** With more keys waiting than this, one list of the whole kind is quicker than a list for each. */
const MAX_NARROW_LISTS = 64;
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 5000;

/** The objects under one key, which stay in the cache for as long as any reader holds them. */
export class Demand {
  /** That of its last list. The events up to there are in it already. */
  version?: bigint;
  /** Of its lists, in a row. */
  failures = 0;
  readonly readers = new Set<Waiter>();
  readonly key: string;
  readonly #onUnused: (demand: Demand) => void;

  constructor(key: string, onUnused: (demand: Demand) => void) {
    this.key = key;
    this.#onUnused = onUnused;
  }

  /** False until its first list is in, which wakes the reader. */
  acquire(reader: Waiter): boolean {
    this.readers.add(reader);
    return this.version !== undefined;
  }

  release(reader: Waiter): void {
    if (this.readers.delete(reader) && this.readers.size === 0) this.#onUnused(this);
  }
}

type Change<T> = Exclude<WatchEvent<T>, { type: "BOOKMARK" }>;

/** One watch of a whole kind, of which only the objects that are in demand are kept. A new key costs one narrow list. */
export class DemandWatch<T extends KubeObject> implements Mirror<T> {
  readonly kind: Kind<T>;
  readonly #client: Client;
  readonly #store: Store<T>;
  readonly #index: ScopedIndex<T>;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  readonly #demands = new Map<string, Demand>();
  readonly #unlisted = new Set<Demand>();
  /** For each list that is on its way: the latest event of each object since it was asked for. */
  readonly #overtaking = new Set<Map<string, Change<T>>>();
  /** Absent while there is no watch. `heard` is the last version that it brought. */
  #stream?: { heard?: string };
  #stopper?: AbortController;
  #fetches = 0;

  constructor(client: Client, store: Store<T>, index: ScopedIndex<T>, log: Logger, signal: AbortSignal) {
    this.kind = store.kind;
    this.#client = client;
    this.#store = store;
    this.#index = index;
    this.#log = log;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#stopper?.abort());
  }

  demand(key: string): Demand {
    return getOrCreate(this.#demands, key, () => {
      const demand = new Demand(key, this.#drop);
      this.#schedule([demand]);
      if (!this.#stopper && !this.#signal.aborted) {
        this.#stopper = new AbortController();
        void new Watcher(this.#client, this, this.#log).run(this.#stopper.signal);
      }
      return demand;
    });
  }

  async load(): Promise<string> {
    this.#stream = undefined;
    const stopper = this.#stopper;
    const version = await this.#client.versionOf(this.kind);
    if (stopper?.signal.aborted) return version;
    this.#stream = {};
    // Versions go backwards when etcd is restored.
    for (const demand of this.#demands.values()) demand.version &&= -1n;
    this.#schedule(this.#demands.values());
    return version;
  }

  apply(event: WatchEvent<T>): void {
    if (!this.#stream) return;
    this.#stream.heard = event.object.metadata.resourceVersion;
    if (event.type === "BOOKMARK") return;
    const [key, version] = [keyOf(event.object), versionOf(event.object)];
    for (const events of this.#overtaking) events.set(key, event);

    const cached = this.#store.items.get(key);
    if (cached && version <= (this.#demandFor(cached)?.version ?? -1n)) return;
    const listedAt = this.#demandFor(event.object)?.version;
    if (listedAt !== undefined && listedAt < version) this.#store.apply(event);
    // It has moved to a key that is not in demand, or whose list will have it.
    else if (cached) this.#store.apply({ type: "DELETED", object: cached });
  }

  #demandFor(object: T): Demand | undefined {
    const key = this.#index.keyOf(object);
    return typeof key === "string" ? this.#demands.get(key) : undefined;
  }

  #cachedUnder({ key }: Demand): T[] {
    return [...this.#store.by(this.#index).members(key).values()];
  }

  readonly #drop = (demand: Demand): void => {
    this.#demands.delete(demand.key);
    this.#unlisted.delete(demand);
    for (const object of this.#cachedUnder(demand)) this.#store.apply({ type: "DELETED", object });
    if (this.#demands.size > 0) return;
    this.#stopper?.abort();
    this.#stopper = undefined;
    this.#stream = undefined;
  };

  /** Waits for a turn of the event loop, so that keys which are asked for together are listed together. */
  #schedule(demands: Iterable<Demand>): void {
    for (const demand of demands) this.#unlisted.add(demand);
    setImmediate(() => {
      const stream = this.#stream;
      if (!stream || this.#signal.aborted) return;
      while (this.#unlisted.size > 0 && this.#fetches < MAX_LISTS_AT_ONCE) {
        // One tenant's objects may be why a list has failed, so its keys are then tried apart.
        const untried = [...this.#unlisted].filter(({ failures }) => failures === 0);
        const due = untried.length > MAX_NARROW_LISTS ? untried : [...untried, ...this.#unlisted].slice(0, 1);
        for (const demand of due) this.#unlisted.delete(demand);
        this.#fetches++;
        void this.#fetch(due, stream).catch((error: unknown) => this.#retry(due, error));
      }
    });
  }

  #isLive(demand: Demand): boolean {
    return this.#demands.get(demand.key) === demand;
  }

  async #fetch(demands: readonly Demand[], stream: { heard?: string }): Promise<void> {
    const events = new Map<string, Change<T>>();
    this.#overtaking.add(events);
    try {
      const wanted = new Set<Demand | undefined>(demands);
      const [first, ...others] = demands;
      const scope = first && others.length === 0 ? this.#index.scopeOf(first.key) : {};
      // A server whose cache lags would refuse every try.
      const notOlderThan = first?.failures ? undefined : stream.heard;
      const { items, resourceVersion } = await this.#client.list(
        this.kind,
        { ...scope, notOlderThan },
        (object) => (wanted.has(this.#demandFor(object)) ? object : undefined),
      );
      const live = demands.filter((demand) => this.#isLive(demand));
      if (this.#stream === stream) this.#fill(live, items, BigInt(resourceVersion), events);
    } finally {
      this.#overtaking.delete(events);
      this.#fetches--;
      this.#schedule([]);
    }
  }

  async #retry(demands: readonly Demand[], error: unknown): Promise<void> {
    const failures = Math.max(...demands.map((demand) => ++demand.failures));
    const details = { kind: this.kind.name, error: messageOf(error) };
    this.#log[failures === 3 ? "warn" : "debug"](details, "cannot list; trying again");
    await pause(backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS), this.#signal);
    this.#schedule(demands.filter((demand) => this.#isLive(demand)));
  }

  #fill(
    demands: readonly Demand[],
    items: readonly T[],
    version: bigint,
    events: ReadonlyMap<string, Change<T>>,
  ): void {
    const latest = new Map(items.map((object) => [keyOf(object), object]));
    for (const [key, { type, object }] of events) {
      if (versionOf(object) <= version) continue;
      if (type === "DELETED") latest.delete(key);
      else latest.set(key, object);
    }
    const filled = new Set<Demand | undefined>(demands);
    for (const [key, object] of latest) if (!filled.has(this.#demandFor(object))) latest.delete(key);

    for (const object of demands.flatMap((demand) => this.#cachedUnder(demand)))
      if (!latest.has(keyOf(object))) this.#store.apply({ type: "DELETED", object });
    for (const [key, object] of latest) {
      // Another key's list may have shown where it has moved since.
      const cached = this.#store.items.get(key);
      const hasMoved =
        cached && !filled.has(this.#demandFor(cached)) && versionOf(cached) > versionOf(object);
      if (!hasMoved) this.#store.apply({ type: "MODIFIED", object });
    }
    for (const demand of demands) {
      const isFirst = demand.version === undefined;
      demand.version = version;
      demand.failures = 0;
      if (isFirst) for (const reader of demand.readers) reader.wake();
    }
  }
}
