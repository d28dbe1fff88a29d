import { randomUUID } from "node:crypto";
import { Lease, Namespace } from "../../../src/api/builtin.ts";
import { apiVersionOf, isTerminating, refKey } from "../../../src/api/object.ts";
import { Pod } from "../../../src/api/workloads.ts";
import { sameData } from "../../../src/util/json.ts";
import { alreadyExists, conflict, invalid, namespaceTerminating, notFound, unsupported } from "./errors.ts";
import { RESOURCES } from "./resources.ts";
import { conform } from "./schema.ts";

export const NAMESPACES = RESOURCES.find(({ kind }) => kind === Namespace);

const timestamp = () => new Date().toISOString().replace(/\.\d+/, "");
const unlessEmpty = (value) => (value && Object.keys(value).length > 0 ? value : undefined);

/** The API server's rules for creating, changing and deleting one object. */
export class Registry {
  #storage;
  /** The real server stores a new object without its default status, so the first update always changes it. */
  #lackStatus = new WeakSet();

  constructor(storage) {
    this.#storage = storage;
  }

  get(resource, ref) {
    const object = this.#storage.get(resource, refKey(ref));
    if (!object) throw notFound(resource.kind, ref.name);
    return object;
  }

  create(resource, namespace, body) {
    const { kind, hasStatus, hasGeneration, firstStatus } = resource;
    const { name } = body.metadata;
    if (!name) throw unsupported("generateName");
    if (kind.namespaced && isTerminating(this.get(NAMESPACES, { name: namespace })))
      throw namespaceTerminating(namespace);
    if (this.#storage.get(resource, refKey({ namespace, name }))) throw alreadyExists(kind, name);

    const generation = hasGeneration ? 1 : undefined;
    const own = { name, namespace, uid: randomUUID(), creationTimestamp: timestamp(), generation };
    const content = hasStatus ? { ...body, status: firstStatus } : body;
    const object = this.#storage.put(resource, stored(resource, content, own));
    if (hasStatus && resource.isCustom) this.#lackStatus.add(object);
    return object;
  }

  update(resource, ref, body, subresource) {
    const { kind, hasStatus, hasGeneration } = resource;
    // An update would create a missing Lease, if it were not for its UID.
    if (kind === Lease && !this.#storage.get(resource, refKey(ref))) throw conflict(kind, ref.name, "uid");
    const old = this.get(resource, ref);
    checkPreconditions(kind, old, body.metadata);
    // Some built-in kinds allow this, but Netloom never does it.
    if (!body.metadata.resourceVersion)
      throw invalid(kind, ref.name, "metadata.resourceVersion: must be specified for an update");

    const [rest, { status }] = subresource ? [old, body] : [body, hasStatus ? old : body];
    const next = stored(resource, { ...rest, status }, old.metadata);
    const { finalizers = [] } = next.metadata;
    if (isTerminating(old) && finalizers.some((one) => !old.metadata.finalizers?.includes(one)))
      throw invalid(kind, ref.name, "no new finalizers can be added if the object is being deleted");
    if (hasGeneration && !subresource && !sameData({ ...next, metadata: old.metadata }, old))
      next.metadata.generation++;

    if (!isTerminating(old) || isHeld(resource, next))
      return sameData(next, old) && !this.#lackStatus.has(old) ? old : this.#storage.put(resource, next);
    this.#storage.delete(resource, refKey(ref));
    return next;
  }

  /** Returns the object if it has to stay for now. */
  delete(resource, ref, { preconditions = {}, propagationPolicy = "Background" } = {}) {
    const old = this.get(resource, ref);
    checkPreconditions(resource.kind, old, preconditions);
    if (propagationPolicy !== "Background") throw unsupported(`${propagationPolicy} deletion`);
    if (resource.kind === Pod && old.spec.nodeName) throw unsupported("the graceful deletion of a bound Pod");
    if (isTerminating(old)) return old;
    if (!isHeld(resource, old)) return this.#storage.delete(resource, refKey(ref));

    const metadata = { ...old.metadata, deletionTimestamp: timestamp() };
    if (resource === NAMESPACES)
      return this.#storage.put(resource, { ...old, metadata, status: { phase: "Terminating" } });
    if (resource.hasGeneration) metadata.generation++;
    return this.#storage.put(resource, { ...old, metadata: { ...metadata, deletionGracePeriodSeconds: 0 } });
  }
}

/** A Namespace stays until its controller has emptied it. */
const isHeld = (resource, { metadata }) => resource === NAMESPACES || metadata.finalizers !== undefined;

function checkPreconditions(kind, { metadata }, expected) {
  for (const field of ["uid", "resourceVersion"])
    if (expected[field] && expected[field] !== metadata[field]) throw conflict(kind, metadata.name, field);
}

/** What is kept of a client's object. `own` has the metadata that only the server sets. */
function stored({ kind, schema }, { metadata: written, ...content }, own) {
  const metadata = { ...own };
  for (const field of ["labels", "annotations", "finalizers", "ownerReferences"])
    metadata[field] = unlessEmpty(written[field]);
  if (kind === Namespace) metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": own.name };
  const rest = schema ? conform(schema, content) : content;
  return { ...rest, apiVersion: apiVersionOf(kind), kind: kind.name, metadata };
}
