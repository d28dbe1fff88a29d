// The existing VPCs and the certificates that a NetworkClass offers, each to one namespace.

import { Namespace } from "../../api/builtin.ts";
import { NetworkClass } from "../../api/network-class.ts";
import { waiting } from "../../controller/condition-result.ts";
import { controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import type { Reader } from "../../kube/reader.ts";
import { listSome } from "../../util/text.ts";
import { GRANTED_TO, type Grant, granteesOf, hasLapsed, recordGrantees } from "../grantees.ts";

const offerKey = (resource: string, namespace: string): string => `${resource} to ${namespace}`;

function offersOf({ spec: { existingVPCs = [], lattice } }: NetworkClass): Grant[] {
  return [...existingVPCs, ...(lattice?.certificates ?? [])].map((one) => ({
    key: offerKey("id" in one ? one.id : one.arn, one.namespace),
    namespace: one.namespace,
  }));
}

/** `resource` is a VPC's ID or a certificate's ARN. */
export function isOffered(
  read: Reader<NetworkClass | Namespace>,
  className: string,
  resource: string,
  namespace = "",
): boolean {
  const key = offerKey(resource, namespace);
  const offer = read.get(NetworkClass, className, (found) => ({
    isListed: offersOf(found).some((one) => one.key === key),
    grantee: granteesOf(found).get(key),
  }));
  return offer?.isListed === true && !hasLapsed(read, namespace, offer.grantee);
}

/** Records which namespace each offer was made to. */
export const offerController = controller(NetworkClass, {
  name: "class-offers",
  enabledWhen: NetworkClass,
  reads: [Namespace],
  permissions: allow(NetworkClass, ["patch"]),
  async reconcile(found, ctx) {
    const { annotation, lapsed } = await recordGrantees(ctx, found, offersOf(found));
    if (lapsed.length > 0) {
      const what = `the offer of ${listSome(lapsed.map(({ key }) => key))} was to an earlier namespace of that name`;
      ctx.warn(
        waiting(
          "GrantLapsed",
          `${what}; remove the entry, and then add it again if the new one is to have it`,
        ),
      );
    }
    await ctx.annotate(NetworkClass, found, { [GRANTED_TO]: annotation });
  },
});
