import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { inParallel, pause } from "../../src/util/async.ts";
import { networkRef, type PacketRig } from "../packet-rig.ts";
import { percentile, type Result, ROUNDS, single } from "../results.ts";
import { sumOf } from "../rig.ts";
import { cpuMs, memoryMiB } from "../usage.ts";
import { Tenants } from "./estate.ts";

const [FEW, MANY] = [10, 1000];
const TIMED_IN_A_ROUND = 10;
/** Lets one tenant's statuses be written before the next is timed. */
const PAUSE_MS = 700;
const REST_MS = 30_000;

/** A thousand tenants on one real agent, with default settings. */
export async function benchTenants(rig: PacketRig): Promise<Result[]> {
  const tenants = await Tenants.open(rig);
  const writes = await writesForOneMore(rig, tenants);
  for (let at = 0; at < FEW; at++) await tenants.add("steady");
  await tenants.whenServed();
  const few = await timeNewTenants(tenants);
  await tenants.growTo(MANY);
  const many = await timeNewTenants(tenants);
  const atRest = await shareOfACore(rig);
  const pids = rig.agentProcesses();
  const usage = [
    single("Memory of the agent and its processes, MiB", memoryMiB(pids, "VmRSS"), 400),
    single("The same, each at its peak", memoryMiB(pids, "VmHWM")),
    single("Its processes", pids.length),
  ];
  const restarted = await restart(rig, tenants);
  await inParallel(tenants.namespaces, (namespace) =>
    rig.client.patch(LoadBalancer, { namespace, ...networkRef }, { spec: { healthCheck: null } }),
  );
  await rig.quiet();
  return [
    ...usage,
    single("CPU at rest, with 1,000 health checks a second, % of a core", atRest, 3),
    single("The same, without health checks", await shareOfACore(rig), 3),
    single("One more tenant among 10, to its first packet, p50, ms", percentile(few, 0.5)),
    single("The same among 1,000, against that", percentile(many, 0.5) / percentile(few, 0.5), 1.5),
    single("The same among 1,000, p99, ms", percentile(many, 0.99), 1000),
    ...restarted,
    ...writes,
  ];
}

async function timeNewTenants(tenants: Tenants): Promise<number[]> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (let at = 0; at < TIMED_IN_A_ROUND; at++) {
      const startedAt = Date.now();
      times.push((await tenants.firstPacketAt(await tenants.add("first"))) - startedAt);
      await pause(PAUSE_MS);
    }
    await tenants.remove(tenants.namespaces.slice(-TIMED_IN_A_ROUND));
  }
  return times;
}

/** It spans a sync period. */
async function shareOfACore(rig: PacketRig): Promise<number> {
  const pids = rig.agentProcesses();
  const before = cpuMs(pids);
  await pause(REST_MS);
  return (100 * (cpuMs(pids) - before)) / REST_MS;
}

async function restart(rig: PacketRig, tenants: Tenants): Promise<Result[]> {
  const { lab, client } = rig;
  const watches = async (): Promise<number> =>
    sumOf(String(await client.transport.request({ method: "GET", path: "/metrics" })), (line) =>
      /^apiserver_longrunning_requests.*verb="WATCH"/.test(line),
    );
  const [before, withAgent] = [await tenants.datagrams(), await watches()];
  await lab.agents.get("node-1")?.stop("SIGTERM");
  const waiting = await tenants.add("first");
  await rig.quiet();
  const withoutAgent = await watches();

  const startedAt = Date.now();
  const [readyAt, servedAt] = await Promise.all([
    inParallel(lab.nodes, (node) => lab.startAgent(node)).then(Date.now),
    tenants.firstPacketAt(waiting),
  ]);
  await tenants.whenServed();
  const after = await tenants.datagrams();
  return [
    single("Its watches", withAgent - withoutAgent, 20),
    single("From a restart to a waiting tenant's first packet, s", (servedAt - startedAt) / 1000, 15),
    single("From a restart until it has looked at every router, s", (readyAt - startedAt) / 1000),
    single("Datagrams of ten tenants meanwhile", after.sent - before.sent),
    single("Lost", after.lost - before.lost, 0),
  ];
}

/** Every write to Netloom's objects and to Events counts, whoever makes it. */
async function writesForOneMore(rig: PacketRig, tenants: Tenants): Promise<Result[]> {
  const namespace = await tenants.add("first", { hasBalancer: false });
  await tenants.firstPacketAt(namespace);
  let serial = 0;
  const each = async (count: number, gapMs: number): Promise<number> => {
    await rig.quiet();
    const before = await rig.serverWrites();
    for (let at = 0; at < count; at++) {
      await tenants.addWorkload(namespace, `more-${serial++}`);
      await pause(gapMs);
    }
    await rig.quiet();
    return ((await rig.serverWrites()) - before) / count - 1;
  };
  const results = [
    single("Writes for one more interface with NAT and a policy, besides its create", await each(3, 3000), 3),
    single("The same, for each of 50 that are applied together", await each(50, 0), 3),
  ];
  await tenants.remove([namespace]);
  return results;
}
