import { NATGatewayAutoscaler } from "../../../src/api/nat-gateway-autoscaler.ts";
import { expectBlock, nic } from "../../support/objects.ts";

export const scaler = (world, spec = {}, name = "scaler") =>
  world.create(NATGatewayAutoscaler, name, { natGatewayRef: { name: "egress" }, ...spec });

export const expectScale = (world, desiredPublicIPs, currentPublicIPs) =>
  world.expectStatus(NATGatewayAutoscaler, "scaler", { desiredPublicIPs, currentPublicIPs });

export async function assignment(world, names) {
  const assigned = {};
  for (const name of names) {
    await nic(world, name);
    assigned[name] = await expectBlock(world, name);
  }
  return assigned;
}
