import { by } from "../util/collections.ts";
import { isRecord } from "../util/json.ts";

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

export type Labels = Readonly<Record<string, string>>;

export interface ObjectRef {
  name: string;
  namespace?: string;
}

/** Metadata as a client writes it. */
export interface DraftMeta extends ObjectRef {
  labels?: Labels;
  annotations?: Labels;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

/** Metadata as the API server returns it. */
export interface ObjectMeta extends DraftMeta {
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** An object, or a selection from one, that has these fields of the metadata. */
export interface WithMeta<Field extends keyof ObjectMeta> {
  metadata: Pick<ObjectMeta, Field>;
}

export type Named = WithMeta<"name" | "namespace">;

type IdentityField = "name" | "namespace" | "uid" | "creationTimestamp";

/** What never changes in an object, with any other fields of the metadata that are named. */
export interface Identity<Field extends keyof ObjectMeta = never> {
  apiVersion: string;
  kind: string;
  metadata: Pick<ObjectMeta, IdentityField | Field>;
}

type HasSpec = KubeObject & { spec?: unknown };

/** As `Identity`, with the spec. */
export interface WithSpec<T extends HasSpec, Field extends keyof ObjectMeta = never> extends Identity<Field> {
  kind: T["kind"];
  spec: T["spec"];
}

/** An object that is yet to be created. */
export type Draft<T extends KubeObject> = Omit<T, keyof KubeObject | "status"> & { metadata: DraftMeta };

/** Something that holds items of type T and can be read from the cache: a kind, or a view of kinds. */
export interface Source<T> {
  readonly name: string;
  /** Never set. It only carries the type. */
  readonly item?: T;
}

/** Narrows a list or a watch on the API server. */
export interface Scope {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export function named({ namespace, name }: ObjectRef): Scope {
  return { namespace, fieldSelector: `metadata.name=${name}` };
}

/** A kind that the API server serves. */
export interface Kind<T extends KubeObject = KubeObject> extends Source<T> {
  readonly name: T["kind"];
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /**
   * Our own writes reach the cache through the watch, instead of ahead of it.
   * The cache then shows only states that the server really had, across all objects of the kind.
   */
  readonly ordered?: boolean;
  /** Only the objects in the process's own namespace are watched. */
  readonly local?: boolean;
  /** Only these objects are watched. */
  readonly scope?: Scope;
  /** Only the objects that passes ask for with `ctx.watch` are cached. */
  readonly onDemand?: boolean;
  /** The API server may not have it. Until it does, the kind reads as empty. */
  readonly optional?: boolean;
  /** A later version of it. If the server has that too, this one is not watched, and reads as empty. */
  readonly supersededBy?: Kind;
  /** Fewer objects in a page of a list than usual, because each is large. */
  readonly pageSize?: number;
  /** Keeps only a part of each object that is read, which must then never be written whole. Undefined hides it. */
  transform?(object: T): T | undefined;
}

export function apiVersionOf({ group, version }: Kind): string {
  return group ? `${group}/${version}` : version;
}

/** The API server has checked the rest against the kind's schema. */
export function isOfKind<T extends KubeObject>(kind: Kind<T>, value: unknown): value is T {
  return isRecord(value) && value.kind === kind.name && isRecord(value.metadata);
}

/** An object's key in the cache and in queues. */
export function refKey({ namespace, name }: ObjectRef): string {
  // A template would keep its parts beside the whole, and keys are kept by the million.
  return namespace ? [namespace, name].join("/") : name;
}

export function keyOf(object: Named): string {
  return refKey(object.metadata);
}

/** The key of the object of that name in the same namespace. */
export function keyNear(object: Named, name: string): string {
  return refKey({ namespace: object.metadata.namespace, name });
}

/** As `keyNear`, from a key. */
export function siblingKey(key: string, name: string): string {
  return refKey({ namespace: parseKey(key).namespace, name });
}

export function parseKey(key: string): ObjectRef {
  const slash = key.indexOf("/");
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export function isTerminating(object: WithMeta<"deletionTimestamp">): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

export const oldestFirst = by<Identity>(
  (object) => object.metadata.creationTimestamp,
  (object) => object.metadata.name,
  (object) => object.metadata.namespace ?? "",
);

export function hasFinalizer(object: KubeObject, finalizer: string): boolean {
  return object.metadata.finalizers?.includes(finalizer) ?? false;
}

/** The API server refuses new finalizers on a terminating object, so that one is returned as it is. */
export function withFinalizer<T extends KubeObject>(object: T, finalizer: string): T {
  if (hasFinalizer(object, finalizer) || isTerminating(object)) return object;
  const finalizers = [...(object.metadata.finalizers ?? []), finalizer];
  return { ...object, metadata: { ...object.metadata, finalizers } };
}

export function withoutFinalizer<T extends KubeObject>(object: T, finalizer: string): T {
  const finalizers = object.metadata.finalizers?.filter((name) => name !== finalizer);
  return { ...object, metadata: { ...object.metadata, finalizers } };
}

// Selectors that many reads share.

export function identityOf({ apiVersion, kind, metadata }: KubeObject): Identity {
  const { name, namespace, uid, creationTimestamp } = metadata;
  return { apiVersion, kind, metadata: { name, namespace, uid, creationTimestamp } };
}

export function identityAndDeletionOf(object: KubeObject): Identity<"deletionTimestamp"> {
  const { metadata, ...rest } = identityOf(object);
  return { ...rest, metadata: { ...metadata, deletionTimestamp: object.metadata.deletionTimestamp } };
}

export function specOf<T extends HasSpec>(object: T): WithSpec<T> {
  return { ...identityOf(object), spec: object.spec };
}

export function specAndDeletionOf<T extends HasSpec>(object: T): WithSpec<T, "deletionTimestamp"> {
  return { ...identityAndDeletionOf(object), spec: object.spec };
}

export function specAndAnnotationsOf<T extends HasSpec>(object: T): WithSpec<T, "annotations"> {
  const { metadata, ...rest } = specOf(object);
  return { ...rest, metadata: { ...metadata, annotations: object.metadata.annotations } };
}
