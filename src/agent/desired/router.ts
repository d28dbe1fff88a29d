import { annotationOf, isForPod, POD_UID } from "../../api/annotations.ts";
import { keyOf } from "../../api/object.ts";
import { by, groupBy, unique, uniqueBy } from "../../util/collections.ts";
import { shortHash } from "../../util/hash.ts";
import { canonicalAddress, familyOfText } from "../../util/ip/address.ts";
import type { IntervalSet } from "../../util/ip/intervals.ts";
import { canonicalPrefix } from "../../util/ip/prefix.ts";
import { routerNetns, workloadNetns } from "../names.ts";
import type { Sandbox } from "../pods/sandboxes.ts";
import type { RouterState, Workload } from "../state.ts";
import { vipsOf } from "./balancers.ts";
import { servicePortsOf } from "./cluster-ips.ts";
import { type Enforcement, enforce } from "./enforcement.ts";
import { Filters } from "./filters.ts";
import { Hops } from "./hops.ts";
import {
  type BalancerInput,
  type Dependencies,
  type InterfaceInput,
  idOf,
  type NetworkObjects,
  rangesHeldBy,
} from "./objects.ts";
import { peeredWith } from "./peers.ts";
import { heldIn, podAddressesOf } from "./pod-ips.ts";
import { announcesShared, blocksOf, PublicLedger, publicIPsOf } from "./public.ts";

export interface Desired {
  router: RouterState;
  announces: string[];
  enforcement: Enforcement;
  /** The addresses that each balancer of the Network is served on. */
  balancerAddresses: ReadonlyMap<string, string[]>;
}

