import type { Controller } from "../controller/controller.ts";
import { nlbController } from "./balancer/controller.ts";
import { classController } from "./class-controller.ts";
import { awsCollector } from "./collector.ts";
import { elasticIPController } from "./elastic-ip.ts";
import { eniController } from "./interface/controller.ts";
import { natGatewayController } from "./nat/controller.ts";
import { vpcController } from "./network/controller.ts";
import { orphans } from "./orphans.ts";
import { securityGroupController } from "./policy/controller.ts";
import { policyStatusController } from "./policy/status.ts";
import { type AwsSettings, timingOf } from "./timing.ts";

/** They lie dormant, and the SDK unloaded, until a NetworkClass exists. */
export function awsControllers(settings: AwsSettings & { gcGracePeriodMs: number }): Controller[] {
  return [
    classController(timingOf(settings)),
    vpcController,
    securityGroupController,
    policyStatusController,
    eniController(),
    elasticIPController,
    natGatewayController,
    nlbController(),
    awsCollector("aws-gc", orphans, settings.gcGracePeriodMs),
  ];
}
