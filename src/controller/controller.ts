import type { Kind, KubeObject, Source } from "../api/object.ts";
import type { CommonStatus } from "../api/schema/status.ts";
import { kindsOf } from "../kube/cache.ts";
import type { ItemOf } from "../kube/reader.ts";
import { isView } from "../kube/view.ts";
import type { ConditionResult } from "./condition-result.ts";
import type { Context } from "./context.ts";
import { lifecycle, type Report } from "./lifecycle.ts";
import type { Pass } from "./pass.ts";
import { allow, type Permission } from "./permissions.ts";
import { Runner, type RunnerSettings } from "./runner.ts";
import type { Runtime } from "./runtime.ts";
import { StatusPublisher } from "./status.ts";

export type Sources = readonly Source<unknown>[];
export type Kinds = readonly Kind[];
export type Awaitable<T> = T | Promise<T>;

/** A controller, ready to be run by the manager. */
export interface Controller {
  readonly name: string;
  readonly group?: Group;
  readonly enabledWhen?: Source<unknown>;
  readonly finalizer?: { kind: Kind; name: string };
  readonly watches: readonly Kind[];
  readonly permissions: readonly Permission[];
  /** Called before the first list, on a standby too. */
  prepare(runtime: Runtime): Running;
}

/** Controllers that `--controllers` selects together, and that share a role in the chart. */
export interface Group {
  name: string;
  /** Other projects' kinds. Until all are installed, its controllers watch nothing and need no permission. */
  crds?: readonly Kind[];
  /** It runs only if it is named, and not for `*`. */
  isOptional?: boolean;
}

export function inGroup(group: Group, controllers: readonly Controller[]): Controller[] {
  return controllers.map((one) => ({ ...one, group }));
}

export type Running = Pick<Runner<KubeObject>, "start" | "stop" | "resync" | "idle">;

export interface Declaration<T, Reads extends Sources, Writes extends Kinds> extends RunnerSettings<T> {
  /** Starts the controller, and its watches, once this kind or view has an item. By default it starts at once. */
  enabledWhen?: Source<unknown>;
  /** The kinds and views that it reads, besides its own kind and those that it writes. */
  reads?: Reads;
  writes?: Writes;
  /** What it needs beyond what follows from those two. */
  permissions?: readonly Permission[];
  setup?: (runtime: Runtime) => void;
}

interface Definition<T, Reads extends Sources, Writes extends Kinds, Memory, Result>
  extends Declaration<T, Reads, Writes> {
  /** State for one object, kept between passes. It is lost on a restart, so nothing may depend on it for safety. */
  memory?: (object: T) => Memory;
  /**
   * A finalizer, added before the first `reconcile`. While `run` returns what it waits for, the object
   * is reconciled as usual and shows that in Ready. Once it returns nothing, the object goes.
   */
  finalizer?: {
    name: string;
    /** Which objects get it, and are reconciled at all. By default all do. */
    isNeeded?: (object: T, ctx: ContextOf<T, Reads, Writes>) => boolean;
    /** Those that are no longer its business. They are finalized as if they had been deleted. */
    isOver?: (object: T, ctx: ContextOf<T, Reads, Writes>) => boolean;
    run: (
      object: T,
      ctx: ContextOf<T, Reads, Writes>,
      memory: Memory,
    ) => Awaitable<ConditionResult | undefined>;
  };
  reconcile: (object: T, ctx: ContextOf<T, Reads, Writes>, memory: Memory) => Awaitable<Result>;
}

export type ContextOf<T, Reads extends Sources, Writes extends Kinds> = Context<
  T | ItemOf<Reads> | ItemOf<Writes>,
  ItemOf<Writes>
>;

interface Reporting<Condition extends string> {
  /** The conditions that each pass must judge. Ready and Stalled follow from them. A refused write shows in the first. */
  conditions: readonly Condition[];
  /** Status fields that only count things. Unless one reaches or leaves zero, a change to them alone waits two seconds. */
  counters?: readonly string[];
  /** For numerous kinds: no Events for good news. */
  warningsOnly?: boolean;
}

/** A controller that acts on objects of a kind, and leaves their status to another. */
export function controller<
  T extends KubeObject,
  const Reads extends Sources = [],
  const Writes extends Kinds = [],
  Memory = undefined,
>(kind: Kind<T>, definition: Definition<T, Reads, Writes, Memory, void>): Controller;
/** The one controller that writes the status of a kind. A pass that returns nothing leaves it as it is. */
export function controller<
  T extends KubeObject & { status: CommonStatus },
  const Condition extends string,
  const Reads extends Sources = [],
  const Writes extends Kinds = [],
  Memory = undefined,
>(
  kind: Kind<T>,
  definition: Reporting<Condition> &
    Definition<T, Reads, Writes, Memory, Report<T["status"], NoInfer<Condition>> | undefined>,
): Controller;
export function controller(
  kind: Kind,
  definition: Partial<Reporting<string>> &
    Definition<KubeObject, Sources, Kinds, unknown, Report<object> | void>,
): Controller {
  const { finalizer, conditions, counters, warningsOnly, permissions = [] } = definition;
  const ownPermissions = [
    ...(conditions ? allow(kind, ["update"], "status") : []),
    ...(finalizer ? allow(kind, ["update"]) : []),
  ];
  const memoryOf = (object: KubeObject, { keyState }: Pass): unknown =>
    (keyState.memory ??= definition.memory?.(object));
  const reconcile = lifecycle(kind, {
    finalizer: finalizer && {
      ...finalizer,
      run: (object, pass) => finalizer.run(object, pass, memoryOf(object, pass)),
    },
    reconcile: (object, pass) => definition.reconcile(object, pass, memoryOf(object, pass)),
    publisher: conditions && new StatusPublisher(kind, { conditions, counters, warningsOnly }),
  });
  return {
    ...declare(
      kind,
      { ...definition, permissions: [...ownPermissions, ...permissions] },
      (runtime) => new Runner(runtime, kind, definition, reconcile),
    ),
    finalizer: finalizer && { kind, name: finalizer.name },
  };
}

/** The watches and the RBAC rules that follow from a declaration. */
export function declare<T>(
  source: Source<T>,
  { name, reads = [], writes = [], permissions = [], enabledWhen, setup }: Declaration<T, Sources, Kinds>,
  runnerFor: (runtime: Runtime) => Running,
): Controller {
  const kinds = kindsOf([source, ...reads, ...writes, enabledWhen ?? source]);
  return {
    name,
    enabledWhen,
    watches: kinds.filter(({ onDemand }) => !onDemand),
    permissions: [
      ...kinds.flatMap((kind) => allow(kind, ["get", "list", "watch"])),
      ...writes.flatMap((kind) => allow(kind, ["create", "update", "delete"])),
      ...permissions,
    ],
    prepare(runtime) {
      // Views fill while the first lists come in, and a standby keeps them current, so work can start at once.
      for (const view of enabledWhen ? [] : reads.filter(isView)) runtime.cache.collection(view);
      setup?.(runtime);
      return runnerFor(runtime);
    },
  };
}
