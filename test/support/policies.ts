import * as fc from "fast-check";
import { Packer } from "../../src/controller/packer.ts";
import { compilePeer, compileRules } from "../../src/network/policy/rules.ts";
import { SHARDING, shardSpecsOf } from "../../src/network/policy/shards.ts";

/** The shards of a policy, when these endpoints are all that its Network has. */
export function shardsFor(policy, endpoints = []) {
  const packer = new Packer(SHARDING);
  const peers = endpoints.map((endpoint) => compilePeer(policy.spec, endpoint));
  for (const entry of [...compileRules(policy.spec), ...peers]) packer.apply({ after: entry });
  return shardSpecsOf(policy)(packer.plan([]), []).map((spec) => ({ spec }));
}

const list = (arbitrary, maxLength) => fc.array(arbitrary, { maxLength });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

/** Random policy specs for the Network `prod`, over these values of the label `app`, ipBlocks and ports. */
export function policySpecs({ apps, blocks, ports, kinds = ["NetworkInterface"] }) {
  const selector = fc.oneof(
    fc.constant({}),
    fc.constantFrom(...apps).map((app) => ({ matchLabels: { app } })),
    fc
      .constantFrom(...apps)
      .map((app) => ({ matchExpressions: [{ key: "app", operator: "NotIn", values: [app] }] })),
  );
  const peer = fc.oneof(
    fc.constantFrom(...blocks).map((ipBlock) => ({ ipBlock })),
    fc
      .tuple(fc.constantFrom(...kinds), selector)
      .map(([kind, rest]) => ({ objectSelector: { kind, ...rest } })),
  );
  const rule = (peers) =>
    fc.record({
      action: fc.constantFrom("Allow", "Allow", "Deny"),
      [peers]: list(peer, 2),
      ports: list(fc.constantFrom(...ports), 2),
    });
  return fc.record({
    networkRef: fc.constant({ name: "prod" }),
    networkInterfaceSelector: selector,
    priority: maybe(fc.integer({ min: -1, max: 2 })),
    policyTypes: maybe(fc.subarray(["Ingress", "Egress"])),
    ingress: maybe(list(rule("from"), 3)),
    egress: maybe(list(rule("to"), 3)),
  });
}
