import { NetworkClass } from "../../../src/api/network-class.ts";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { NetworkPolicyRule } from "../../../src/api/network-policy-rule.ts";
import { awsControllers } from "../../../src/aws/controllers.ts";
import { policyToEnforce } from "../../../src/network/policy/assemble.ts";
import { DEFAULT_SETTINGS } from "../../../src/operator/settings.ts";
import { inProd } from "../../support/objects.ts";

/** Only a cloud needs policies compiled. Its provider is left out, so nothing calls AWS. */
export async function startWithCloud(world, options) {
  world.startOperator({
    only: ["*", ...awsControllers(DEFAULT_SETTINGS).map(({ name }) => `-${name}`)],
    ...options,
  });
  const spec = { provider: "AWS", region: "eu-west-1", zones: ["eu-west-1a"], namespaceSelector: {} };
  await world.create(NetworkClass, "aws", spec);
}

export const IN_A_CLOUD = { className: "aws" };

export const policy = (world, spec) =>
  world.create(NetworkPolicy, "db", {
    ...inProd,
    networkInterfaceSelector: { matchLabels: { app: "db" } },
    ...spec,
  });

export const compiled = async (world) =>
  policyToEnforce(await world.get(NetworkPolicy, "db"), await world.list(NetworkPolicyRule));