/** All that one node should do for a Network. */
export function desiredState(objects: NetworkObjects, around: Dependencies): Desired {
  const networkId = idOf(objects);
  const { netnsPrefix } = around.settings;
  const ledger = new PublicLedger(objects);
  const hops = new Hops(networkId, objects.peers.map(idOf), around);

  const placed = objects.interfaces.toSorted(by(({ metadata }) => metadata.name)).flatMap((nic) => {
    const hop = hops.to(networkId, nic.spec.nodeRef?.name);
    return hop ? { nic, hop, publicIPs: publicIPsOf(nic, ledger) } : [];
  });
  const addressed = placed.filter(({ nic }) => nic.status.ips);
  const local = addressed.filter(({ hop }) => hop === hops.self);
  const marks = new Map(addressed.map(({ nic, hop }) => [nic.metadata.name, hop.mark]));
  const blocks = blocksOf(objects.tables, ledger, (holder) => marks.get(holder));

  const balancerAddresses = new Map(
    objects.balancers.map((balancer) => [balancer.metadata.name, servedAddresses(balancer, ledger)]),
  );
  const addressesOf = (balancer: string): string[] => balancerAddresses.get(balancer) ?? [];
  const vips = objects.balancers.flatMap((balancer) =>
    vipsOf(objects, balancer, addressesOf(balancer.metadata.name), hops, around),
  );

  const enforcement = enforce(
    objects,
    local.map(({ nic }) => nic),
  );
  let heldRanges: IntervalSet | undefined;
  const held = (): IntervalSet => (heldRanges ??= heldIn(objects));
  const pods = podAddressesOf(
    addressed.map(({ nic }) => nic),
    held,
    (nic) => (nic.spec.nodeRef?.name === around.self.name ? routedPodIPs(sandboxOf(nic, around)) : undefined),
  );
  const podIPs = groupBy(pods, ({ name }) => name);
  const podIPsOf = ({ metadata }: InterfaceInput): string[] =>
    podIPs.get(metadata.name)?.map(({ podIP }) => podIP) ?? [];
  const filters = new Filters(networkId, addressesOf, pods);
  const workloads = local.flatMap(({ nic, publicIPs }): Workload | [] => {
    const { metadata, status } = nic;
    const { ips = [], prefixes = [], nat = [] } = status;
    const pod = sandboxOf(nic, around);
    if (isForPod(nic) && !pod) return [];
    const netns = pod?.netns ?? workloadNetns(netnsPrefix, networkId, metadata);
    return {
      name: metadata.name,
      netns,
      ...(pod && { sandbox: pod }),
      // A link with other addresses is another link, so one that exists needs no look inside its namespace.
      link: `w${shortHash(netns + (pod?.containerId ?? ""), ...ips)}`,
      ips,
      podIPs: podIPsOf(nic),
      prefixes,
      publicIPs,
      nat: nat.filter(({ ip, gateway }) => ledger.gives(ip, "NATGateway", gateway)),
      filters: filters.namesFor([...(enforcement.get(metadata.name)?.values() ?? [])]),
    };
  });

  const services = servicePortsOf(objects, { node: around.self.name, pods, held });
  const clusterAddresses = unique([
    ...pods.map(({ podIP }) => podIP),
    ...services.map(({ address }) => address),
  ]);
  const peered = peeredWith(objects, hops, around, new Set(clusterAddresses));
  const remote = addressed.filter(({ hop }) => hop !== hops.self);
  const oneToOne = addressed.flatMap(({ publicIPs, hop }) =>
    publicIPs.map(({ ip }) => ({ ip, mark: hop.mark })),
  );
  const natAddresses = unique([...blocks, ...workloads.flatMap(({ nat }) => nat)].map(({ ip }) => ip));
  const publicVips = vips.filter(({ isPublic }) => isPublic).map(({ address }) => address);

  const hosting = new Set(addressed.map(({ nic }) => nic.spec.nodeRef?.name));
  const announces = [
    ...oneToOne.filter(({ mark }) => mark === hops.self.mark).map(({ ip }) => ip),
    ...natAddresses.filter((ip) => announcesShared(ip, hosting, objects.reports, around)),
    ...publicVips.filter((ip) =>
      announcesShared(ip, nodesWithInstances(objects, ip), objects.reports, around),
    ),
  ];

  const router: RouterState = {
    networkId,
    netns: routerNetns(netnsPrefix, networkId),
    self: hops.self,
    hops: hops.others,
    prefixes: objects.network.spec.prefixes?.map(canonicalPrefix) ?? [],
    workloads,
    idleNetns: placed
      .filter(({ nic, hop }) => hop === hops.self && !nic.status.ips && !isForPod(nic))
      .map(({ nic }) => workloadNetns(netnsPrefix, networkId, nic.metadata)),
    routes: [
      ...remote.flatMap(({ nic, hop }) =>
        [...rangesHeldBy(nic), ...podIPsOf(nic)].map((to) => ({ to, hop })),
      ),
      ...peered.routes,
    ],
    peers: peered.peers,
    closed: around.closed,
    clusterPrefixes: around.clusterPrefixes,
    podAddresses: pods.map(({ ip, podIP }) => ({ ip, podIP })),
    services,
    divertedIPs: workloads.some(({ sandbox }) => sandbox?.cluster?.isOpen) ? clusterAddresses.sort() : [],
    vips: uniqueBy([...vips, ...peered.vips], ({ address, part }) => `${address} ${part}`),
    filters: filters.all,
    publicAddresses: unique([...oneToOne.map(({ ip }) => ip), ...natAddresses, ...publicVips]).sort(),
    oneToOne,
    blocks,
  };
  return { router, announces: announces.sort(), enforcement, balancerAddresses };
}

/** That of the very Pod that the interface was made for. */
function sandboxOf(nic: InterfaceInput, around: Dependencies): Sandbox | undefined {
  const sandbox = isForPod(nic) ? around.sandboxOf?.(keyOf(nic)) : undefined;
  return sandbox?.podUid === annotationOf(nic, POD_UID) ? sandbox : undefined;
}

function routedPodIPs(sandbox: Sandbox | undefined): string[] {
  const { addresses = [], routesPodIPs } = sandbox?.cluster ?? {};
  const ips = addresses.map(({ ip }) => canonicalAddress(ip));
  return routesPodIPs ? uniqueBy(ips, familyOfText) : [];
}

function servedAddresses({ metadata, spec, status }: BalancerInput, ledger: PublicLedger): string[] {
  const shown = status.ips?.map(({ ip }) => ip) ?? [];
  return shown.filter((ip) => spec.type === "Internal" || ledger.gives(ip, "LoadBalancer", metadata.name));
}

function nodesWithInstances({ instances }: NetworkObjects, ip: string): Set<string | undefined> {
  const serving = instances.filter(({ spec }) => spec.ips?.some((listed) => canonicalAddress(listed) === ip));
  return new Set(serving.map(({ spec }) => spec.nodeRef?.name));
}
