import type { Identity, Kind, KubeObject } from "../api/object.ts";
import type { Change } from "../kube/journal.ts";
import { sameData } from "../util/json.ts";
import { childrenOf, derivedName } from "./children.ts";
import type { Context } from "./context.ts";
import { Packer, type Packing } from "./packer.ts";

interface Shard<Name extends string, Spec> extends KubeObject {
  kind: Name;
  spec: Spec;
}

export interface Sharding<S extends KubeObject & { spec: unknown }, T> extends Packing<S["spec"], T> {
  kind: Kind<S>;
  role: string;
}

/**
 * The specs that the shards should have. Both arguments are by shard number.
 * `changed` has the entries of the shards that must change or be made. The others keep those that are stored.
 */
export type SpecsOf<Spec, T> = (
  changed: readonly (T[] | undefined)[],
  stored: readonly (Spec | undefined)[],
) => Spec[];

/** A list that is too long for one object, kept in an owner's children. Keep it in `memory`. */
export class Shards<Name extends string, Spec extends { shard: number }, T> {
  readonly #sharding: Sharding<Shard<Name, Spec>, T>;
  readonly #stem: readonly string[];
  readonly #packer: Packer<Spec, T>;
  readonly #names: string[] = [];

  /** The shards' names are made from `stem`. */
  constructor(sharding: Sharding<Shard<Name, Spec>, T>, stem: readonly string[]) {
    this.#sharding = sharding;
    this.#stem = stem;
    this.#packer = new Packer(sharding);
  }

  apply(change: Change<T>): void {
    this.#packer.apply(change);
  }

  /** Writes the shards that changes concern. Shard 0 comes last, so it can tell readers that the others are there. */
  own(
    ctx: Context<Shard<Name, Spec>, Shard<Name, Spec>>,
    owner: Identity<"deletionTimestamp">,
    specsOf: SpecsOf<Spec, T>,
  ): Promise<void> {
    const { kind, role } = this.#sharding;
    const shards: (Shard<Name, Spec> | undefined)[] = [];
    for (const shard of childrenOf(ctx, kind, owner, role))
      if (shard.metadata.name === this.#nameOf(shard.spec.shard)) shards[shard.spec.shard] = shard;

    const stored = Array.from(shards, (shard) => shard?.spec);
    const wanted = specsOf(this.#packer.plan(stored), stored).map((spec) => {
      const shard = shards[spec.shard];
      return shard && sameData(shard.spec, spec)
        ? shard
        : { metadata: { name: this.#nameOf(spec.shard) }, spec };
    });
    return ctx.own(kind, { owner, role, mode: "in-step", wanted, last: wanted[0] });
  }

  #nameOf(number: number): string {
    return (this.#names[number] ??= derivedName([...this.#stem, String(number)], this.#sharding.role));
  }
}
