import type { Kind, KubeObject, Scope } from "../api/object.ts";
import type { Index } from "./collection.ts";

/** An index whose lists the API server can give too, so that they can be confirmed. */
export interface ScopedIndex<T extends KubeObject> extends Index<T> {
  readonly source: Kind<T>;
  /** The uncached list that has exactly the objects under this key. */
  readonly scopeOf: (key: string) => Scope;
}

export function scopedIndex<T extends KubeObject>(
  source: Kind<T>,
  keyOf: Index<NoInfer<T>>["keyOf"],
  scopeOf: (key: string) => Scope,
): ScopedIndex<T> {
  return { source, keyOf, scopeOf };
}
