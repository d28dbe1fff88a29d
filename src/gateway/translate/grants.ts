import type { Namespace } from "../../api/builtin.ts";
import { GATEWAY_GROUP, type ObjectReference, ReferenceGrant } from "../../api/gateway-api.ts";
import { type Identity, refKey } from "../../api/object.ts";
import { type ConditionResult, waiting } from "../../controller/condition-result.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { granteesOf, hasLapsed } from "../../network/grantees.ts";

const grantsByNamespace = index(ReferenceGrant, ({ metadata }) => metadata.namespace);

export type Referrer = Pick<Identity, "kind" | "metadata">;
export type Target = Required<ObjectReference>;

/** A reference with its defaults filled in: the core group, this kind, and the namespace of whoever refers. */
export function targetOf(from: Referrer, reference: ObjectReference, usualKind: string): Target {
  const { group = "", kind = usualKind, namespace = from.metadata.namespace ?? "", name } = reference;
  return { group, kind, namespace, name };
}

/** Ask this before looking at the target, or status would tell what another namespace has. */
export function whyNotGranted(
  read: Reader<ReferenceGrant | Namespace>,
  from: Referrer,
  target: Target,
): ConditionResult | undefined {
  const { namespace = "" } = from.metadata;
  if (target.namespace === namespace) return undefined;
  const isGranted = read.list(grantsByNamespace, target.namespace).some((grant) => {
    if (hasLapsed(read, namespace, granteesOf(grant).get(namespace))) return false;
    const { spec } = grant;
    const admits = spec.from.some(
      (one) => one.group === GATEWAY_GROUP && one.kind === from.kind && one.namespace === namespace,
    );
    const offers = spec.to.some(
      ({ group, kind, name = target.name }) =>
        group === target.group && kind === target.kind && name === target.name,
    );
    return admits && offers;
  });
  if (isGranted) return undefined;
  return waiting(
    "RefNotPermitted",
    `${target.kind} ${refKey(target)} needs a ReferenceGrant in its namespace`,
  );
}
