import { isOfKind, type Kind, type KubeObject, keyOf, type ObjectRef, refKey } from "../api/object.ts";
import { getOrCreate } from "../util/collections.ts";

/** Objects to look at, from wherever they came. */
export interface Objects {
  all<T extends KubeObject>(kind: Kind<T>): T[];
}

export class Snapshot implements Objects {
  readonly #objects = new Map<Kind, Map<string, KubeObject>>();

  /** Replaces any of the same name. */
  put<T extends KubeObject>(kind: Kind<T>, object: T): void {
    getOrCreate(this.#objects, kind, () => new Map()).set(keyOf(object), object);
  }

  remove<T extends KubeObject>(kind: Kind<T>, object: T): void {
    this.#objects.get(kind)?.delete(keyOf(object));
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): T | undefined {
    const found = this.#objects.get(kind)?.get(kind.namespaced ? refKey(ref) : ref.name);
    return isOfKind(kind, found) ? found : undefined;
  }

  all<T extends KubeObject>(kind: Kind<T>): T[] {
    return [...(this.#objects.get(kind)?.values() ?? [])].filter((object) => isOfKind(kind, object));
  }
}
