import { expect } from "vitest";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { gateway } from "../objects.ts";

/** A workload named after each node, behind one gateway. `announcer` is the node that answers for its address. */
export async function sharedEgress(world) {
  await gateway(world);
  await world.outside.serve(80);
  const hosts = await Promise.all([1, 2, 3].map((node) => world.workload(`node-${node}`, node)));
  const [{ ip }] = (await world.ready(NATGateway, "egress")).ips;
  await expect.poll(() => world.answering(ip)).toHaveLength(1);
  const [announcer] = await world.answering(ip);
  return { hosts, ip, announcer };
}
