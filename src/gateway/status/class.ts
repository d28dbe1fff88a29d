import { annotationOf } from "../../api/annotations.ts";
import { GATEWAY_GROUP, GatewayClass } from "../../api/gateway-api.ts";
import { CLASS_DEFINITION, ClassDefinition } from "../../api/gateway-parts.ts";
import { type ConditionResult, met, stalled } from "../../controller/condition-result.ts";
import { momentOf } from "../../controller/conditions.ts";
import { type Controller, controller } from "../../controller/controller.ts";
import { allow } from "../../controller/permissions.ts";
import { mergedConditions, writeStatus } from "../../controller/shared-status.ts";
import { whyClassIsRefused } from "../translate/gateways.ts";

const RELEASE = "v1.6";

export function classController(
  name: string,
  controllerName: string,
  features: readonly string[],
): Controller {
  return controller(GatewayClass, {
    name,
    only: ({ spec }) => spec.controllerName === controllerName,
    reads: [ClassDefinition],
    permissions: allow(GatewayClass, ["update"], "status"),
    reconcile(gatewayClass, ctx) {
      const results = {
        Accepted: whyClassIsRefused(gatewayClass) ?? met("Accepted"),
        SupportedVersion: judgeVersion(ctx.get(ClassDefinition, CLASS_DEFINITION)),
      };
      return writeStatus(ctx, GatewayClass, gatewayClass, {
        conditions: mergedConditions(
          gatewayClass.status?.conditions,
          results,
          momentOf(gatewayClass, ctx.now),
        ),
        supportedFeatures: features.map((feature) => ({ name: feature })),
      });
    },
  });
}

function judgeVersion(definition: ClassDefinition | undefined): ConditionResult {
  const version = (definition && annotationOf(definition, `${GATEWAY_GROUP}/bundle-version`)) ?? "unknown";
  if (version.startsWith(`${RELEASE}.`)) return met("SupportedVersion");
  const effect = "so fields that it does not know, and kinds that lack the version v1, have no effect";
  return stalled(
    "UnsupportedVersion",
    `the CRDs' version is ${version}, and Netloom is made for ${RELEASE}, ${effect}`,
  );
}
