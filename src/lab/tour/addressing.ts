import { IPAddress } from "../../api/ip-address.ts";
import { IPPool } from "../../api/ip-pool.ts";
import { NATGateway } from "../../api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../api/nat-gateway-autoscaler.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { conditionOf } from "../../api/schema/status.ts";
import type { Guide } from "./guide.ts";

export const TOUR_GRACE_PERIOD = "3s";

export async function showNetworks(guide: Guide): Promise<void> {
  guide.heading("Networks get IDs. Two tenants may use the same prefixes.");
  await guide.apply("01-pool.yaml");
  await guide.apply("02-networks.yaml");
  await guide.until(Network, (networks) => networks.every(({ status }) => status.id));
  await guide.kubectl("get nlnet --all-namespaces");
}

export async function showInterfaces(guide: Guide): Promise<void> {
  guide.heading("Interfaces get private addresses, then a public address or a block of NAT ports.");
  await guide.apply("03-interfaces.yaml");
  await guide.apply("04-nat.yaml");
  await untilAllHaveEgress(guide);
  await guide.kubectl("get nlnic -n shop");
}

export async function showScaleOut(guide: Guide): Promise<void> {
  guide.heading("One address has four blocks here. The fifth interface makes the gateway scale out.");
  await guide.apply("05-scale-out.yaml");
  await untilAllHaveEgress(guide);
  await guide.until(NATGatewayAutoscaler, ([scaler]) => scaler?.status.currentPublicIPs === 2);
  await guide.until(NATGateway, ([gateway]) => gateway?.status.served === 5);
  await guide.kubectl("get nlnatscaler -n shop");
  await guide.kubectl("get nlnic -n shop -l app=worker");
}

export async function showCollection(guide: Guide): Promise<void> {
  guide.heading("A leaked address is collected. This claim names an IP that does not exist.");
  await guide.apply("leaked-address.yaml");
  await guide.kubectl("get nladdr");
  guide.say(
    `The collector waits out its grace period (${TOUR_GRACE_PERIOD} here), then confirms the absence.`,
  );
  await guide.until(IPAddress, (claims) => claims.every(({ spec }) => spec.claimRef.name !== "long-gone"));
  await guide.kubectl("get nladdr");
  await guide.until(IPPool, ([pool]) => pool?.status.used === 3);
  await guide.kubectl("get nlpool");
}

function untilAllHaveEgress(guide: Guide): Promise<void> {
  const isSettled = (nic: NetworkInterface): boolean =>
    (nic.status.nat ?? nic.status.publicIPs) !== undefined &&
    conditionOf(nic, "Programmed")?.reason !== "Programming";
  return guide.until(NetworkInterface, (nics) =>
    nics.filter(({ metadata }) => metadata.namespace === "shop").every(isSettled),
  );
}
