import { LoadBalancer } from "../../api/load-balancer.ts";
import { ServiceExport, ServiceImport } from "../../api/multicluster.ts";
import { NetworkClass, NO_CLUSTER_SET } from "../../api/network-class.ts";
import { selects } from "../../api/schema/selector.ts";
import type { Service } from "../../api/workloads.ts";
import { controllerOf } from "../../controller/children.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Affected, type Change, detailed, those } from "./change.ts";
import { policiesSelecting } from "./policies.ts";
import { backendsOf, gatewaysOf, ON_LINUX, routesOn } from "./routes.ts";
import { podsInNetworks, WholeService } from "./workloads.ts";

/** Only an export on Linux has a balancer. */
function exportsOnLinux(objects: Snapshot): ServiceExport[] {
  const owners = new Set(objects.all(LoadBalancer).map((balancer) => controllerOf(balancer)?.uid));
  return objects.all(ServiceExport).filter(({ metadata }) => owners.has(metadata.uid));
}

function policiesAroundExports(objects: Snapshot): Affected[] {
  const services = exportsOnLinux(objects).flatMap(
    ({ metadata }) => objects.get(WholeService, metadata) ?? [],
  );
  const pods = podsInNetworks(objects).filter(({ metadata: { namespace, labels } }) =>
    services.some(
      ({ metadata, spec: { selector: matchLabels } }) =>
        metadata.namespace === namespace && matchLabels && selects({ matchLabels }, labels),
    ),
  );
  return policiesSelecting(objects, pods);
}

function udpPortsOf(service: Service | undefined): string[] {
  return (service?.spec.ports ?? []).flatMap(({ protocol, port }) =>
    protocol === "UDP" ? `port ${port}` : [],
  );
}

export const CLUSTERS: readonly Change[] = [
  {
    id: "mutual-tls",
    when: "before",
    effect:
      "An export now accepts only mutual TLS from Netloom's Gateways. Imports fail until both ends have new proxies.",
    action: "Upgrade joined clusters together. Give other clients a Service of type LoadBalancer.",
    find: (objects) => [
      ...those(exportsOnLinux(objects), () => true),
      ...those(
        routesOn(objects, gatewaysOf(objects, ON_LINUX)),
        (route) => backendsOf(route, ServiceImport.name).length > 0,
      ),
    ],
  },
  {
    id: "export-policies",
    when: "before",
    effect:
      "An exported Service's requests now come from the export's proxies, and not from the importers' NAT addresses.",
    action: "Admit those proxies, and let a policy that selects them admit the importers.",
    find: policiesAroundExports,
  },
  {
    id: "export-udp",
    when: "before",
    effect: "An export no longer carries UDP.",
    action: "Use a Service of type LoadBalancer that has loadBalancerSourceRanges.",
    find: (objects) =>
      detailed(exportsOnLinux(objects), ({ metadata }) => udpPortsOf(objects.get(WholeService, metadata))),
  },
  {
    id: "cluster-set",
    when: "before",
    effect: `On Lattice, a cluster whose set is named ${NO_CLUSTER_SET} now finds only its own exports.`,
    action: "Give spec.lattice.clusterSet another name, the same in each cluster.",
    find: (objects) =>
      those(
        objects.all(NetworkClass),
        ({ spec: { lattice } }) =>
          lattice !== undefined &&
          (lattice.clusterSet ?? NO_CLUSTER_SET) === NO_CLUSTER_SET &&
          objects.all(ServiceExport).length + objects.all(ServiceImport).length > 0,
      ),
  },
];
