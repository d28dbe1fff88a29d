import type { Source } from "../api/object.ts";
import { sameData } from "../util/json.ts";
import { Collection } from "./collection.ts";
import { type Cell, type Derive, Derived, type ViewHost } from "./derived.ts";
import type { ItemOf, Reader } from "./reader.ts";

type Sources = readonly Source<unknown>[];

/** Plain data in memory, which is read like a kind. An equal value wakes nobody. */
export interface View<V> extends Source<V> {
  readonly inputs: Sources;
  open(host: ViewHost): Collection<V>;
}

export interface PublishedView<V> extends View<V> {
  open(): Published<V>;
}

export class Published<V> extends Collection<V> {
  /** Undefined removes the value. */
  publish(key: string, value: V | undefined): void {
    if (!sameData(this.items.get(key), value)) this.set(key, value);
  }
}

export function isView<V>(source: Source<V>): source is View<V> {
  return "inputs" in source;
}

interface Derivation<T, Result, Reads extends Sources, Memory> {
  name: string;
  reads?: Reads;
  /** State for one item, as a controller's. It may save work, but must not change the result. */
  memory?: () => Memory;
  derive: (item: T, read: Reader<ItemOf<Reads>>, memory: Memory) => Result;
}

type One<T, V, Reads extends Sources, Memory> = Derivation<T, V | undefined, Reads, Memory>;
type Many<T, V, Reads extends Sources, Memory> = Derivation<T, readonly V[], Reads, Memory> & {
  idOf: (value: V) => string;
};
type Definition<T, V> = One<T, V, Sources, unknown> | Many<T, V, Sources, unknown>;

/** Controllers fill it with `ctx.publish`. It starts empty, so a missing value says nothing until they have run. */
export function view<V>(name: string): PublishedView<V>;
/** Any number of values for each item of a source, to be found by index. `idOf` is unique within one item. */
export function view<T, V, const Reads extends Sources = [], Memory = undefined>(
  source: Source<T>,
  definition: Many<T, V, Reads, Memory>,
): View<V>;
/** At most one value for each item of a source, under the item's key. It is never behind what it is derived from. */
export function view<T, V, const Reads extends Sources = [], Memory = undefined>(
  source: Source<T>,
  definition: One<T, V, Reads, Memory>,
): View<V>;
export function view<T, V>(
  ...args: [name: string] | [source: Source<T>, definition: Definition<T, V>]
): View<V> {
  if (args.length === 1) {
    const published: PublishedView<V> = { name: args[0], inputs: [], open: () => new Published(published) };
    return published;
  }
  const [source, definition] = args;
  const derived: View<V> = {
    name: definition.name,
    inputs: [source, ...(definition.reads ?? [])],
    open(host) {
      const upstream = derived.inputs.filter(isView).map((input) => host.collection(input));
      return new Derived(derived, { origin: host.collection(source), upstream }, keyed(definition), host);
    },
  };
  return derived;
}

function keyed<T, V>(definition: Definition<T, V>): Derive<T, V> {
  const memoryOf = (cell: Cell): unknown => (cell.memory ??= definition.memory?.());
  if ("idOf" in definition)
    return (item, cell) =>
      definition
        .derive(item, cell, memoryOf(cell))
        .map((value) => [[cell.key, definition.idOf(value)].join("#"), value]);
  return (item, cell) => {
    const value = definition.derive(item, cell, memoryOf(cell));
    return value === undefined ? [] : [[cell.key, value]];
  };
}
