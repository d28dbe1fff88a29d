// Keeps a child of a built-in kind as drafted, without undoing the defaults that the server adds.

import type { Draft, KubeObject } from "../api/object.ts";
import { digest } from "../util/hash.ts";
import { isRecord } from "../util/json.ts";

/** Shows that a draft has lost a field, which comparing what it still has cannot. */
const DRAFT_HASH = "internal.netloom.dev/draft";

export function stamped<T extends KubeObject>(draft: Draft<T>): Draft<T> {
  const shape = JSON.stringify(draft, (_key, value: unknown) =>
    typeof value === "object" ? value : typeof value,
  );
  const annotations = { ...draft.metadata.annotations, [DRAFT_HASH]: digest(shape) };
  return { ...draft, metadata: { ...draft.metadata, annotations } };
}

/** The child as it is, if it has all that the draft says. Otherwise each field of the draft's spec replaces the child's. */
export function overlay<T extends KubeObject>(child: T, draft: Draft<T>): T {
  if (contains(child, draft)) return child;
  const metadata = {
    ...child.metadata,
    labels: { ...child.metadata.labels, ...draft.metadata.labels },
    annotations: { ...child.metadata.annotations, ...draft.metadata.annotations },
  };
  const spec = specOf(draft) && { ...specOf(child), ...specOf(draft) };
  return { ...child, ...draft, metadata, spec };
}

function specOf(object: unknown): object | undefined {
  return isRecord(object) && isRecord(object.spec) ? object.spec : undefined;
}

function contains(whole: unknown, part: unknown): boolean {
  if (Array.isArray(part))
    return (
      Array.isArray(whole) &&
      whole.length === part.length &&
      part.every((item, at) => contains(whole[at], item))
    );
  if (!isRecord(part)) return part === undefined || part === whole;
  return isRecord(whole) && Object.entries(part).every(([key, value]) => contains(whole[key], value));
}
