import { keyOf } from "../../../src/api/object.ts";
import { getOrCreate } from "../../../src/util/collections.ts";

/** Stands in for etcd: objects by resource and key, and every change so far. Nobody may alter what it holds. */
export class Storage {
  revision = 1;
  #objects = new Map();
  #history = [];
  #listeners = new Set();

  get(resource, key) {
    return this.#objectsOf(resource).get(key);
  }

  /** In the order of their keys. */
  list(resource) {
    return [...this.#objectsOf(resource)].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object);
  }

  /** Every object, as `[resource, object]`. */
  all() {
    return [...this.#objects].flatMap(([resource, objects]) =>
      [...objects.values()].map((object) => [resource, object]),
    );
  }

  put(resource, object) {
    const after = atRevision(object, ++this.revision);
    const before = this.get(resource, keyOf(object));
    this.#objectsOf(resource).set(keyOf(object), after);
    this.#announce({ resource, before, after });
    return after;
  }

  delete(resource, key) {
    const before = this.get(resource, key);
    this.#objectsOf(resource).delete(key);
    this.revision++;
    this.#announce({ resource, before });
  }

  /** Gives the listener each change after that revision, past and future. Returns the function that ends this. */
  follow(revision, listener) {
    for (const change of this.#history.slice(revision - 1)) listener(change);
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #announce(change) {
    this.#history.push({ ...change, revision: this.revision });
    for (const listener of this.#listeners) listener(this.#history.at(-1));
  }

  #objectsOf(resource) {
    return getOrCreate(this.#objects, resource, () => new Map());
  }
}

export function atRevision(object, revision) {
  return { ...object, metadata: { ...object.metadata, resourceVersion: String(revision) } };
}
