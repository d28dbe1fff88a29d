import { expect } from "vitest";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { inProd, network, pool } from "../../support/objects.ts";
import { balancer, expectPlaced, nodes } from "../../support/placement.ts";
import { test } from "../../support/world.ts";

const BOTH = [{ name: "v4" }, { name: "v6", ipFamily: "IPv6" }];

test.beforeEach(async ({ world }) => {
  await pool(world);
  await network(world, {
    prefixes: ["10.0.0.0/16", "fd00:1::/64"],
    subnets: [{ name: "vips", prefixes: ["10.0.9.0/24"] }],
  });
});

test("a Public balancer gets addresses of both families, and an Instance on every Node", async ({
  world,
}) => {
  const ports = [
    { protocol: "TCP", port: 443, targetPort: 8443 },
    { protocol: "UDP", port: 8000, endPort: 8010 },
  ];
  await balancer(world, "web", { ips: BOTH, ports });
  const { ips } = await world.expectCondition(LoadBalancer, "web", "Allocated", true);
  expect(ips).toEqual([
    { name: "v4", ip: "203.0.113.1" },
    { name: "v6", ip: "2001:db8:113::1" },
  ]);
  await world.expectCondition(LoadBalancer, "web", "Scheduled", "NoNodes", /DaemonSet lb-web/);

  await nodes(world, { n1: "a", n2: "b" });
  await world.expectCondition(LoadBalancer, "web", "Scheduled", true);
  const [first] = await expectPlaced(world, "n1", "n2");
  expect(first.spec).toMatchObject({ ...inProd, ips: ips.map(({ ip }) => ip), loadBalancerPorts: ports });
  expect((await world.get(LoadBalancer, "web")).metadata.generation).toBe(1);
});
