import { isTerminating, type Kind, type KubeObject, keyOf, type Scope } from "../api/object.ts";
import { pause } from "../util/async.ts";
import { deepFreeze } from "../util/json.ts";
import type { Client, Listing, WatchEvent } from "./client.ts";
import { Collection } from "./collection.ts";

/** One of our own writes that the watch has not delivered yet. */
interface Ahead {
  version: bigint;
  /** A deletion has no version of its own, so it is known by the UID that it removed. */
  deletedUid?: string;
}

const CATCH_UP_TIMEOUT_MS = 30_000;

/** The objects of one kind: what the watch has delivered, overlaid with our own newer writes. */
export class Store<T extends KubeObject> extends Collection<T> {
  readonly kind: Kind<T>;
  readonly #ahead = new Map<string, Ahead>();
  readonly #waiters = new Set<() => void>();
  readonly #sent = new Set<{ key: string }>();
  #position = -1n;

  constructor(kind: Kind<T>) {
    super(kind);
    this.kind = kind;
  }

  /** Whether the first list is in. */
  get isSynced(): boolean {
    return this.#position >= 0n;
  }

  whenSynced(): Promise<void> {
    return this.#until(() => this.isSynced);
  }

  /** Lists its objects afresh, and gives the version of that list. */
  async load(client: Client, scope?: Scope): Promise<string> {
    const listing = await client.list(this.kind, scope, (item) => this.#preview(item));
    this.replace(listing);
    return listing.resourceVersion;
  }

  /**
   * Stores an object of a list that is still coming, and returns the copy to keep.
   * The first list is shown as it comes, since nobody acts before it is whole. A later one shares what is unchanged.
   */
  #preview(object: T): T {
    const key = keyOf(object);
    if (this.#position < 0n) this.#put(key, object);
    const cached = this.items.get(key);
    return cached && isSameVersion(cached, object) ? cached : object;
  }

  /** Swaps in a whole list. What it lacks was deleted while we were not watching. */
  replace({ items, resourceVersion }: Listing<T>): void {
    const position = BigInt(resourceVersion);
    // Versions go backwards when etcd is restored, and then our writes are gone too.
    if (position < this.#position) this.#ahead.clear();

    const listed = new Map(items.map((object) => [keyOf(object), object]));
    for (const key of new Set([...this.items.keys(), ...this.#ahead.keys(), ...listed.keys()])) {
      this.#observe(key, listed.get(key), position);
    }
    this.#advance(position);
  }

  apply(event: WatchEvent<T>): void {
    const version = BigInt(event.object.metadata.resourceVersion);
    if (event.type !== "BOOKMARK") {
      this.#observe(keyOf(event.object), event.type === "DELETED" ? undefined : event.object, version);
    }
    this.#advance(version);
  }

  /** Whether a create, update or patch of ours to that key is on its way. No read can tell what it will leave. */
  isBeingWritten(key: string): boolean {
    return [...this.#sent].some((write) => write.key === key);
  }

  whileWriting<R>(key: string, outcome: Promise<R>): Promise<R> {
    const write = { key };
    this.#sent.add(write);
    return outcome.finally(() => this.#sent.delete(write));
  }

  /** Stores the reply to a write. Once this resolves, reads show that write or something newer. */
  async written(object: T): Promise<void> {
    if (isTerminating(object) && !object.metadata.finalizers?.length) return this.deleted(object);
    const version = versionOf(object);
    if (this.kind.ordered) return this.#catchUp(() => this.#position >= version);

    const key = keyOf(object);
    if (version <= this.#position || this.#isBehind(key, object, version)) return;
    this.#ahead.set(key, { version });
    this.#put(key, object);
  }

  /** Whether the watch delivers this version, and so every earlier change of its kind, within that time. */
  isWatchedWithin(object: T, timeoutMs: number): Promise<boolean> {
    const version = versionOf(object);
    return this.#holdsWithin(() => this.#position >= version, timeoutMs);
  }

  /** Records a deletion of ours. Once this resolves, reads no longer show the object. */
  async deleted(object: T): Promise<void> {
    const key = keyOf(object);
    const { uid } = object.metadata;
    const isCached = (): boolean => this.items.get(key)?.metadata.uid === uid;
    if (this.kind.ordered) return this.#catchUp(() => !isCached());

    if (!isCached()) return;
    this.#ahead.set(key, { version: versionOf(object), deletedUid: uid });
    this.#put(key, undefined);
  }

  #observe(key: string, object: T | undefined, version: bigint): void {
    if (this.#isBehind(key, object, version)) return;
    this.#ahead.delete(key);
    this.#put(key, object);
  }

  /** Whether the server's state of this key at that version is older than what we already show. */
  #isBehind(key: string, object: T | undefined, version: bigint): boolean {
    const ahead = this.#ahead.get(key);
    if (!ahead) return false;
    return version < ahead.version || (object !== undefined && object.metadata.uid === ahead.deletedUid);
  }

  #put(key: string, object: T | undefined): void {
    const cached = this.items.get(key)?.metadata;
    if (cached?.uid !== object?.metadata.uid) {
      // An object that was replaced unseen is still a deletion and then a creation.
      this.set(key, undefined);
    } else if (cached?.resourceVersion === object?.metadata.resourceVersion) {
      return;
    }
    deepFreeze(object);
    this.set(key, object);
  }

  #advance(position: bigint): void {
    this.#position = position;
    for (const check of this.#waiters) check();
  }

  async #catchUp(condition: () => boolean): Promise<void> {
    if (!(await this.#holdsWithin(condition, CATCH_UP_TIMEOUT_MS)))
      throw new Error(`the watch on ${this.kind.plural} has not caught up with a write`);
  }

  async #holdsWithin(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    const settled = new AbortController();
    await Promise.race([this.#until(condition), pause(timeoutMs, settled.signal)]);
    settled.abort();
    return condition();
  }

  #until(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!condition()) return;
        this.#waiters.delete(check);
        resolve();
      };
      this.#waiters.add(check);
      check();
    });
  }
}

function isSameVersion({ metadata: a }: KubeObject, { metadata: b }: KubeObject): boolean {
  return a.uid === b.uid && a.resourceVersion === b.resourceVersion;
}

/** Within one kind, resource versions are numbers that only grow. */
export function versionOf(object: KubeObject): bigint {
  return BigInt(object.metadata.resourceVersion);
}
