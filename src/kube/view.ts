import type { Source } from "../api/object.ts";
import { sameData } from "../util/json.ts";
import { Collection } from "./collection.ts";
import { type Derive, Derived, type ViewHost } from "./derived.ts";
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

interface Derivation<T, Result, Reads extends Sources> {
  name: string;
  reads?: Reads;
  derive: (item: T, read: Reader<ItemOf<Reads>>) => Result;
}

type One<T, V, Reads extends Sources> = Derivation<T, V | undefined, Reads>;
type Many<T, V, Reads extends Sources> = Derivation<T, readonly V[], Reads> & { idOf: (value: V) => string };

/** Controllers fill it with `ctx.publish`. It starts empty, so a missing value says nothing until they have run. */
export function view<V>(name: string): PublishedView<V>;
/** Any number of values for each item of a source, to be found by index. `idOf` is unique within one item. */
export function view<T, V, const Reads extends Sources = []>(
  source: Source<T>,
  definition: Many<T, V, Reads>,
): View<V>;
/** At most one value for each item of a source, under the item's key. It is never behind what it is derived from. */
export function view<T, V, const Reads extends Sources = []>(
  source: Source<T>,
  definition: One<T, V, Reads>,
): View<V>;
export function view<T, V>(
  ...args: [name: string] | [source: Source<T>, definition: One<T, V, Sources> | Many<T, V, Sources>]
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

function keyed<T, V>(definition: One<T, V, Sources> | Many<T, V, Sources>): Derive<T, V> {
  if ("idOf" in definition)
    return (item, read, key) =>
      definition.derive(item, read).map((value) => [`${key}#${definition.idOf(value)}`, value]);
  return (item, read, key) => {
    const value = definition.derive(item, read);
    return value === undefined ? [] : [[key, value]];
  };
}
