import { DaemonSet } from "../../api/daemon-set.ts";
import { Instance } from "../../api/instance.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { Network } from "../../api/network.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { Node } from "../../api/node.ts";
import type { Guide } from "./guide.ts";
import { hasSettled, holds } from "./guide.ts";

export async function showHandMadeNodes(guide: Guide): Promise<void> {
  guide.heading("With no agents to register Nodes, these are made by hand.");
  await guide.apply("06-nodes.yaml");
  await guide.until(Node, (nodes) => nodes.every((node) => holds(node, "Ready")));
}

export async function showBalancers(guide: Guide): Promise<void> {
  guide.heading("Load balancers find their backends by label. A public one is placed on Nodes.");
  await guide.apply("07-load-balancers.yaml");
  await guide.until(LoadBalancer, (balancers) =>
    balancers.every(
      (balancer) =>
        holds(balancer, "Allocated") && holds(balancer, "Scheduled") && balancer.status.backends?.total,
    ),
  );
  await guide.until(LoadBalancer, (balancers) => balancers.every(hasSettled));
  await guide.kubectl("get nllb,nlinst,nlrouting -n shop");
}

export async function showPlacement(guide: Guide): Promise<void> {
  guide.heading("A DaemonSet covers one zone. An Instance that fits nowhere says why.");
  await guide.apply("08-placement.yaml");
  await guide.until(DaemonSet, (sets) => sets.every((set) => holds(set, "Scheduled")));
  await guide.until(Instance, (instances) =>
    instances.every(({ spec, status }) => spec.nodeRef ?? status.conditions),
  );
  await guide.kubectl("get nlnode");
  await guide.kubectl("get nlds,nlinst -n blog");
  await guide.kubectl("get nlinst picky -n blog -o jsonpath={.status.conditions[0].message}");
}

export async function showPolicy(guide: Guide): Promise<void> {
  guide.heading("A policy applies to the interfaces that it selects.");
  await guide.apply("09-policy.yaml");
  await guide.until(NetworkPolicy, (policies) => policies.every(hasSettled));
  await guide.kubectl("get nlnp -n shop");
}

export async function showPeering(guide: Guide): Promise<void> {
  guide.heading("Networks peer once each names the other.");
  await guide.apply("10-peering.yaml");
  await guide.until(Network, (networks) =>
    networks.every(({ spec, status }) => !spec.peerings || status.peerings?.[0]?.state === "Ready"),
  );
  await guide.kubectl(
    "get nlnet staging -n shop -o jsonpath={.status.peerings[0].name}={.status.peerings[0].state}",
  );
}
