import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { NetworkPolicyRule } from "../../../src/api/network-policy-rule.ts";
import { policyToEnforce } from "../../../src/network/policy/assemble.ts";
import { inProd } from "../../support/objects.ts";

export const policy = (world, spec) =>
  world.create(NetworkPolicy, "db", {
    ...inProd,
    networkInterfaceSelector: { matchLabels: { app: "db" } },
    ...spec,
  });

export const compiled = async (world) =>
  policyToEnforce(await world.get(NetworkPolicy, "db"), await world.list(NetworkPolicyRule));
