import type { Kind, KubeObject, Source } from "../api/object.ts";
import { getOrCreate, unique } from "../util/collections.ts";
import type { Logger } from "../util/log.ts";
import { Turns } from "../util/turns.ts";
import type { Collection } from "./collection.ts";
import type { ViewHost } from "./derived.ts";
import { Store } from "./store.ts";
import { isView, Published, type PublishedView } from "./view.ts";

interface Holder {
  readonly source: Source<unknown>;
}

/** One store for each kind and one collection for each view, shared by all controllers. */
export class Cache implements ViewHost {
  readonly log: Logger;
  /** For work that reads. It waits while views work off a backlog, since a read would finish all of it at once. */
  readonly turns = new Turns((deadline) => this.#catchUp(deadline));
  readonly #stores = new Map<Source<unknown>, Holder>();
  readonly #views = new Map<Source<unknown>, Holder & Pick<Collection<unknown>, "refresh">>();
  #isBehind = false;

  constructor(kinds: readonly Kind[], log: Logger) {
    this.log = log;
    for (const kind of kinds) this.#stores.set(kind, new Store(kind));
  }

  store<T extends KubeObject>(kind: Kind<T>): Store<T> {
    const store = this.#holderOf(kind);
    if (isStoreOf(store, kind)) return store;
    throw new Error(`${kind.name} is not watched; declare it in reads`);
  }

  /** A view is opened on first use, and kept current from then on. */
  collection<T>(source: Source<T>): Collection<T> {
    const found = isView(source)
      ? getOrCreate(this.#views, source, () => source.open(this))
      : this.#holderOf(source);
    if (isCollectionOf(found, source)) return found;
    throw new Error(`${source.name} is not watched; declare it in reads`);
  }

  published<T>(view: PublishedView<T>): Published<T> {
    const collection = this.collection(view);
    if (isPublished(collection)) return collection;
    throw new Error(`${view.name} is derived, so nothing can be published to it`);
  }

  /** As `turns`, for work that has waited for something else and goes on to read. */
  async whenCaughtUp(): Promise<void> {
    if (this.#isBehind) await new Promise<void>((resolve) => this.turns.add(resolve));
  }

  scheduleCatchUp(): void {
    this.#isBehind = true;
    this.turns.schedule();
  }

  #holderOf(source: Source<unknown>): Holder | undefined {
    if (isKind(source) && source.onDemand) return getOrCreate(this.#stores, source, () => new Store(source));
    return this.#stores.get(source);
  }

  #catchUp(deadline: number): boolean {
    this.#isBehind &&= ![...this.#views.values()].every((view) => view.refresh(deadline));
    return !this.#isBehind;
  }
}

/** The kinds behind these sources. */
export function kindsOf(sources: readonly Source<unknown>[]): Kind[] {
  return unique(
    sources.flatMap((source) => (isView(source) ? kindsOf(source.inputs) : isKind(source) ? source : [])),
  );
}

function isPublished<T>(collection: Collection<T>): collection is Published<T> {
  return collection instanceof Published;
}

export function isKind(source: Source<unknown>): source is Kind {
  return "plural" in source;
}

function isCollectionOf<T>(holder: Holder | undefined, source: Source<T>): holder is Collection<T> {
  return holder?.source === source;
}

function isStoreOf<T extends KubeObject>(holder: Holder | undefined, kind: Kind<T>): holder is Store<T> {
  return holder instanceof Store && holder.source === kind;
}
