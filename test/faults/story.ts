import { IP } from "../../src/api/ip.ts";
import { IPPool } from "../../src/api/ip-pool.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NATGatewayAutoscaler } from "../../src/api/nat-gateway-autoscaler.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { Node } from "../../src/api/node.ts";
import { unfinishedIn } from "./liveness.ts";

export const inProd = { networkRef: { name: "prod" } };
const web = { matchLabels: { app: "web" } };
export const make = (kind, name, spec) => ({
  action: "apply",
  kind,
  metadata: { namespace: kind.namespaced ? "red" : undefined, name, labels: web.matchLabels },
  editable: spec,
});
export const unmake = (kind, name) => ({ ...make(kind, name), action: "delete" });
const ips = (...names) => names.map((name) => ({ name }));

/** A tenant's life: it moves in, scales out, changes its mind, and leaves. */
const ACTS = [
  [
    make(IPPool, "public", { prefixes: ["203.0.113.0/28"] }),
    make(Node, "node", { address: "192.0.2.1" }),
    make(Network, "prod", { prefixes: ["10.0.0.0/23"] }),
    make(IP, "kept", { reclaimPolicy: "Retain" }),
    make(NATGateway, "egress", { ...inProd, portsPerNetworkInterface: 64_512, drainSeconds: 0 }),
    make(NATGatewayAutoscaler, "egress", { natGatewayRef: { name: "egress" }, scaleDownDelaySeconds: 0 }),
    make(NetworkInterface, "a", inProd),
    make(NetworkInterface, "b", { ...inProd, prefixes: ["10.0.1.0/25"] }),
    make(LoadBalancer, "web", {
      ...inProd,
      type: "Public",
      ports: [{ port: 80 }],
      networkInterfaceSelector: web,
    }),
    make(NetworkPolicy, "web", {
      ...inProd,
      networkInterfaceSelector: web,
      ingress: [{ from: [{ objectSelector: { kind: "NetworkInterface", ...web } }] }],
    }),
  ],
  [
    make(NetworkInterface, "a", { ...inProd, publicIPs: [{ name: "v4", ipRef: { name: "kept" } }] }),
    make(LoadBalancer, "web", {
      ...inProd,
      type: "Public",
      ports: [{ port: 80 }],
      networkInterfaceSelector: web,
      ips: ips("other"),
      replicas: 1,
    }),
  ],
];

/** Kills the operator after that write of a fixed story. `onEnd` hears whether the story had so many. */
export const killedAfter = (writes, onEnd) => async (trial) => {
  const first = await trial.crew.hire();
  trial.crew.killAfter(first, writes);
  for (const act of ACTS) {
    for (const step of act) await trial.perform(step);
    const unfinished = await trial.rest(unfinishedIn, 300);
    if (unfinished.length > 0) return unfinished;
  }
  const leftovers = await trial.empty();
  onEnd?.(first.writesLeft === 0);
  return leftovers;
};
