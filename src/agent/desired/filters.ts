import { LRUCache } from "lru-cache";
import type { Direction } from "../../api/network-policy.ts";
import type { CompiledPolicy } from "../../network/policy/assemble.ts";
import { type Flattened, flatten } from "../../network/policy/flatten.ts";
import type { PodAddress } from "../../network/policy/pod-ips.ts";
import { by, getOrCreate } from "../../util/collections.ts";
import { shortHash } from "../../util/hash.ts";
import { sameData } from "../../util/json.ts";
import type { Filter, Workload } from "../state.ts";

/** Flattening is the costly step, so a result is kept for as long as its policies and the Pods are the same. */
const flattened = new LRUCache<
  string,
  { policies: readonly CompiledPolicy[]; pods: readonly PodAddress[]; result: Flattened }
>({
  max: 4096,
});

/** The filters of one router. Interfaces with the same policies share one. */
export class Filters {
  readonly #networkId: number;
  readonly #addressesOf: (balancer: string) => string[];
  readonly #pods: readonly PodAddress[];
  readonly #filters = new Map<string, Filter>();

  constructor(networkId: number, addressesOf: (balancer: string) => string[], pods: readonly PodAddress[]) {
    this.#networkId = networkId;
    this.#pods = pods;
    this.#addressesOf = addressesOf;
  }

  get all(): Filter[] {
    return [...this.#filters.values()].sort(by(({ name }) => name));
  }

  namesFor(policies: readonly CompiledPolicy[]): Workload["filters"] {
    return { Ingress: this.#nameFor(policies, "Ingress"), Egress: this.#nameFor(policies, "Egress") };
  }

  #nameFor(all: readonly CompiledPolicy[], direction: Direction): string | undefined {
    const policies = all
      .filter(
        ({ isolates, rules }) =>
          isolates.includes(direction) || rules.some((rule) => rule.direction === direction),
      )
      .sort(by(({ name }) => name));
    if (policies.length === 0) return undefined;

    // The filter's name outlives an edit, which is then a small diff.
    const names = policies.map(({ name }) => name);
    return getOrCreate(this.#filters, `${direction} ${names.join()}`, () => {
      const name = `${direction.toLowerCase()}_${shortHash(...names)}`;
      const { allowed, through } = this.#flatten(name, policies, direction);
      const paths = [...through].map(([balancer, instead]) => ({
        addresses: this.#addressesOf(balancer),
        allowed: instead,
      }));
      return { name, direction, allowed, through: paths };
    }).name;
  }

  #flatten(name: string, policies: readonly CompiledPolicy[], direction: Direction): Flattened {
    const key = `${this.#networkId} ${name}`;
    const known = flattened.get(key);
    const pods = this.#pods;
    const isSame = known && sameData(known.policies, policies) && sameData(known.pods, pods);
    const result = isSame ? known.result : flatten(policies, direction, pods);
    flattened.set(key, { policies, pods, result });
    return result;
  }
}
