import { expect } from "vitest";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { NetworkPolicyRule } from "../../../src/api/network-policy-rule.ts";
import { flatten } from "../../../src/network/policy/flatten.ts";
import { network } from "../../support/objects.ts";
import { test } from "../../support/world.ts";
import { compiled, IN_A_CLOUD, policy, startWithCloud } from "./compiler.support.ts";

test("an old generation stays until the new one is whole, and a refusal shows in Compiled", async ({
  bare: world,
}) => {
  const proxy = await world.newProxy();
  await startWithCloud(world, { proxy });
  await network(world, IN_A_CLOUD);
  await policy(world, { ingress: [{}] });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", true);

  const body = { kind: "Status", code: 403, reason: "Forbidden", message: "exceeded quota" };
  const lift = proxy.intercept(({ method, resource }) =>
    method === "POST" && resource === "networkpolicyrules" ? { status: 403, body } : undefined,
  );
  await world.edit(NetworkPolicy, "db", { ingress: [{ ports: [{ port: 5432 }] }] });
  await world.expectCondition(NetworkPolicy, "db", "Compiled", "ReconcileFailed", /exceeded quota/);
  const generations = async () => (await world.list(NetworkPolicyRule)).map(({ spec }) => spec.generation);
  expect(await generations()).toEqual([1]);
  expect(flatten([await compiled(world)], "Ingress").allowed).toEqual([]);

  lift();
  await expect.poll(generations).toEqual([2]);
  await world.expectCondition(NetworkPolicy, "db", "Compiled", true);
});
