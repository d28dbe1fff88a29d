import { statedFamily } from "../../api/address-request.ts";
import { Namespace } from "../../api/builtin.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { type Backend, digestOfHashes, hashOfBackend } from "../../api/load-balancer-routing.ts";
import { networkKeyOf } from "../../api/member.ts";
import { podNamespaceOf, selectsInterface } from "../../api/membership.ts";
import { Network } from "../../api/network.ts";
import { keyOf, parseKey } from "../../api/object.ts";
import { Service } from "../../api/workloads.ts";
import { ALL, index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { Tally } from "../../kube/tally.ts";
import { view } from "../../kube/view.ts";
import { FAMILIES, familyOfText } from "../../util/ip/address.ts";
import { balancerEndpoints } from "../endpoints.ts";
import { allocations } from "../interface/allocations.ts";
import { isRouted } from "../ipam/blocks.ts";
import { follow, servedBy, servingByPod, servingPods } from "./service.ts";

/** All of a balancer that decides who its backends are. */
const pools = view(LoadBalancer, {
  name: "backend pools",
  reads: [balancerEndpoints, Service, Network, Namespace],
  derive(balancer, read) {
    const addresses = read.get(balancerEndpoints, keyOf(balancer))?.addresses ?? [];
    // The family behind an ipRef shows only in its address. The others are known before there is one.
    const stated = balancer.spec.ips.map(
      (request) => statedFamily(request) ?? (request.ipRef ? undefined : "IPv4"),
    );
    return {
      key: keyOf(balancer),
      networkKey: networkKeyOf(balancer),
      selector: balancer.spec.networkInterfaceSelector,
      service: follow(read, balancer),
      families: FAMILIES.filter(
        (family) => stated.includes(family) || addresses.some((ip) => familyOfText(ip) === family),
      ),
    };
  },
});

type Pool = NonNullable<(typeof pools)["item"]>;

const poolsByNetwork = index(pools, (pool) => pool.networkKey);

export interface Membership {
  balancer: string;
  backend: Backend;
}

export const memberships = view(allocations, {
  name: "backends",
  reads: [pools, servingPods],
  idOf: (membership: Membership) => membership.balancer,
  derive({ name, networkKey, labels, addresses, node, pod, terminating }, read): Membership[] {
    if (terminating) return [];
    // Its owner can write an EndpointSlice that lists any Pod, but may expose only those of its own namespace.
    const namespace = pod && podNamespaceOf({ metadata: { ...parseKey(networkKey), labels } });
    const terms = ({
      key,
      families,
      service,
      selector,
    }: Pool): Omit<Pool, "networkKey" | "selector"> | false =>
      (service
        ? pod !== undefined && parseKey(service.key).namespace === namespace
        : selectsInterface(selector, labels)) && { key, families, service };
    return read
      .list(poolsByNetwork, networkKey, terms)
      .filter((pool) => pool !== false)
      .flatMap(({ key, families, service }) => {
        const ips = addresses.filter(
          (address) => !isRouted(address) && families.includes(familyOfText(address)),
        );
        const served = service ? servedBy(read.list(servingByPod, `${service.key} ${pod}`), service) : {};
        if (ips.length === 0 || !served) return [];
        const backend = { name, ips: ips.length < addresses.length ? ips : addresses, node, ...served };
        return { balancer: key, backend };
      });
  },
});

export const backendsByBalancer = index(memberships, (membership) => membership.balancer);

export interface BackendSummary {
  total: number;
  draining: number;
  digest: string;
  nodes: string[];
}

/** Sums up one balancer's backends as they come and go. */
export class BackendCensus {
  readonly #nodes = new Tally({ index: backendsByBalancer, groupOf: ({ backend }) => backend.node });
  readonly #draining = new Tally({
    index: backendsByBalancer,
    groupOf: ({ backend }) => (backend.draining ? ALL : undefined),
  });
  readonly #hashes = new Tally({
    index: backendsByBalancer,
    groupOf: () => ALL,
    weigh: ({ backend }) => hashOfBackend(backend),
  });

  read(read: Reader<Membership>, key: string): BackendSummary {
    const total = read.count(backendsByBalancer, key);
    const digest = digestOfHashes(total, this.#hashes.read(read, key).get(ALL) ?? 0);
    const draining = this.#draining.read(read, key).get(ALL) ?? 0;
    return { total, draining, digest, nodes: [...this.#nodes.read(read, key).keys()] };
  }
}
