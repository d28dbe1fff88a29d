// Routes and a VPC's blocks cannot be tagged. The resource that holds them lists ours in tags of its own.

import { chunked, unique } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import { sameData } from "../../util/json.ts";
import type { Clients } from "../client/connect.ts";
import type { Resource } from "./resources.ts";
import { TAGS, type Tag } from "./tags.ts";

/** A tag holds 256 characters and a resource 50 tags, so hashes leave room for AWS's most, 1,000 routes. */
const HASH_LENGTH = 8;
const PARTS_A_TAG = 28;
const NONE = "none";
/** More unlisted records than this come from creates that AWS refused, and would fill the tags. */
const MAX_UNLISTED = 2 * PARTS_A_TAG;

type Holder = Resource<"routeTable" | "vpc">;

interface TaggingJob {
  ec2: Clients["ec2"];
  note<T extends Resource>(resource: T): T;
}

export function partId(...fields: string[]): string {
  return digest(...fields).slice(0, HASH_LENGTH);
}

export function partsIn(tags: readonly Tag[] = []): Pick<Holder, "parts"> {
  const found = tags.filter(({ Key }) => Key?.startsWith(TAGS.parts));
  if (found.length === 0) return {};
  const ids = found.flatMap(({ Value = NONE }) => (Value === NONE ? [] : Value.split(" ")));
  return { parts: { ids: ids.sort(), tagCount: found.length } };
}

/**
 * Call it before a part is made and after it is deleted, so that a crash disowns none.
 * A recorded part that was not `listed` stays, since a create whose reply was lost may have made it.
 */
export function recordParts<R extends Holder>(
  job: TaggingJob,
  holder: R,
  { ours, listed }: { ours: readonly string[]; listed: readonly string[] },
): Promise<R> {
  const known = new Set([...ours, ...listed]);
  const unlisted = holder.parts?.ids.filter((id) => !known.has(id)) ?? [];
  return setParts(job, holder, [...ours, ...(unlisted.length > MAX_UNLISTED ? [] : unlisted)]);
}

export async function setParts<R extends Holder>(
  job: TaggingJob,
  holder: R,
  parts: readonly string[],
): Promise<R> {
  const ids = unique(parts).sort();
  if (sameData(holder.parts?.ids, ids)) return holder;
  const chunks = chunked(ids, PARTS_A_TAG);
  const tagCount = Math.max(chunks.length, holder.parts?.tagCount ?? 1);
  const Tags = Array.from({ length: tagCount }, (_, at) => ({
    Key: `${TAGS.parts}${at}`,
    Value: chunks[at]?.join(" ") ?? NONE,
  }));
  await job.ec2.createTags({ Resources: [holder.id], Tags });
  return job.note({ ...holder, parts: { ids, tagCount } });
}
