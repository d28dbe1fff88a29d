// An object that grants something to a namespace by name records that namespace's UID, so that no later one inherits it.

import { z } from "zod";
import { annotationOf } from "../api/annotations.ts";
import { Namespace } from "../api/builtin.ts";
import type { KubeObject } from "../api/object.ts";
import type { Context } from "../controller/context.ts";
import { uidOf } from "../controller/ledger/tenancy.ts";
import type { Reader } from "../kube/reader.ts";
import { by, memoize } from "../util/collections.ts";
import { attempt } from "../util/errors.ts";

export const GRANTED_TO = "internal.netloom.dev/granted-to";

/** `key` tells it from the object's other grants. */
export interface Grant {
  key: string;
  namespace: string;
}

const record = z.object({ grant: z.string(), namespaces: z.record(z.string(), z.string()) });

/** The UID of the namespace that each grant was given to. A restored or copied object has another UID, and starts afresh. */
export const granteesOf = memoize((granter: KubeObject): ReadonlyMap<string, string> => {
  const { data } = record.safeParse(
    attempt((): unknown => JSON.parse(annotationOf(granter, GRANTED_TO) ?? "")),
  );
  return new Map(data?.grant === uidOf(granter) ? Object.entries(data.namespaces) : []);
});

/** Whether a grant that is recorded for this UID, if for any, was given to an earlier namespace of this name. */
export function hasLapsed(read: Reader<Namespace>, namespace: string, grantee: string | undefined): boolean {
  return grantee !== undefined && grantee !== read.get(Namespace, namespace, uidOf);
}

/** The annotation for an object that has these grants now, and those whose name another namespace has taken. */
export async function recordGrantees<G extends Grant>(
  ctx: Context<Namespace, never>,
  granter: KubeObject,
  grants: readonly G[],
): Promise<{ annotation: string | undefined; lapsed: G[] }> {
  const recorded = granteesOf(granter);
  const namespaces: Record<string, string> = {};
  const lapsed: G[] = [];
  for (const grant of grants.toSorted(by(({ key }) => key))) {
    const present = ctx.get(Namespace, grant.namespace, uidOf);
    const uid = recorded.get(grant.key) ?? present;
    if (uid) namespaces[grant.key] = uid;
    if (present && present !== uid) lapsed.push(grant);
  }
  const added = grants.filter(({ key }) => !recorded.has(key));
  if (added.length > 0)
    await ctx.confirm((read) => added.map(({ namespace }) => read.get(Namespace, namespace, uidOf)));
  const annotation = grants.length > 0 ? JSON.stringify({ grant: uidOf(granter), namespaces }) : undefined;
  return { annotation, lapsed };
}
