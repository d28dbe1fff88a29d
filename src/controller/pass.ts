import { type Kind, type KubeObject, keyOf, parseKey } from "../api/object.ts";
import { StaleRead } from "../kube/errors.ts";
import type { Notice } from "../kube/events.ts";
import type { Tracker } from "../kube/reader.ts";
import type { ScopedIndex } from "../kube/scoped-index.ts";
import type { PublishedView } from "../kube/view.ts";
import { inParallel } from "../util/async.ts";
import type { Logger } from "../util/log.ts";
import { type ChildSet, syncChildren } from "./children.ts";
import type { ConditionResult } from "./condition-result.ts";
import { type KindReader, Recorder } from "./confirm.ts";
import type { Context, Lifetime } from "./context.ts";
import type { KeyState } from "./key-state.ts";
import type { Metrics } from "./metrics.ts";
import type { Runtime } from "./runtime.ts";
import { Writer } from "./writer.ts";

/** The object that a pass is for. A task's pass has none. */
export interface Subject {
  kind: Kind;
  object: KubeObject;
}

/** One run of one controller on one key. */
export class Pass extends Writer implements Context<unknown, unknown> {
  readonly now = Date.now();
  /** When the pass asked to run again. */
  nextAt = Number.POSITIVE_INFINITY;
  /** It has held back a write, which a later pass will make. */
  owesWrite = false;
  readonly keyState: KeyState;
  readonly get: Tracker["get"];
  readonly has: Tracker["has"];
  readonly getForWrite: Tracker["getForWrite"];
  readonly list: Tracker["list"];
  readonly members: Tracker["members"];
  readonly count: Tracker["count"];
  readonly changes: Tracker["changes"];
  readonly keys: Tracker["keys"];
  readonly #runtime: Runtime;
  readonly #controller: string;
  readonly #subject?: Subject;
  readonly #deletions: (() => Promise<void>)[] = [];

  constructor(runtime: Runtime, controller: string, keyState: KeyState, subject?: Subject) {
    super(runtime.client, runtime.cache);
    this.#runtime = runtime;
    this.#controller = controller;
    this.#subject = subject;
    this.keyState = keyState;
    this.get = keyState.get.bind(keyState);
    this.has = keyState.has.bind(keyState);
    this.getForWrite = keyState.getForWrite.bind(keyState);
    this.list = keyState.list.bind(keyState);
    this.members = keyState.members.bind(keyState);
    this.count = keyState.count.bind(keyState);
    this.changes = keyState.changes.bind(keyState);
    this.keys = keyState.keys.bind(keyState);
  }

  get log(): Logger {
    const { key } = this.keyState;
    return this.#runtime.log.child({ controller: this.#controller, ...(key && parseKey(key)) });
  }

  get operatorNamespace(): string {
    return this.#runtime.namespace;
  }

  get metrics(): Metrics {
    return this.#runtime.metrics;
  }

  watch<T extends KubeObject>(index: ScopedIndex<T>, key: string): boolean {
    return this.keyState.use(this.#runtime.watches.demand(index, key));
  }

  async own<T extends KubeObject>(kind: Kind<T>, childSet: ChildSet<T>): Promise<void> {
    const { owner, ownerKind } = childSet;
    const confirmOwner = async (): Promise<void> => {
      if (!ownerKind) return this.confirm();
      const live = await this.fetch(ownerKind, keyOf(owner));
      if (live?.metadata.uid !== owner.metadata.uid)
        throw new StaleRead(`${ownerKind.name} ${keyOf(owner)} has changed`);
    };
    const unwanted = await syncChildren(this.keyState, this, kind, childSet, confirmOwner);
    this.#deletions.push(...unwanted.map((child) => () => this.delete(kind, child)));
  }

  async prune(): Promise<void> {
    if (this.#deletions.length === 0) return;
    await this.confirm();
    await inParallel(this.#deletions.splice(0), (deletion) => deletion());
  }

  confirm(): Promise<void>;
  confirm<Result>(decide: (read: KindReader<unknown>) => Result): Promise<Result>;
  async confirm(decide?: (read: KindReader<unknown>) => unknown): Promise<unknown> {
    const recorder = new Recorder(this.#runtime.cache, this);
    const result = decide?.(recorder);
    if (this.#subject) recorder.expectGeneration(this.#subject.kind, this.#subject.object);
    await recorder.confirm();
    return result;
  }

  publish<T>(target: PublishedView<T>, entries: Iterable<readonly [string, T]>): void {
    this.keyState.publish(this.#runtime.cache.published(target), new Map(entries));
  }

  lifetime(): Lifetime {
    const { keyState } = this;
    return { signal: keyState.life.signal, wake: () => keyState.wake() };
  }

  wakeAt(time: number): void {
    this.nextAt = Math.min(this.nextAt, time);
  }

  warn({ reason, message }: ConditionResult): void {
    this.event({ type: "Warning", reason, note: message });
  }

  event(notice: Notice): void {
    if (this.#subject) this.#runtime.events.record(this.#controller, this.#subject.object, notice);
  }
}
