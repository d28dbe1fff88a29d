import { Namespace } from "../api/builtin.ts";
import { ReferenceGrant } from "../api/gateway-api.ts";
import { waiting } from "../controller/condition-result.ts";
import { controller } from "../controller/controller.ts";
import { allow } from "../controller/permissions.ts";
import { GRANTED_TO, recordGrantees } from "../network/grantees.ts";
import { unique } from "../util/collections.ts";

/** Records which namespaces a ReferenceGrant was given to, so that later ones of their names inherit nothing. */
export const grantController = controller(ReferenceGrant, {
  name: "reference-grant",
  enabledWhen: ReferenceGrant,
  reads: [Namespace],
  permissions: allow(ReferenceGrant, ["patch"]),
  async reconcile(grant, ctx) {
    const names = unique(grant.spec.from.map(({ namespace }) => namespace));
    const grants = names.map((namespace) => ({ key: namespace, namespace }));
    const { annotation, lapsed } = await recordGrantees(ctx, grant, grants);
    const advice = `delete its annotation ${GRANTED_TO} to give it again`;
    for (const { namespace } of lapsed)
      ctx.warn(waiting("GrantLapsed", `it was given to an earlier namespace ${namespace}; ${advice}`));
    await ctx.annotate(ReferenceGrant, grant, { [GRANTED_TO]: annotation });
  },
});
