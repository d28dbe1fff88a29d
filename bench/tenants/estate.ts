import { Namespace } from "../../src/api/builtin.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { NodeReport } from "../../src/api/node-report.ts";
import type { Kind } from "../../src/api/object.ts";
import { listPath } from "../../src/kube/client.ts";
import { OUTSIDE_HOST } from "../../src/lab/fabric.ts";
import type { Daemon } from "../../src/lab/process.ts";
import { inParallel, pollUntil } from "../../src/util/async.ts";
import { packagePath } from "../../src/util/package.ts";
import { networkRef, type PacketRig } from "../packet-rig.ts";
import { requireFreeMemory } from "../usage.ts";

const POOL = "198.18.0.0/16";
const KINDS: Kind[] = [NetworkInterface, LoadBalancer, NATGateway, NetworkPolicy, Network];
const PATIENCE = { timeoutMs: 300_000, intervalMs: 2000 };

/** Tenants on `node-1`. Each has a namespace, a Network, NAT, a balancer with a health check, a policy and two workloads. */
export class Tenants {
  readonly namespaces: string[] = [];
  readonly #rig: PacketRig;
  readonly #workloads: Daemon;
  #serial = 0;

  private constructor(rig: PacketRig, workloads: Daemon) {
    this.#rig = rig;
    this.#workloads = workloads;
  }

  static async open(rig: PacketRig): Promise<Tenants> {
    await rig.addPool([POOL]);
    await rig.lab.sandbox.ip(OUTSIDE_HOST.netns, [`route add ${POOL} dev eth0 src ${OUTSIDE_HOST.IPv4}`]);
    const workloads = rig.launch(OUTSIDE_HOST.netns, [
      process.execPath,
      "--import=tsx",
      packagePath("bench/tenants/workloads.ts"),
    ]);
    await workloads.until(() => workloads.log.includes("ready"));
    return new Tenants(rig, workloads);
  }

  /** Applies all of a tenant's objects at once. The name of its first workload says what that does. */
  async add(workload: "idle" | "first" | "steady" = "idle", { hasBalancer = true } = {}): Promise<string> {
    const { client } = this.#rig;
    const namespace = `tenant-${this.#serial++}`;
    const metadata = { namespace, name: networkRef.name };
    const ports = [{ protocol: "TCP" as const, port: 80 }];
    const [ips, selector] = [[{ name: "v4" }], { networkInterfaceSelector: {} }];
    const from = [{ objectSelector: { kind: "NetworkInterface" as const } }];
    const healthCheck = { port: 80, intervalSeconds: 2, failureThreshold: 3 };
    await client.create(Namespace, { metadata: { name: namespace } });
    await Promise.all([
      client.create(Network, { metadata, spec: { prefixes: ["10.0.0.0/16"] } }),
      client.create(NATGateway, {
        metadata,
        spec: { networkRef, ips, ipFamily: "IPv4", portsPerNetworkInterface: 64, drainSeconds: 0 },
      }),
      client.create(NetworkPolicy, {
        metadata,
        spec: { networkRef, ...selector, ingress: [{ action: "Allow", from, ports }] },
      }),
      hasBalancer &&
        client.create(LoadBalancer, {
          metadata,
          spec: { networkRef, type: "Public", ips, ports, ...selector, healthCheck },
        }),
      ...[workload, "other"].map((name) => this.addWorkload(namespace, name)),
    ]);
    this.namespaces.push(namespace);
    return namespace;
  }

  addWorkload(namespace: string, name: string): Promise<unknown> {
    const spec = { networkRef, nodeRef: { name: "node-1" } };
    return this.#rig.client.create(NetworkInterface, { metadata: { namespace, name }, spec });
  }

  /** In steps, each of which ends once every backend passes its check. */
  async growTo(count: number): Promise<void> {
    while (this.namespaces.length < count) {
      requireFreeMemory();
      await inParallel(Array.from({ length: Math.min(count - this.namespaces.length, 250) }), () =>
        this.add(),
      );
      await this.whenServed();
      console.error(`${new Date().toISOString()} ${this.namespaces.length} tenants`);
    }
  }

  async whenServed(): Promise<void> {
    const isServed = ({ spec: { inForce } }: NodeReport): boolean =>
      inForce?.takesIn.length === 2 &&
      inForce.policies.length === 1 &&
      inForce.balancers[0]?.healthy.length === 2;
    const count = async (): Promise<number> =>
      (await this.#rig.client.list(NodeReport)).items.filter(isServed).length;
    await pollUntil(
      "every tenant to be served",
      async () => (await count()) === this.namespaces.length,
      PATIENCE,
    );
    await this.#rig.quiet();
  }

  /** When the outside host first echoed this workload's datagram, which passes its policy and NAT. */
  firstPacketAt(namespace: string, name = "first"): Promise<number> {
    const line = new RegExp(`\\.${namespace}\\.${name} (\\d+)\\n`);
    return pollUntil(`a packet of ${namespace}`, async () => Number(line.exec(this.#workloads.log)?.[1]), {
      timeoutMs: 120_000,
    });
  }

  /** Of the steady workloads' datagrams, so far. */
  async datagrams(): Promise<{ sent: number; lost: number }> {
    const from = this.#workloads.log.length;
    this.#workloads.signal("SIGUSR2");
    const [, sent, lost] = await pollUntil(
      "the counts",
      async () => /sent (\d+) lost (-?\d+)\n/.exec(this.#workloads.log.slice(from)) ?? undefined,
    );
    return { sent: Number(sent), lost: Number(lost) };
  }

  /** Resolves once the node has let go of them. */
  async remove(namespaces: readonly string[]): Promise<void> {
    const { client } = this.#rig;
    for (const namespace of namespaces) {
      this.namespaces.splice(this.namespaces.indexOf(namespace), 1);
      for (const kind of KINDS)
        await client.transport.request({ method: "DELETE", path: listPath(kind, namespace) });
    }
    const isGone = async (): Promise<boolean> =>
      (await client.list(NodeReport)).items.length === this.namespaces.length;
    await pollUntil("their routers to go", isGone, { ...PATIENCE, intervalMs: 1000 });
    await this.#rig.quiet();
  }
}
