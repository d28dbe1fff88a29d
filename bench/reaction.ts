import { NATGateway } from "../src/api/nat-gateway.ts";
import { NetworkInterface } from "../src/api/network-interface.ts";
import { NetworkPolicy } from "../src/api/network-policy.ts";
import { Node } from "../src/api/node.ts";
import { NodeReport } from "../src/api/node-report.ts";
import type { Labels } from "../src/api/object.ts";
import { OUTSIDE_HOST, PUBLIC_PREFIXES } from "../src/lab/fabric.ts";
import type { Daemon } from "../src/lab/process.ts";
import { inParallel, pause } from "../src/util/async.ts";
import { arrivalAfter, networkRef, type PacketRig } from "./packet-rig.ts";
import { percentile, type Result, ROUNDS } from "./results.ts";
import { names } from "./rig.ts";
import { memoryMiB } from "./usage.ts";

const INTERFACES = 1000;
const CHANGES = 100;
/** Long enough for the probe to see a gap on the port that was closed. */
const PAUSE_MS = 250;
export const PORTS = ["7000", "7001"];

/** From an API write to the changed verdict, how soon egress is back after a node is lost, and the agents' memory. */
export async function benchReaction(rig: PacketRig): Promise<Result[]> {
  const failover = await egressOutages(rig);
  await rig.newNetwork();
  await inParallel(
    names(INTERFACES - 2).entries(),
    ([at, name]) => rig.addInterface(name, 1 + (at % 3), { side: String(at % 2) }),
    8,
  );
  const client = await rig.workload("client", 1, { side: "0", few: "yes" });
  const server = await rig.workload("server", 2, { side: "0" });

  // Each side may use one of the two ports, so every change opens one for the client as it closes the other.
  const ingress = (shift: number, also: Labels = {}): NetworkPolicy["spec"]["ingress"] =>
    PORTS.map((port, at) => ({
      action: "Allow",
      from: [
        {
          objectSelector: {
            kind: "NetworkInterface",
            matchLabels: { ...also, side: String((at + shift) % 2) },
          },
        },
      ],
      ports: [{ protocol: "UDP", port: Number(port) }],
    }));
  await rig.client.create(NetworkPolicy, {
    metadata: rig.ref("sides"),
    spec: { networkRef, networkInterfaceSelector: {}, ingress: ingress(0) },
  });
  await rig.allReady(NetworkPolicy);
  const listener = rig.probe(server.netns, "listen", ...PORTS);
  rig.probe(client.netns, "send", server.ip, ...PORTS);
  await arrivalAfter(listener, "7000", 0);
  await rig.quiet();

  const edit = (rules: NetworkPolicy["spec"]["ingress"]): Promise<unknown> =>
    rig.client.patch(NetworkPolicy, rig.ref("sides"), { spec: { ingress: rules } });
  const time = async (what: string, write: (shift: number) => Promise<unknown>): Promise<Result[]> => {
    const rounds: number[][] = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await latencies(listener, write));
    return [
      { measure: `${what}, p50, ms`, rounds: rounds.map((times) => percentile(times, 0.5)) },
      {
        measure: `${what}, p99, ms`,
        rounds: rounds.map((times) => percentile(times, 0.99)),
        target: { atMost: 100 },
      },
    ];
  };
  return [
    ...(await time("Label change", (shift) =>
      rig.client.patch(NetworkInterface, rig.ref("client"), {
        metadata: { labels: { side: String(shift) } },
      }),
    )),
    ...(await time("Edit of a policy with 1,000 peers", (shift) => edit(ingress(shift)))),
    ...(await time("Edit of a policy with one peer", (shift) => edit(ingress(shift, { few: "yes" })))),
    { measure: "Egress back after losing a node, s", rounds: failover, target: { atMost: 2 } },
    {
      measure: "Peak memory of the largest agent with its processes, MiB",
      rounds: [Math.max(...rig.lab.nodes.map(({ name }) => memoryMiB(rig.agentProcesses(name), "VmHWM")))],
    },
  ];
}

/** From each write to the first datagram on the port that it opens. */
export async function latencies(
  listener: Daemon,
  write: (shift: number) => Promise<unknown>,
  changes = CHANGES,
): Promise<number[]> {
  const times: number[] = [];
  for (let change = 1; change <= changes; change++) {
    const sentAt = Date.now();
    await write(change % 2);
    times.push((await arrivalAfter(listener, PORTS[change % 2] ?? "", sentAt)) - sentAt);
    await pause(PAUSE_MS);
  }
  return times;
}

/** Cuts off the node that takes a gateway's address in, and times the silence that a flow from another node sees. */
async function egressOutages(rig: PacketRig): Promise<number[]> {
  const { client, lab } = rig;
  await rig.newNetwork();
  await rig.addPool(PUBLIC_PREFIXES);
  const spec = {
    networkRef,
    ips: [{ name: "a" }],
    ipFamily: "IPv4" as const,
    portsPerNetworkInterface: 512,
    drainSeconds: 300,
  };
  await client.create(NATGateway, { metadata: rig.ref("egress"), spec });
  const hosts = [await rig.workload("a", 1), await rig.workload("b", 2), await rig.workload("c", 3)];
  await rig.quiet();

  const lost =
    (await client.list(NodeReport)).items.find((report) => report.spec.inForce?.takesIn.length)?.spec
      .nodeName ?? "";
  const survivor = hosts[lost === "node-1" ? 1 : 0]?.netns ?? "";
  const probes = [
    rig.probe(OUTSIDE_HOST.netns, "listen", "7000"),
    rig.probe(survivor, "send", OUTSIDE_HOST.IPv4, "7000"),
  ] as const;
  await arrivalAfter(probes[1], "7000", 0);

  const outages: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await lab.setConnected(lost, false);
    const cutAt = Date.now();
    outages.push(((await arrivalAfter(probes[1], "7000", cutAt)) - cutAt) / 1000);
    await lab.setConnected(lost, true);
    await rig.allReady(Node);
    // Its watches back off for up to five seconds, and it must have the address again for the next round.
    await pause(6000);
  }
  await Promise.all(probes.map((probe) => probe.stop()));
  return outages;
}
