// What is measured on an estate that has come to rest.

import { AddressBlock } from "../../src/api/address-block.ts";
import { NATTable } from "../../src/api/nat-table.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import type { ObjectRef } from "../../src/api/object.ts";
import { controllerReference } from "../../src/controller/children.ts";
import { objectPath } from "../../src/kube/client.ts";
import { launchOperator } from "../../src/lab/operator.ts";
import { inParallel, pause, pollUntil } from "../../src/util/async.ts";
import { percentile } from "../results.ts";
import { CONCURRENCY, names } from "../rig.ts";
import type { Site } from "./site.ts";

const SINGLES = 40;
/** Long enough that no two share a write. */
const BETWEEN_SINGLES_MS = 400;
const RELEASED = 2000;
const CHURN_EVERY_MS = 50;

export interface Cost {
  latencyMs: number;
  cpuMs: number;
  writes: number;
}

/** Medians, since one full garbage collection outweighs all the rest. The CPU is what exceeds an equal time's at rest. */
export async function costOfOneMore({ estate, observer, meter }: Site): Promise<Cost> {
  const medianCpuMs = async (step: (at: number) => Promise<unknown>): Promise<number> => {
    const costs: number[] = [];
    for (let at = 0; at < SINGLES; at++) {
      const before = meter.cpuMs;
      await Promise.all([step(at), pause(BETWEEN_SINGLES_MS)]);
      costs.push(meter.cpuMs - before);
    }
    return percentile(costs, 0.5);
  };
  const { writes } = await meter.scrape();
  const latencies: number[] = [];
  const busyMs = await medianCpuMs(async (at) => {
    const startedAt = performance.now();
    const { metadata } = await estate.add(at);
    latencies.push((await observer.whenServed(metadata.name)) - startedAt);
  });
  const idleMs = await medianCpuMs(async () => undefined);
  return {
    latencyMs: percentile(latencies, 0.5),
    cpuMs: busyMs - idleMs,
    writes: ((await meter.scrape()).writes - writes) / SINGLES,
  };
}

/** Restarts twice: once with nothing to do, to count writes, and once with a new interface waiting. */
export async function restart(site: Site): Promise<{ seconds: number; writes: number }> {
  const { rig, estate, observer, meter } = site;
  const stop = (): Promise<unknown> => meter.scrape().then(() => rig.operator.daemon.stop());
  const whenIdle = async (): Promise<void> => {
    await rig.operator.ready();
    await pollUntil("the first look at everything", async () => (await meter.scrape()).busy === 0, {
      timeoutMs: 300_000,
      intervalMs: 2000,
    });
    await observer.whenQuiet();
  };

  await stop();
  const before = await rig.serverWrites();
  rig.operator = await launchOperator(rig.cluster);
  await whenIdle();
  const writes = (await rig.serverWrites()) - before;

  await stop();
  const { metadata } = await estate.add(0);
  const startedAt = performance.now();
  rig.operator = await launchOperator(rig.cluster);
  const seconds = ((await observer.whenServed(metadata.name)) - startedAt) / 1000;
  await whenIdle();
  return { seconds, writes };
}

export interface Churn {
  /** The operator's memory for each second, in MiB. */
  memory: number[];
  perSecond: number;
}

/** Replaces up to 20 interfaces a second, all over the estate. It slows down rather than pile up work without end. */
export async function churn(site: Site, seconds: number): Promise<Churn> {
  const { estate, observer, meter } = site;
  const memory: number[] = [];
  const sampler = setInterval(() => memory.push(meter.residentMiB), 1000);
  const startedAt = performance.now();
  let replaced = 0;
  const replace = async ([at, victim]: [number, ObjectRef]): Promise<void> => {
    await pause(Math.max(startedAt + at * CHURN_EVERY_MS - performance.now(), 0));
    if (performance.now() > startedAt + seconds * 1000) return;
    const [{ metadata }] = await Promise.all([estate.add(at), remove(site, victim)]);
    await observer.whenServed(metadata.name);
    replaced++;
  };
  const victims = scattered(site, (seconds * 1000) / CHURN_EVERY_MS);
  await inParallel(victims.entries(), replace, CONCURRENCY).finally(() => clearInterval(sampler));
  await observer.whenQuiet();
  return { memory, perSecond: replaced / seconds };
}

/** The seconds from the first and from the last of 2,000 deletions until the ledger has let go of all that they held. */
export async function release(
  site: Site,
  which: "neighbours" | "scattered",
): Promise<{ fromFirst: number; fromLast: number }> {
  const { rig, observer } = site;
  const victims =
    which === "scattered" ? scattered(site, RELEASED) : [...site.estate.interfaces.values()].slice(-RELEASED);
  const startedAt = performance.now();
  await inParallel(victims, (victim) => remove(site, victim), CONCURRENCY);
  const deletedAt = performance.now();
  await observer.whenQuiet();

  const gone = new Set(victims.map(({ name }) => name));
  const shards = [...(await rig.client.list(AddressBlock)).items, ...(await rig.client.list(NATTable)).items];
  if (shards.some(({ spec }) => spec.holders.some(({ name }) => gone.has(name))))
    throw new Error("the ledger still names a deleted interface");
  const releasedAt = Math.max(observer.changedAt(AddressBlock), observer.changedAt(NATTable));
  return { fromFirst: (releasedAt - startedAt) / 1000, fromLast: (releasedAt - deletedAt) / 1000 };
}

/** The seconds that the 2,000 deletions take by themselves. */
export async function deleteBare(site: Site): Promise<number> {
  const startedAt = performance.now();
  await inParallel(scattered(site, RELEASED), (victim) => remove(site, victim), CONCURRENCY);
  return (performance.now() - startedAt) / 1000;
}

/** The seconds that Kubernetes' garbage collector takes over 2,000 interfaces whose owner is deleted. */
export async function collectDependents({ rig: { client }, estate, observer }: Site): Promise<number> {
  const owner = await client.create(Network, {
    metadata: { namespace: "tenant-0", name: "owner" },
    spec: {},
  });
  await inParallel(names(RELEASED), () => estate.add(0, [controllerReference(owner)]), CONCURRENCY);
  await observer.whenQuiet();
  const startedAt = performance.now();
  await client.delete(Network, owner);
  await observer.whenQuiet();
  const { items } = await client.list(NetworkInterface);
  if (items.some(({ metadata }) => metadata.ownerReferences)) throw new Error("dependents are left");
  return (observer.changedAt(NetworkInterface) - startedAt) / 1000;
}

/** Interfaces at even distances, oldest first, so that every shard has some. */
function scattered({ estate }: Site, count: number): ObjectRef[] {
  const all = [...estate.interfaces.values()];
  return names(count).flatMap((_name, at) => all[Math.floor((at * all.length) / count)] ?? []);
}

function remove({ rig, estate }: Site, ref: ObjectRef): Promise<unknown> {
  estate.interfaces.delete(ref.name);
  return rig.client.transport.request({ method: "DELETE", path: objectPath(NetworkInterface, ref) });
}
