import type { Kind } from "../api/object.ts";

export interface Permission {
  group: string;
  /** The plural, with its subresource if any: `networks/status`. */
  resource: string;
  verb: string;
  /** The one object that it is needed for. */
  name?: string;
  /** It is needed only in the process's own namespace. */
  local?: boolean;
}

export function allow(kind: Kind, verbs: readonly string[], subresource?: string): Permission[] {
  const resource = subresource ? `${kind.plural}/${subresource}` : kind.plural;
  return verbs.map((verb) => ({ group: kind.group, resource, verb, local: kind.local }));
}

export function distinct(permissions: readonly Permission[]): Permission[] {
  const keyOf = ({ group, resource, verb, name, local = false }: Permission): string =>
    [group, resource, verb, name, local].join();
  return [...new Map(permissions.map((permission) => [keyOf(permission), permission])).values()];
}
