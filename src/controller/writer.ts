import {
  type Draft,
  type Kind,
  type KubeObject,
  type Labels,
  parseKey,
  refKey,
  type Scope,
} from "../api/object.ts";
import type { Cache } from "../kube/cache.ts";
import type { Client } from "../kube/client.ts";
import { ApiError, StaleRead, wasRefused } from "../kube/errors.ts";

/** Short, so that a stalled watch cannot occupy all of a controller's workers. */
const WATCH_PATIENCE_MS = 100;

/**
 * Writes that the cache shows at once, and reads that go past it.
 * Each returns once the views have caught up, or the caller's next read would work off their backlog in one stall.
 */
export class Writer {
  /** How many writes went out through this writer. */
  writes = 0;
  readonly #client: Client;
  readonly #cache: Cache;

  constructor(client: Client, cache: Cache) {
    this.#client = client;
    this.#cache = cache;
  }

  create<T extends KubeObject>(kind: Kind<T>, draft: Draft<T>): Promise<T> {
    return this.#write(kind, refKey(draft.metadata), this.#client.create(kind, draft));
  }

  update<T extends KubeObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#write(kind, refKey(object.metadata), this.#client.update(kind, object));
  }

  updateStatus<T extends KubeObject>(kind: Kind<T>, object: T, status: object): Promise<T> {
    return this.#write(kind, refKey(object.metadata), this.#client.updateStatus(kind, object, status));
  }

  patchStatus<T extends KubeObject>(kind: Kind<T>, object: T, status: object): Promise<T> {
    return this.#write(kind, refKey(object.metadata), this.#client.patchStatus(kind, object, status));
  }

  patch<T extends KubeObject>(kind: Kind<T>, { metadata }: T, body: object): Promise<T> {
    return this.#write(kind, refKey(metadata), this.#client.patch(kind, metadata, body));
  }

  annotate<T extends KubeObject>(kind: Kind<T>, object: T, wanted: Partial<Labels>): Promise<void> {
    return this.#patchMetadata(kind, object, "annotations", wanted);
  }

  label<T extends KubeObject>(kind: Kind<T>, object: T, wanted: Partial<Labels>): Promise<void> {
    return this.#patchMetadata(kind, object, "labels", wanted);
  }

  async delete<T extends KubeObject>(kind: Kind<T>, object: T): Promise<void> {
    this.writes++;
    const terminating = await this.#client.delete(kind, object);
    const store = this.#cache.store(kind);
    await (terminating ? store.written(terminating) : store.deleted(object));
    await this.#cache.whenCaughtUp();
  }

  async evict<T extends KubeObject>(kind: Kind<T>, object: T, gracePeriodSeconds: number): Promise<void> {
    this.writes++;
    await this.#client.delete(kind, object, gracePeriodSeconds);
  }

  async fetch<T extends KubeObject>(kind: Kind<T>, key: string): Promise<T | undefined> {
    const object = await this.#client.get(kind, parseKey(key));
    await this.#cache.whenCaughtUp();
    return object;
  }

  async fetchAll<T extends KubeObject>(kind: Kind<T>, options: Scope): Promise<T[]> {
    const { items } = await this.#client.list(kind, options);
    await this.#cache.whenCaughtUp();
    return items;
  }

  async watched<T extends KubeObject>(kind: Kind<T>, object: T): Promise<void> {
    if (!(await this.#cache.store(kind).isWatchedWithin(object, WATCH_PATIENCE_MS)))
      throw new StaleRead(`the watch has yet to deliver ${kind.name} ${refKey(object.metadata)}`);
    await this.#cache.whenCaughtUp();
  }

  async #patchMetadata<T extends KubeObject>(
    kind: Kind<T>,
    { metadata }: T,
    field: "annotations" | "labels",
    wanted: Partial<Labels>,
  ): Promise<void> {
    const changes = Object.entries(wanted).filter(([key, value]) => metadata[field]?.[key] !== value);
    if (changes.length === 0) return;
    const entries = Object.fromEntries(changes.map(([key, value]) => [key, value ?? null]));
    const body = { metadata: { resourceVersion: metadata.resourceVersion, [field]: entries } };
    const patched = this.#client.patch(kind, metadata, body);
    await this.#write(
      kind,
      refKey(metadata),
      patched.then((object) => kind.transform?.(object) ?? object),
    );
  }

  async #write<T extends KubeObject>(kind: Kind<T>, key: string, reply: Promise<T>): Promise<T> {
    this.writes++;
    const object = await this.#cache.store(kind).whileWriting(key, this.#store(kind, key, reply));
    await this.#cache.whenCaughtUp();
    return object;
  }

  async #store<T extends KubeObject>(kind: Kind<T>, key: string, reply: Promise<T>): Promise<T> {
    const store = this.#cache.store(kind);
    const object = await reply.catch(async (error: unknown) => {
      if (error instanceof ApiError && error.saysMissing(parseKey(key).name)) {
        throw new StaleRead(`${kind.name} ${key} is gone`);
      }
      if (!wasRefused(error)) {
        // The write may have landed. If it did, the next pass must not plan as if it had not.
        const live = await this.fetch(kind, key).catch(() => undefined);
        if (live) await store.written(live);
      }
      throw error;
    });
    await store.written(object);
    return object;
  }
}
