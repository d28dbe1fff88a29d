// The two controllers of kube-controller-manager that Netloom relies on.

import { isTerminating } from "../../../src/api/object.ts";
import { NAMESPACES } from "./registry.ts";

/** Kubernetes' namespace controller waits this long too. */
const NAMESPACE_DELAY_MS = 5000;

/** Deletes objects whose owners are gone, and empties deleted namespaces. Returns the function that stops it. */
export function startCollectors(storage, registry) {
  const emptying = new Set();
  const timers = [];
  let due;
  const sweepSoon = () => {
    due ??= setImmediate(() => {
      due = undefined;
      collectGarbage(storage, registry);
      for (const name of emptying) if (removeNamespace(storage, registry, name)) emptying.delete(name);
    });
  };
  const empty = (name) => {
    emptying.add(name);
    sweepSoon();
  };

  const unfollow = storage.follow(storage.revision, ({ resource, before, after }) => {
    if (!after || after.metadata.ownerReferences) sweepSoon();
    if (resource === NAMESPACES && after && isTerminating(after) && !isTerminating(before))
      timers.push(setTimeout(empty, NAMESPACE_DELAY_MS, after.metadata.name));
  });
  return () => {
    unfollow();
    clearImmediate(due);
    for (const timer of timers) clearTimeout(timer);
  };
}

function collectGarbage(storage, registry) {
  const objects = storage.all();
  const namespaceOf = new Map(objects.map(([, { metadata }]) => [metadata.uid, metadata.namespace]));
  for (const [resource, object] of objects) {
    const { metadata } = object;
    if (!metadata.ownerReferences || isTerminating(object)) continue;
    // An owner in another namespace counts as gone.
    const ownerReferences = metadata.ownerReferences.filter(
      ({ uid }) => namespaceOf.has(uid) && [undefined, metadata.namespace].includes(namespaceOf.get(uid)),
    );
    if (ownerReferences.length === 0) registry.delete(resource, metadata);
    else if (ownerReferences.length < metadata.ownerReferences.length)
      registry.update(resource, metadata, { ...object, metadata: { ...metadata, ownerReferences } });
  }
}

/** False while finalizers hold some of its content. */
function removeNamespace(storage, registry, name) {
  const content = storage.all().filter(([, { metadata }]) => metadata.namespace === name);
  const held = content.filter(([resource, { metadata }]) => registry.delete(resource, metadata));
  if (held.length === 0) storage.delete(NAMESPACES, name);
  return held.length === 0;
}
