import type { Draft, Kind, KubeObject, Labels, Scope } from "../api/object.ts";
import type { Notice } from "../kube/events.ts";
import type { Reader } from "../kube/reader.ts";
import type { ScopedIndex } from "../kube/scoped-index.ts";
import type { PublishedView } from "../kube/view.ts";
import type { Logger } from "../util/log.ts";
import type { ChildSet } from "./children.ts";
import type { ConditionResult } from "./condition-result.ts";
import type { KindReader } from "./confirm.ts";
import type { Metrics } from "./metrics.ts";

export interface Lifetime {
  /** Aborts when the object is gone, or the controller stops. */
  signal: AbortSignal;
  wake: () => void;
}

/**
 * All that a pass can do, limited by type to the kinds that its controller declared.
 * Every change but `patch` carries a precondition. One that fails throws, and the pass runs again on fresh objects.
 */
export interface Context<in Readable, in Writable> extends Reader<Readable> {
  /** The time at which the pass began, in milliseconds since the epoch. */
  readonly now: number;
  readonly log: Logger;
  readonly metrics: Metrics;
  /** Where the operator keeps its own objects. */
  readonly operatorNamespace: string;

  /**
   * The whole cached object, to write it with a precondition. Only its creation or deletion wakes the pass,
   * so decide nothing from fields that can change.
   */
  getForWrite<T extends Readable & KubeObject>(kind: Kind<T>, key: string): T | undefined;

  /**
   * Keeps the objects under one key of an `onDemand` kind in the cache, until a pass succeeds without asking for them.
   * False until they are all in. A kind is always asked for by the same index.
   */
  watch<T extends Readable & KubeObject>(index: ScopedIndex<T>, key: string): boolean;

  create<T extends Writable & KubeObject>(kind: Kind<T>, draft: Draft<NoInfer<T>>): Promise<T>;
  update<T extends Writable & KubeObject>(kind: Kind<T>, object: NoInfer<T>): Promise<T>;
  delete<T extends Writable & KubeObject>(kind: Kind<T>, object: NoInfer<T>): Promise<void>;
  /** For a built-in kind, whose status others write too. The controller must ask for the permission. */
  patchStatus<T extends Readable & KubeObject>(kind: Kind<T>, object: NoInfer<T>, status: object): Promise<T>;
  /** For a kind that others own, and whose status is written whole. The controller must ask for the permission. */
  updateStatus<T extends Readable & KubeObject>(
    kind: Kind<T>,
    object: NoInfer<T>,
    status: object,
  ): Promise<T>;
  /** A merge patch with no precondition, for entries that no one else writes. It needs the permission to patch. */
  patch<T extends Readable & KubeObject>(kind: Kind<T>, object: NoInfer<T>, body: object): Promise<T>;
  /** Sets annotations, or removes those that are undefined, unless they are so. It needs the permission to patch. */
  annotate<T extends Readable & KubeObject>(
    kind: Kind<T>,
    object: NoInfer<T>,
    annotations: Partial<Labels>,
  ): Promise<void>;
  /** As `annotate`, for labels. */
  label<T extends Readable & KubeObject>(
    kind: Kind<T>,
    object: NoInfer<T>,
    labels: Partial<Labels>,
  ): Promise<void>;
  /** Deletes a Pod, which stays in the cache until its kubelet has ended it. It needs the permission to delete. */
  evict<T extends Readable & KubeObject>(
    kind: Kind<T>,
    pod: NoInfer<T>,
    gracePeriodSeconds: number,
  ): Promise<void>;
  /** Keeps an owner's children as declared. Those no longer wanted are deleted once the whole pass has succeeded. */
  own<T extends Writable & KubeObject>(kind: Kind<T>, childSet: ChildSet<NoInfer<T>>): Promise<void>;

  /** An uncached read. Undefined means that the server says that it does not exist. */
  fetch<T extends Readable & KubeObject>(kind: Kind<T>, key: string): Promise<T | undefined>;
  fetchAll<T extends Readable & KubeObject>(kind: Kind<T>, options: Scope): Promise<T[]>;
  /** Throws StaleRead unless the cache soon has every change of this kind up to that version of the object. */
  watched<T extends Readable & KubeObject>(kind: Kind<T>, object: NoInfer<T>): Promise<void>;
  /**
   * Call it before taking something away, since a precondition protects only the object that is written.
   * It runs `decide` on the cache at once, reads again uncached all that `decide` read, and resolves with its result.
   * It throws StaleRead if any of that differs, or if the pass's own object has been replaced or its spec edited.
   * The reads of `decide` do not subscribe. So decide on `ctx` first, and confirm with no `await` in between.
   */
  confirm(): Promise<void>;
  confirm<Result>(decide: (read: KindReader<Readable>) => Result): Promise<Result>;

  /** Replaces all that this key has in the view. Its entries go when its object does. */
  publish<T>(target: PublishedView<T>, entries: Iterable<readonly [string, T]>): void;

  /** For work that goes on between passes. */
  lifetime(): Lifetime;
  /** Runs this key again at that time, or sooner. */
  wakeAt(time: number): void;
  event(notice: Notice): void;
  /** A Warning Event, for an object whose status is not Netloom's to write. */
  warn(problem: ConditionResult): void;
}
