import { Published, type View } from "../kube/view.ts";
import {
  type Awaitable,
  type ContextOf,
  type Controller,
  type Declaration,
  declare,
  type Kinds,
  type Sources,
} from "./controller.ts";
import type { Pass } from "./pass.ts";
import { Runner } from "./runner.ts";

/** What tasks act on is on this machine, and is worth trying again sooner than an API call. */
const MAX_RETRY_MS = 5000;

/** A controller for each item of a view. It has no object, so no status, finalizer or Events. */
export function taskFor<
  T,
  const Reads extends Sources = [],
  const Writes extends Kinds = [],
  Memory = undefined,
>(
  source: View<T>,
  definition: Declaration<T, Reads, Writes> & {
    /** State for one item, kept between passes. */
    memory?: (item: T) => Memory;
    run: (item: T, ctx: ContextOf<T, Reads, Writes>, memory: Memory) => Awaitable<void>;
  },
): Controller;
export function taskFor(
  source: View<unknown>,
  definition: Declaration<unknown, Sources, Kinds> & {
    memory?: (item: unknown) => unknown;
    run: (item: unknown, ctx: Pass, memory: unknown) => Awaitable<void>;
  },
): Controller {
  return declare(source, definition, (runtime) => {
    const settings = { maxRetryMs: MAX_RETRY_MS, ...definition };
    return new Runner(runtime, source, settings, async (item, pass) =>
      definition.run(item, pass, (pass.keyState.memory ??= definition.memory?.(item))),
    );
  });
}

const oneItem: View<never[]> = {
  name: "the process",
  inputs: [],
  open() {
    const collection = new Published<never[]>(oneItem);
    collection.publish("", []);
    return collection;
  },
};

/** A controller with a single key. It runs at the start, and whenever what it read changes. */
export function task<const Reads extends Sources = [], const Writes extends Kinds = []>(
  definition: Declaration<never[], Reads, Writes> & {
    run: (ctx: ContextOf<never, Reads, Writes>) => Awaitable<void>;
  },
): Controller {
  return taskFor(oneItem, { ...definition, run: (_item, ctx) => definition.run(ctx) });
}
