// Annotations that show which policies apply. They are output alone: nothing reads them, and each is worked out anew.

import { ANNOTATION_PREFIX } from "../../api/annotations.ts";
import { Gateway, GRPCRoute, HTTPRoute } from "../../api/gateway-api.ts";
import { type Kind, keyOf, type Labels } from "../../api/object.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { ATTACHMENT_READS, gatewaysOf, policiesOn, type Target } from "./attachment.ts";
import { holderIn, holdersOf, type PolicyKind } from "./claims.ts";

/** All of an object's annotations share 256 KiB. */
const MAX_LISTED = 500;

export function backReferenceControllers(policyKinds: readonly PolicyKind[]): Controller[] {
  return [
    annotator("gateway-references", Gateway, policyKinds),
    annotator("route-references", HTTPRoute, policyKinds),
    annotator("grpc-route-references", GRPCRoute, policyKinds),
  ];
}

function annotator(name: string, target: Kind<Target>, policyKinds: readonly PolicyKind[]): Controller {
  return controller(target, {
    name,
    enabledWhen: target,
    reads: [...ATTACHMENT_READS, ...policyKinds.map(({ claims }) => claims)],
    permissions: allow(target, ["patch"]),
    debounceMs: 250,
    async reconcile(object, ctx) {
      const key = keyOf(object);
      const annotationsOf = (policies: PolicyKind): Partial<Labels> => {
        const holder = holderIn(holdersOf(ctx, policies, object.kind, key));
        const isHeld = holder && Array.isArray(gatewaysOf(ctx, object.kind, key));
        const listed = object.kind === "Gateway" ? policiesOn(ctx, policies, [key]).slice(0, MAX_LISTED) : [];
        return {
          [ANNOTATION_PREFIX + policies.kind.name.toLowerCase()]: isHeld ? holder.policy.key : undefined,
          [ANNOTATION_PREFIX + policies.kind.plural]: listed.length > 0 ? JSON.stringify(listed) : undefined,
        };
      };
      await ctx.annotate(
        target,
        object,
        Object.fromEntries(policyKinds.map(annotationsOf).flatMap(Object.entries<string | undefined>)),
      );
    },
  });
}
