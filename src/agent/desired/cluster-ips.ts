import { joinedPodOf } from "../../api/network-interface.ts";
import { keyNear } from "../../api/object.ts";
import type { ServiceEndpoint } from "../../api/service-routing.ts";
import type { PodAddress } from "../../network/policy/pod-ips.ts";
import { by, groupBy, uniqueBy } from "../../util/collections.ts";
import { type Family, familyOfText, parseAddress } from "../../util/ip/address.ts";
import { has, type IntervalSet } from "../../util/ip/intervals.ts";
import { covered } from "../../util/ip/prefix.ts";
import type { ServiceBackend, ServicePort } from "../state.ts";
import type { InterfaceInput, NetworkObjects, SharedObjects } from "./objects.ts";
import { exposedTo } from "./peers.ts";

export interface ServiceInputs {
  node: string;
  pods: readonly PodAddress[];
  held: () => IntervalSet;
}

type Place = Omit<ServiceBackend, "port"> & { isLocal: boolean };
type Locate = (endpoint: ServiceEndpoint, family: Family) => Place | undefined;

/** The ports of the ClusterIPs that this Network's workloads can dial: its own Services', and its peers' exposed Pods'. */
export function servicePortsOf(objects: NetworkObjects, inputs: ServiceInputs): ServicePort[] {
  const ofPeers = objects.peers.flatMap((peer) => {
    const exposed = covered(exposedTo(peer, objects) && exposedTo(objects, peer));
    const locate = locator(peer, inputs.node, []);
    const ifExposed: Locate = (endpoint, family) => {
      const place = endpoint.podUID === undefined ? undefined : locate(endpoint, family);
      return place && has(exposed, parseAddress(place.ip)) ? place : undefined;
    };
    // A refusal would tell that the Service exists.
    return portsIn(peer, ifExposed).map((port) => ({ ...port, isRefused: false }));
  });
  const all = [...portsIn(objects, locator(objects, inputs.node, inputs.pods)), ...ofPeers];
  // A deleted Service's shards may outlast the next Service that gets its address.
  return uniqueBy(all, ({ address, protocol, port }) => `${address} ${protocol} ${port}`).filter(
    ({ address }) => !has(inputs.held(), parseAddress(address)),
  );
}

function portsIn({ services }: SharedObjects, locate: Locate): ServicePort[] {
  const newestFirst = services
    .toSorted(
      by(
        ({ metadata }) => metadata.creationTimestamp,
        ({ metadata }) => metadata.name,
      ),
    )
    .toReversed();
  return [...groupBy(newestFirst, (shard) => keyNear(shard, shard.spec.serviceRef.name)).values()].flatMap(
    (shards) => {
      const {
        ips = [],
        ports = [],
        affinitySeconds,
        local,
      } = shards.find(({ spec }) => spec.service)?.spec.service ?? {};
      const endpoints = shards.flatMap(({ spec }) => spec.endpoints);
      return ips.flatMap((address) => {
        const placed = endpoints.flatMap((endpoint) => {
          const place = locate(endpoint, familyOfText(address));
          return place ? { endpoint, place } : [];
        });
        return ports.map(({ protocol, port }): ServicePort => {
          const serving = placed.flatMap(({ endpoint, place }) => {
            const target = endpoint.ports.find((one) => one.protocol === protocol && one.port === port);
            return target ? { ...place, port: target.targetPort, isDraining: endpoint.draining } : [];
          });
          const near = local ? serving.filter(({ isLocal }) => isLocal) : serving;
          const ready = near.filter(({ isDraining }) => !isDraining);
          const backends = (ready.length > 0 ? ready : near).map(({ ip, podIP, port: target }) => ({
            ip,
            podIP,
            port: target,
          }));
          return {
            address,
            protocol,
            port,
            affinitySeconds,
            backends: uniqueBy(backends, ({ ip }) => ip).sort(by(({ ip }) => ip)),
            isRefused: serving.length === 0,
          };
        });
      });
    },
  );
}

/** Finds an endpoint in a Network. An address that no interface has is dialled as it is, as for a database outside. */
function locator({ interfaces, services }: SharedObjects, node: string, pods: readonly PodAddress[]): Locate {
  const known = services.length > 0 ? interfaces : [];
  const byPod = new Map(known.map((nic) => [joinedPodOf(nic), nic]));
  const byAddress = new Map(known.flatMap((nic) => (nic.status.ips ?? []).map((ip) => [ip, nic])));
  const podIPs = new Map(pods.map(({ ip, podIP }) => [ip, podIP]));
  const ips = new Map(pods.map(({ ip, podIP }) => [podIP, ip]));
  const placeOf = (ip: string, nic?: InterfaceInput): Place => ({
    ip,
    podIP: podIPs.get(ip),
    isLocal: nic?.spec.nodeRef?.name === node,
  });

  return ({ podUID, ip: listed = "" }, family) => {
    if (podUID === undefined) {
      const ip = ips.get(listed) ?? listed;
      return familyOfText(ip) === family ? placeOf(ip, byAddress.get(ip)) : undefined;
    }
    const nic = byPod.get(podUID);
    const ip = nic?.status.ips?.find((one) => familyOfText(one) === family);
    return ip === undefined ? undefined : placeOf(ip, nic);
  };
}
