import { Namespace } from "../../src/api/builtin.ts";
import { IPPool } from "../../src/api/ip-pool.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { LoadBalancerRouting } from "../../src/api/load-balancer-routing.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { Node, ZONE_LABEL } from "../../src/api/node.ts";
import type { ObjectRef, OwnerReference } from "../../src/api/object.ts";
import type { Client } from "../../src/kube/client.ts";
import { inParallel } from "../../src/util/async.ts";
import { CONCURRENCY, names } from "../rig.ts";

export interface Shape {
  networks: number;
  /** For each balancer. Without it, a balancer has an Instance on every Node. */
  replicas?: number;
  gatewayAddresses: number;
  portsPerNetworkInterface: number;
}

export const ONE_NETWORK: Shape = { networks: 1, gatewayAddresses: 24, portsPerNetworkInterface: 64 };
export const MANY_NETWORKS: Shape = { ...ONE_NETWORK, networks: 1000, replicas: 2, gatewayAddresses: 1 };
export const HUGE_NETWORK: Shape = { networks: 1, gatewayAddresses: 50, portsPerNetworkInterface: 32 };

export const NODES = 500;
const ZONES = 5;
const NETWORKS_IN_A_NAMESPACE = 10;
const labels = { app: "web" };
const web = { matchLabels: labels };

/** Nodes and Networks of one shape. Every interface is a backend, and both a target and a peer of the policy. */
export class Estate {
  readonly shape: Shape;
  readonly nat: boolean;
  /** The interfaces that exist, by name. */
  readonly interfaces = new Map<string, ObjectRef>();
  readonly #client: Client;
  #serial = 0;

  constructor(client: Client, shape: Shape, nat: boolean) {
    this.#client = client;
    this.shape = shape;
    this.nat = nat;
  }

  /** In the JSON of an interface that has all that it should. */
  get marker(): string {
    return this.nat ? '"nat":[' : '"ips":[';
  }

  /** All but the interfaces, and the Nodes that have real agents. */
  async build(real: readonly string[] = []): Promise<void> {
    const namespaces = Math.ceil(this.shape.networks / NETWORKS_IN_A_NAMESPACE);
    await inParallel(names(namespaces).keys(), (at) =>
      this.#client.create(Namespace, { metadata: { name: `tenant-${at}` } }),
    );
    const spec = { prefixes: ["198.18.0.0/16"], autoAssign: true };
    await this.#client.create(IPPool, { metadata: { name: "public" }, spec });
    const simulated = [...names(NODES).keys()].filter((at) => !real.includes(`node-${at}`));
    await inParallel(simulated, (at) => this.#createNode(at), CONCURRENCY);
    await inParallel(names(this.shape.networks).keys(), (at) => this.#createNetwork(at), CONCURRENCY);
  }

  /** Adds interfaces, one Network's after another's, as a tenant's manifests would. */
  async grow(count: number, then?: (nic: NetworkInterface) => Promise<unknown>): Promise<void> {
    const add = async (at: number): Promise<void> => {
      const nic = await this.add(Math.floor((at * this.shape.networks) / count));
      await then?.(nic);
    };
    await inParallel(names(count).keys(), add, CONCURRENCY);
  }

  async add(network: number, ownerReferences?: OwnerReference[]): Promise<NetworkInterface> {
    const serial = this.#serial++;
    const { namespace, name } = networkAt(network % this.shape.networks);
    const ref = { namespace, name: `object-${serial}` };
    const nic = await this.#client.create(NetworkInterface, {
      metadata: { ...ref, labels, ownerReferences },
      spec: { networkRef: { name }, nodeRef: { name: `node-${serial % NODES}` } },
    });
    this.interfaces.set(ref.name, ref);
    return nic;
  }

  /** Edits the first Network's policy and balancer so that each of its interfaces is judged anew, and back. */
  async reselect(whenDone: () => Promise<unknown>): Promise<void> {
    for (const app of ["other", labels.app]) {
      const spec = { networkInterfaceSelector: { matchLabels: { app } } };
      await this.#client.patch(NetworkPolicy, networkAt(0), { spec });
      await this.#client.patch(LoadBalancer, networkAt(0), { spec });
      await whenDone();
    }
  }

  /** Throws unless the balancers list every interface, and the policies count it. */
  async checkCompiled(): Promise<void> {
    const routings = (await this.#client.list(LoadBalancerRouting)).items;
    const policies = (await this.#client.list(NetworkPolicy)).items;
    const backends = routings.flatMap(({ spec }) => spec.backends).length;
    for (const count of [backends, policies.reduce((sum, { status }) => sum + (status.targets ?? 0), 0)]) {
      if (count !== this.interfaces.size)
        throw new Error(`${count} of ${this.interfaces.size} interfaces are compiled`);
    }
  }

  #createNode(at: number): Promise<Node> {
    return this.#client.create(Node, {
      metadata: { name: `node-${at}`, labels: { [ZONE_LABEL]: `zone-${at % ZONES}` } },
      spec: { address: `172.16.${at >> 7}.${(at % 128) + 1}`, unschedulable: false, drain: false },
    });
  }

  async #createNetwork(at: number): Promise<void> {
    const metadata = networkAt(at);
    const networkRef = { name: metadata.name };
    await this.#client.create(Network, { metadata, spec: { prefixes: ["10.0.0.0/15"] } });
    await this.#client.create(LoadBalancer, {
      metadata,
      spec: {
        networkRef,
        type: "Public",
        ips: [{ name: "v4" }],
        ports: [{ protocol: "TCP", port: 80 }],
        networkInterfaceSelector: web,
        replicas: this.shape.replicas,
      },
    });
    const from = [{ objectSelector: { kind: "NetworkInterface" as const, ...web } }];
    await this.#client.create(NetworkPolicy, {
      metadata,
      spec: { networkRef, networkInterfaceSelector: web, ingress: [{ action: "Allow", from }] },
    });
    if (!this.nat) return;
    const ips = names(this.shape.gatewayAddresses).map((name) => ({ name }));
    const { portsPerNetworkInterface } = this.shape;
    await this.#client.create(NATGateway, {
      metadata,
      spec: { networkRef, ips, ipFamily: "IPv4", portsPerNetworkInterface, drainSeconds: 300 },
    });
  }
}

function networkAt(at: number): ObjectRef {
  return { namespace: `tenant-${Math.floor(at / NETWORKS_IN_A_NAMESPACE)}`, name: `network-${at}` };
}
