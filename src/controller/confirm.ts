import { isOfKind, type Kind, type KubeObject, keyOf } from "../api/object.ts";
import type { Cache } from "../kube/cache.ts";
import { StaleRead } from "../kube/errors.ts";
import type { ScopedIndex } from "../kube/scoped-index.ts";
import type { Select, Selection } from "../kube/subscriptions.ts";
import { inParallel } from "../util/async.ts";
import { getOrCreate } from "../util/collections.ts";
import { sameData } from "../util/json.ts";
import type { Writer } from "./writer.ts";

/** The cached reads that the API server can confirm. It knows no views. */
export interface KindReader<in Readable> {
  /** Confirmed by resourceVersion, and refused while a create, update or patch of ours is on its way. */
  get<T extends Readable & KubeObject>(kind: Kind<T>, key: string): T | undefined;
  /** Confirmed by the selection alone, since the whole of a busy object might never hold still. */
  get<T extends Readable & KubeObject, S extends Selection>(
    kind: Kind<T>,
    key: string,
    select: Select<T, S>,
  ): S | undefined;
  has<T extends Readable & KubeObject>(kind: Kind<T>, key: string): boolean;
  /** Confirmed by UIDs and generations. Status may lag. */
  list<T extends Readable & KubeObject>(index: ScopedIndex<T>, key: string): T[];
}

/** Differs once an object is replaced, or its spec is edited. */
export const generationOf = ({ metadata }: KubeObject): string => `${metadata.uid} ${metadata.generation}`;

const versionOf = ({ metadata }: KubeObject): string => metadata.resourceVersion;

type Server = Pick<Writer, "fetch" | "fetchAll">;

/** Notes what a decision reads from the cache, to compare that with the API server. */
export class Recorder implements KindReader<unknown> {
  readonly #cache: Cache;
  readonly #server: Server;
  readonly #checks: (() => Promise<void>)[] = [];
  readonly #fetched = new Map<Kind, Map<string, Promise<KubeObject | undefined>>>();

  constructor(cache: Cache, server: Server) {
    this.#cache = cache;
    this.#server = server;
  }

  get<T extends KubeObject>(kind: Kind<T>, key: string): T | undefined;
  get<T extends KubeObject, S extends Selection>(
    kind: Kind<T>,
    key: string,
    select: Select<T, S>,
  ): S | undefined;
  get<T extends KubeObject>(kind: Kind<T>, key: string, select?: Select<T>): T | Selection | undefined {
    const store = this.#cache.store(kind);
    if (!select && store.isBeingWritten(key)) throw new StaleRead(`${kind.name} ${key} is being written`);
    const known = store.items.get(key);
    this.#expect(kind, key, known, select ?? versionOf);
    return known && select ? select(known) : known;
  }

  has<T extends KubeObject>(kind: Kind<T>, key: string): boolean {
    return this.get(kind, key, () => true) ?? false;
  }

  list<T extends KubeObject>(index: ScopedIndex<T>, key: string): T[] {
    const known = [...this.#cache.store(index.source).by(index).members(key).values()];
    const expected = known.map(generationOf).sort();
    this.#checks.push(async () => {
      const live = await this.#server.fetchAll(index.source, index.scopeOf(key));
      if (!sameData(live.map(generationOf).sort(), expected))
        throw new StaleRead(`${index.source.plural} have changed`);
    });
    return known;
  }

  expectGeneration(kind: Kind, object: KubeObject): void {
    this.#expect(kind, keyOf(object), object, generationOf);
  }

  /** Throws unless the server agrees with every read. */
  confirm(): Promise<void> {
    return inParallel(this.#checks, (check) => check());
  }

  #expect<T extends KubeObject>(kind: Kind<T>, key: string, known: T | undefined, select: Select<T>): void {
    this.#checks.push(async () => {
      const live = await this.#fetchOnce(kind, key);
      if (!sameData(live && select(live), known && select(known)))
        throw new StaleRead(`${kind.name} ${key} has changed`);
    });
  }

  async #fetchOnce<T extends KubeObject>(kind: Kind<T>, key: string): Promise<T | undefined> {
    const byKey = getOrCreate(this.#fetched, kind, () => new Map<string, Promise<KubeObject | undefined>>());
    const live = await getOrCreate(byKey, key, () => this.#server.fetch(kind, key));
    if (live === undefined || isOfKind(kind, live)) return live;
    throw new Error(`${key} is no ${kind.name}`);
  }
}
