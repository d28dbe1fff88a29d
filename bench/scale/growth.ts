import { Namespace } from "../../src/api/builtin.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { met, waiting } from "../../src/controller/condition-result.ts";
import { conditionsFor } from "../../src/controller/conditions.ts";
import { pause } from "../../src/util/async.ts";
import type { Site } from "./site.ts";

export interface Growth {
  /** From the first create to the last write of any object. */
  seconds: number;
  /** For each new interface, the seconds until it was served, in order. */
  progress: number[];
}

export async function grow(
  { estate, observer }: Site,
  count: number,
  then?: (nic: NetworkInterface) => Promise<unknown>,
): Promise<Growth> {
  const before = estate.interfaces.size;
  const startedAt = performance.now();
  await estate.grow(count, then);
  const progress: number[] = [];
  for (const name of [...estate.interfaces.keys()].slice(before))
    progress.push(((await observer.whenServed(name)) - startedAt) / 1000);
  const seconds = ((await observer.whenQuiet()) - startedAt) / 1000;
  return { seconds, progress: progress.sort((a, b) => a - b) };
}

/** The same with no operator: the client itself writes a status like the one that the operator would. */
export function growBare(site: Site, count: number): Promise<Growth> {
  const results = {
    Allocated: met("Allocated"),
    Egress: met("NotRequested", "asks for no public address, and no NATGateway selects it"),
    Programmed: waiting("NoProvider", "not in force on Node node-100; node-100 has no agent, so start one"),
  };
  const conditions = conditionsFor([], { results, generation: 1, now: new Date() });
  const status = { ips: ["10.0.10.100"], observedGeneration: 1, conditions };
  return grow(site, count, (nic) => site.rig.client.updateStatus(NetworkInterface, nic, status));
}

const PROBE_EVERY_MS = 400;
const PROBED_CREATES = 10_000;
const SMALL_TENANT = { namespace: "small", name: "small" };

export async function buildSmallTenant({ rig: { client } }: Site): Promise<void> {
  const networkRef = { name: SMALL_TENANT.name };
  await client.create(Namespace, { metadata: { name: SMALL_TENANT.namespace } });
  await client.create(Network, { metadata: SMALL_TENANT, spec: { prefixes: ["10.0.0.0/16"] } });
  await client.create(NATGateway, {
    metadata: SMALL_TENANT,
    spec: {
      networkRef,
      ips: [{ name: "a" }],
      ipFamily: "IPv4",
      portsPerNetworkInterface: 64,
      drainSeconds: 0,
    },
  });
}

export interface Probe {
  createdMs: number;
  servedMs: number;
}

/** While the estate gains 10,000 interfaces, times each of a small tenant's from its request. */
export async function probeSmallTenant({ rig, estate, observer }: Site): Promise<Probe[]> {
  const until = estate.interfaces.size + PROBED_CREATES;
  const probe = async (name: string): Promise<Probe> => {
    const startedAt = performance.now();
    const spec = { networkRef: { name: SMALL_TENANT.name } };
    await rig.client.create(NetworkInterface, { metadata: { ...SMALL_TENANT, name }, spec });
    const createdMs = performance.now() - startedAt;
    return { createdMs, servedMs: (await observer.whenServed(name)) - startedAt };
  };
  const probes: Promise<Probe>[] = [];
  while (estate.interfaces.size < until) {
    probes.push(probe(`probe-${probes.length}`));
    await pause(PROBE_EVERY_MS);
  }
  return Promise.all(probes);
}
