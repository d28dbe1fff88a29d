import { LoadBalancer } from "../src/api/load-balancer.ts";
import { NATGateway } from "../src/api/nat-gateway.ts";
import { NetworkID } from "../src/api/network-id.ts";
import { NetworkPolicy } from "../src/api/network-policy.ts";
import { NodeReport, reportName } from "../src/api/node-report.ts";
import { inParallel, pause, pollUntil } from "../src/util/async.ts";
import type { PacketRig } from "./packet-rig.ts";
import { percentile, type Result, single } from "./results.ts";
import { names } from "./rig.ts";
import { Estate, NODES, ONE_NETWORK } from "./scale/estate.ts";
import { cpuMs, memoryMiB, requireFreeMemory } from "./usage.ts";

const [SMALL, LARGE] = [200, 20_000];
const CHANGES = 30;
/** Long enough for all that one change causes. */
const WINDOW_MS = 700;
const NETWORK = { namespace: "tenant-0", name: "network-0" };

/** What one change costs one real agent, in a Network on 500 Nodes with NAT, a balancer and a policy over all interfaces. */
export async function benchLargeNetwork(rig: PacketRig): Promise<Result[]> {
  const estate = new Estate(rig.client, ONE_NETWORK, true);
  await estate.build(["node-1"]);
  const costsAt = async (size: number): Promise<number[]> => {
    while (estate.interfaces.size < size) {
      requireFreeMemory();
      await estate.grow(Math.min(size - estate.interfaces.size, 5000));
    }
    await rig.quiet();
    await reportForOthers(rig, Math.min(size, NODES));
    await expectRoutes(rig, estate.interfaces.size);
    const edit = (at: number): Promise<unknown> => {
      const from = [{ objectSelector: { kind: "NetworkInterface", matchLabels: { app: "web" } } }];
      return rig.client.patch(NetworkPolicy, NETWORK, {
        spec: { ingress: [{ from, ports: [{ port: 1 + at }] }] },
      });
    };
    const adding = await medianCpuMs(rig, () => estate.add(0));
    await expectRoutes(rig, estate.interfaces.size);
    return [adding, await medianCpuMs(rig, edit)];
  };
  const [small, large] = [await costsAt(SMALL), await costsAt(LARGE)];
  return [
    ...["one more interface", "an edit of the policy's port"].flatMap((what, at) => [
      single(`Agent CPU for ${what} at 200, ms`, small[at] ?? 0),
      single("At 20,000, against that", (large[at] ?? 0) / (small[at] ?? 0), 2),
    ]),
    single("Memory of the agent and its processes at 20,000, MiB", memoryMiB(rig.agentProcesses(), "VmRSS")),
  ];
}

/** Beyond what the agent uses in an equal time at rest. */
async function medianCpuMs(rig: PacketRig, change: (at: number) => Promise<unknown>): Promise<number> {
  const pids = rig.agentProcesses();
  const median = async (count: number, act: (at: number) => Promise<unknown>): Promise<number> => {
    const costs: number[] = [];
    for (let at = 0; at < count; at++) {
      const before = cpuMs(pids);
      await Promise.all([act(at), pause(WINDOW_MS)]);
      costs.push(cpuMs(pids) - before);
    }
    await rig.quiet();
    return percentile(costs, 0.5);
  };
  return (await median(CHANGES, change)) - (await median(CHANGES / 3, async () => undefined));
}

/** The other Nodes have no agent, so this writes the reports that theirs would, once. */
async function reportForOthers({ client }: PacketRig, nodes: number): Promise<void> {
  const networkID = Number((await client.list(NetworkID)).items[0]?.metadata.name);
  const holders = [await client.get(NATGateway, NETWORK), await client.get(LoadBalancer, NETWORK)];
  const addresses = holders.flatMap((holder) => holder?.status.ips?.map(({ ip }) => ip) ?? []);
  const present = new Set((await client.list(NodeReport)).items.map(({ spec }) => spec.nodeName)).add(
    "node-1",
  );
  const inForce = {
    addresses,
    takesIn: [],
    draining: false,
    instances: [],
    balancers: [],
    resolvesPeers: true,
    policies: [],
  };
  const others = names(nodes)
    .map((_name, at) => `node-${at}`)
    .filter((name) => !present.has(name));
  await inParallel(others, (nodeName) =>
    client.create(NodeReport, {
      metadata: { name: reportName(nodeName, networkID) },
      spec: {
        nodeName,
        networkID,
        network: `${NETWORK.namespace}/${NETWORK.name}`,
        held: addresses,
        inForce,
      },
    }),
  );
}

async function expectRoutes(rig: PacketRig, count: number): Promise<void> {
  const router = `node1-${(await rig.client.list(NetworkID)).items[0]?.metadata.name}`;
  const routes = async (): Promise<number> =>
    (await rig.lab.sandbox.run(router, ["ip", "route"])).match(/^10\.0\.\S+ via/gm)?.length ?? 0;
  await pollUntil(`${count} routes`, async () => (await routes()) === count, {
    timeoutMs: 600_000,
    intervalMs: 1000,
  });
  await rig.quiet();
}
