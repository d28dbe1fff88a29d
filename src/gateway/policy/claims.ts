// Who holds a target, for any kind of policy. It is worked out from the policies, and never claimed by a write.

import type { AttachedPolicy } from "../../api/attached-policy.ts";
import { isTerminating, type Kind, keyNear, keyOf, type Source } from "../../api/object.ts";
import type { ConditionResult } from "../../controller/condition-result.ts";
import { index } from "../../kube/collection.ts";
import type { ItemOf, Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { by, uniqueBy } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import type { Policy, Route } from "../model.ts";

export type TargetKind = AttachedPolicy["spec"]["targetRef"]["kind"];

/** A policy's terms, or why it has none. With both, it is in force, and its owner should still know. */
export interface Compiled<Terms> {
  terms?: Terms;
  problem?: ConditionResult;
  /** The IDs of the places from which proxies fetch its keys. */
  sources?: string[];
}

export interface Claim<Terms = unknown> extends Omit<Compiled<Terms>, "terms"> {
  target: string;
  /** One listener or rule of it. */
  section?: string;
  createdAt: string;
  policy: Policy<Terms>;
  /** A route's own policy replaces it. */
  isOverridable: boolean;
}

export interface PolicyKind<Terms = unknown> {
  kind: Kind<AttachedPolicy>;
  claims: Source<Claim<Terms>>;
  /** The keys of those that a route's requests must pass. */
  keysOn: (route: Route) => (string | undefined)[];
  /** A Gateway's proxies enforce it together, so they must reach each other. */
  isShared?: boolean;
}

/** Makes a kind of policy attachable. */
export function policyKind<
  P extends AttachedPolicy,
  Terms,
  const Reads extends readonly Source<unknown>[] = [],
>(
  kind: Kind<P>,
  {
    reads,
    keysOn,
    compile,
  }: Pick<PolicyKind, "keysOn"> & {
    reads?: Reads;
    compile: (policy: P, read: Reader<ItemOf<Reads>>) => Compiled<Terms>;
  },
): PolicyKind<Terms> {
  const claims = view(kind, {
    name: `${kind.name} claims`,
    reads,
    derive(object, read): Claim<Terms> | undefined {
      if (isTerminating(object)) return undefined;
      const { targetRef, overridable: isOverridable = false } = object.spec;
      const target = `${targetRef.kind} ${keyNear(object, targetRef.name)}`;
      const { terms, ...rest } = compile(object, read);
      const [key, section] = [keyOf(object), targetRef.sectionName];
      const place = section === undefined ? target : `${target} ${section}`;
      const policy = { key, stamp: digest(kind.name, key, place, terms, isOverridable), terms };
      return {
        target,
        section,
        createdAt: object.metadata.creationTimestamp,
        policy,
        isOverridable,
        ...rest,
      };
    },
  });
  return { kind, claims, keysOn };
}

export const oldestClaimFirst = by<Claim>(
  ({ createdAt }) => createdAt,
  ({ policy }) => policy.key,
);

const byTarget = ({ target }: Claim): string => target;

/** The oldest policy on a target, and on each of its sections. One that cannot be programmed holds too, so that it fails closed. */
export function holdersOf<Terms>(
  read: Reader<Claim<Terms>>,
  { claims }: PolicyKind<Terms>,
  kind: string,
  key: string,
): Claim<Terms>[] {
  const all = read.list(index(claims, byTarget), `${kind} ${key}`).sort(oldestClaimFirst);
  return uniqueBy(all, ({ section = "" }) => section);
}

/** A section's own policy replaces that of its whole target. */
export function holderIn<Terms>(
  holders: readonly Claim<Terms>[],
  section?: string,
): Claim<Terms> | undefined {
  return holders.find((one) => one.section === section) ?? holders.find((one) => one.section === undefined);
}
