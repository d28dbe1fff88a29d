import { createHash } from "node:crypto";
import {
  type Draft,
  type Identity,
  isTerminating,
  type Kind,
  type KubeObject,
  keyNear,
  keyOf,
  type OwnerReference,
} from "../api/object.ts";
import { MAX_NAME_LENGTH } from "../api/schema/names.ts";
import { index } from "../kube/collection.ts";
import type { Reader } from "../kube/reader.ts";
import { inParallel } from "../util/async.ts";
import { sameData } from "../util/json.ts";
import { type ConditionResult, stalled } from "./condition-result.ts";
import { overlay, stamped } from "./overlay.ts";
import type { Writer } from "./writer.ts";

export const OWNER_LABEL = "netloom.dev/owner";
export const ROLE_LABEL = "netloom.dev/role";

/** Another object has the name of a child. */
export class NameTaken extends Error {
  get result(): ConditionResult {
    return stalled("NameTaken", this.message);
  }
}

export interface ChildSet<T extends KubeObject> {
  owner: Identity<"deletionTimestamp">;
  /** Needed if the owner is not the object that is being reconciled. */
  ownerKind?: Kind;
  /** Tells these children from the owner's others of the kind, and from those of other kinds of owner. */
  role: string;
  /** A child that is as it should be may stand for its own draft, which saves comparing the two. */
  wanted: readonly Draft<T>[];
  /**
   * `in-step` also undoes changes to a child; `create-only` leaves its content alone.
   * `overlaid` is for kinds that the server fills in: it undoes only changes to what the draft says.
   */
  mode: "in-step" | "create-only" | "overlaid";
  /** Children that stay if they exist, but are not made again. */
  spare?: (child: T) => boolean;
  /** One of `wanted` to write only after all the others. */
  last?: Draft<T>;
}

/** A readable name that cannot collide: the hash covers each part on its own, and `salt`. */
export function derivedName(parts: readonly string[], ...salt: string[]): string {
  const hash = createHash("sha256")
    .update(JSON.stringify([parts, salt]))
    .digest("hex")
    .slice(0, 10);
  const stem = parts.join("-").slice(0, MAX_NAME_LENGTH - hash.length - 1);
  return `${stem.replace(/[.-]+$/, "")}-${hash}`;
}

/** Creates, adopts and updates an owner's children. Returns those that are no longer wanted. */
export async function syncChildren<T extends KubeObject>(
  read: Reader<T>,
  writer: Writer,
  kind: Kind<T>,
  childSet: ChildSet<T>,
  confirmOwner: () => Promise<void>,
): Promise<T[]> {
  const { owner, role, wanted, spare, last } = childSet;
  const names = new Set(wanted.map((draft) => draft.metadata.name));
  const children = childrenOf(read, kind, owner, role);
  const others = children.filter((child) => !names.has(child.metadata.name));
  const spared = others.filter((child) => spare?.(child));
  const unwanted = others.filter((child) => !spared.includes(child) && !isTerminating(child));

  // Each write is conditional on the version that the drafts were made from, so those are all read now.
  const settled = new Set<Draft<T>>(
    children.filter((child) => controllerOf(child)?.uid === owner.metadata.uid),
  );
  const steps = [...wanted, ...spared]
    .filter((draft) => !settled.has(draft))
    .map((draft) => ({ draft, existing: read.get(kind, keyNear(owner, draft.metadata.name)) }));
  if (isTerminating(owner)) return unwanted;
  // The cached owner may be the earlier of two namesakes. Kubernetes would delete a child that it took from the later.
  if (steps.some(({ existing }) => existing && isOfNamesake(owner, existing))) await confirmOwner();
  for (const isLast of [false, true]) {
    const due = steps.filter(({ draft }) => (draft === last) === isLast);
    await inParallel(due, ({ draft, existing }) => ensure(writer, kind, childSet, draft, existing));
  }
  return unwanted;
}

/** Children are found by label, so that a restore without owner references loses none. */
export function childrenOf<T extends KubeObject>(
  read: Reader<T>,
  kind: Kind<T>,
  owner: Identity,
  role: string,
): T[] {
  return read
    .list(index(kind, ownerKeyOf), keyOf(owner))
    .filter((child) => child.metadata.labels?.[ROLE_LABEL] === role && mayAdopt(owner, child));
}

async function ensure<T extends KubeObject>(
  writer: Writer,
  kind: Kind<T>,
  { owner, role, mode }: ChildSet<T>,
  given: Draft<T>,
  existing: T | undefined,
): Promise<void> {
  const draft = mode === "overlaid" ? stamped(given) : given;
  const marks = { [OWNER_LABEL]: owner.metadata.name, [ROLE_LABEL]: role };
  if (!existing) {
    const metadata = {
      ...draft.metadata,
      namespace: owner.metadata.namespace,
      labels: { ...draft.metadata.labels, ...marks },
      ownerReferences: [controllerReference(owner)],
    };
    await writer.create(kind, { ...draft, metadata });
    return;
  }
  if (isTerminating(existing)) return;
  if (!mayAdopt(owner, existing)) {
    throw new NameTaken(
      `${kind.name} ${existing.metadata.name} belongs to another object; delete or rename it`,
    );
  }

  const base = mode === "overlaid" ? overlay(existing, draft) : existing;
  const content = mode === "in-step" ? draft : undefined;
  const labels = { ...(content ?? base).metadata.labels, ...marks };
  const drafted = content?.metadata.annotations;
  const annotations = drafted ? { ...base.metadata.annotations, ...drafted } : base.metadata.annotations;
  const updated = adoptedBy(owner, {
    ...base,
    ...content,
    metadata: { ...base.metadata, labels, annotations },
  });
  if (!sameData(existing, updated)) await writer.update(kind, updated);
}

const isController = (reference: OwnerReference): boolean => reference.controller === true;

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find(isController);
}

export function controllerReference({ apiVersion, kind, metadata }: Identity): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
}

export function released<T extends KubeObject>(child: T): T {
  const ownerReferences = child.metadata.ownerReferences?.filter((reference) => !reference.controller);
  return { ...child, metadata: { ...child.metadata, ownerReferences } };
}

export function adoptedBy<T extends KubeObject>(owner: Identity, child: T): T {
  if (controllerOf(child)?.uid === owner.metadata.uid) return child;
  const others = released(child).metadata.ownerReferences ?? [];
  return {
    ...child,
    metadata: { ...child.metadata, ownerReferences: [...others, controllerReference(owner)] },
  };
}

/** An orphan, or the child of an earlier owner of the same kind and name. */
function mayAdopt(owner: Identity, child: KubeObject): boolean {
  const current = controllerOf(child);
  return !current || (current.kind === owner.kind && current.name === owner.metadata.name);
}

function isOfNamesake(owner: Identity, child: KubeObject): boolean {
  const current = controllerOf(child);
  return current !== undefined && current.uid !== owner.metadata.uid && mayAdopt(owner, child);
}

function ownerKeyOf(child: KubeObject): string | undefined {
  const owner = child.metadata.labels?.[OWNER_LABEL];
  return owner && keyNear(child, owner);
}
