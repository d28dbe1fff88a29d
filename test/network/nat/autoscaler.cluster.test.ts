import { expect } from "vitest";
import { IP } from "../../../src/api/ip.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../../src/api/nat-gateway-autoscaler.ts";
import { blocks, gateway, network, nics, pool } from "../../support/objects.ts";
import { test } from "../../support/world.ts";
import { assignment, expectScale, scaler } from "./autoscaler.support.ts";

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world, { prefixes: ["10.0.0.0/16", "fd00:1::/64"] });
});

test("one interface too many adds an address, up to the maximum", async ({ world }) => {
  await scaler(world, { maxPublicIPs: 2 });
  await world.expectCondition(NATGatewayAutoscaler, "scaler", "Ready", "GatewayNotFound");
  await gateway(world, "egress", blocks(2));
  await assignment(world, ["a", "b"]);
  await expectScale(world, 1, 1);
  await assignment(world, ["c"]);
  await expectScale(world, 2, 2);

  await nics(world, ["d", "e"]);
  await world.expectStatus(NATGateway, "egress", { requested: 5, served: 4, capacity: 4 });
  await world.expectCondition(NATGatewayAutoscaler, "scaler", "Scaling", true, /maxPublicIPs/);
  const { metadata } = await world.get(NATGateway, "egress");
  expect(metadata.generation).toBe(1);
  expect((await world.list(IP)).map((ip) => ip.metadata.ownerReferences[0].uid)).toEqual([
    metadata.uid,
    metadata.uid,
  ]);
  await expect.poll(() => world.events("scaler")).toContain("Normal ScaledOut");
});
