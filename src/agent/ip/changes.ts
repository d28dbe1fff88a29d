import type { Change } from "../../kube/journal.ts";
import { uniqueBy } from "../../util/collections.ts";
import { type Entry, keyOfEntry, spell } from "./entries.ts";

export interface EntryChanges {
  remove: Entry[];
  add: Entry[];
}

/** An entry that has changed needs no removal, since adding replaces it. */
export function asEntryChanges(changes: readonly Change<Entry>[]): EntryChanges {
  return {
    remove: changes.flatMap(({ before, after }) => (before && !after ? before : [])),
    add: changes.flatMap(({ after }) => after ?? []),
  };
}

/** What turns `present` into `wanted`. Of two wanted entries with one key, the first counts. */
export function entryChanges(present: readonly Entry[], wanted: readonly Entry[]): EntryChanges {
  const stale = new Map(present.map((entry) => [keyOfEntry(entry), entry]));
  const add = uniqueBy(wanted, keyOfEntry).filter((entry) => {
    const old = stale.get(keyOfEntry(entry));
    stale.delete(keyOfEntry(entry));
    return !old || spell(old) !== spell(entry);
  });
  return { remove: [...stale.values()], add };
}
