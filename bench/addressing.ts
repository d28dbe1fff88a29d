import { AddressBlock } from "../src/api/address-block.ts";
import { NATGateway } from "../src/api/nat-gateway.ts";
import { Network } from "../src/api/network.ts";
import { NetworkInterface } from "../src/api/network-interface.ts";
import { launchOperator } from "../src/lab/operator.ts";
import { inParallel, pause, pollUntil } from "../src/util/async.ts";
import { Service } from "./peers.ts";
import { type Result, ROUNDS } from "./results.ts";
import { CONCURRENCY, names, type Rig } from "./rig.ts";

const COUNT = 1000;
const WARM_UP = 200;
const IDLE_MS = 10_000;

/** Interfaces that are created and addressed, against Services that get a ClusterIP from the same API server. */
export async function benchAddressing(rig: Rig): Promise<Result[]> {
  await rig.addPool();
  await createServices(rig, WARM_UP);
  await createInterfaces(rig, WARM_UP, { nat: true });

  const rounds = [];
  for (let round = 1; round <= ROUNDS; round++) {
    console.error(`Round ${round} of ${ROUNDS}...`);
    const services = await createServices(rig, COUNT);
    const plain = await createInterfaces(rig, COUNT, { nat: false });
    const withNat = await createInterfaces(rig, COUNT, { nat: true, keep: round === ROUNDS });
    rounds.push({ services, plain, withNat });
  }

  return [
    { measure: "ClusterIP Services a second", rounds: rounds.map(({ services }) => services) },
    { measure: "Interfaces addressed a second", rounds: rounds.map(({ plain }) => plain.rate) },
    {
      measure: "Interfaces against Services",
      rounds: rounds.map(({ plain, services }) => plain.rate / services),
      target: { atLeast: 1 },
    },
    { measure: "Interfaces with a port block a second", rounds: rounds.map(({ withNat }) => withNat.rate) },
    {
      measure: "Operator writes for each interface",
      rounds: rounds.map(({ plain }) => plain.writes),
      target: { atMost: 1.2 },
    },
    {
      measure: "The same with NAT",
      rounds: rounds.map(({ withNat }) => withNat.writes),
      target: { atMost: 2.5 },
    },
    {
      measure: "Writes other than Leases, in a restart and 10 idle seconds",
      rounds: [await idleWrites(rig)],
      target: { atMost: 0 },
    },
  ];
}

async function createServices(rig: Rig, count: number): Promise<number> {
  const namespace = await rig.newNamespace();
  const create = (name: string): Promise<unknown> =>
    rig.client.create(Service, { metadata: { namespace, name }, spec: { ports: [{ port: 80 }] } });
  const startedAt = performance.now();
  await inParallel(names(count), create, CONCURRENCY);
  const rate = (count * 1000) / (performance.now() - startedAt);
  await rig.removeAll(Service, namespace);
  await rig.quiet();
  return rate;
}

async function createInterfaces(
  rig: Rig,
  count: number,
  { nat = false, keep = false },
): Promise<{ rate: number; writes: number }> {
  const namespace = await rig.newNamespace();
  const networkRef = { name: "prod" };
  await rig.client.create(Network, {
    metadata: { namespace, ...networkRef },
    spec: { prefixes: ["10.0.0.0/16"] },
  });
  if (nat) {
    // Eight addresses have 1,008 blocks of the default size.
    const ips = names(8).map((name) => ({ name }));
    const spec = {
      networkRef,
      ips,
      ipFamily: "IPv4",
      portsPerNetworkInterface: 512,
      drainSeconds: 300,
    } as const;
    await rig.client.create(NATGateway, { metadata: { namespace, name: "egress" }, spec });
  }
  await pollUntil(
    "the Network",
    async () => (await rig.client.get(Network, { namespace, ...networkRef }))?.status.id,
  );
  await rig.quiet();

  const writesBefore = await rig.operatorWrites();
  const create = (name: string): Promise<NetworkInterface> =>
    rig.client.create(NetworkInterface, { metadata: { namespace, name }, spec: { networkRef } });
  const marker = nat ? '"nat":[' : '"ips":[';
  const { startedAt, lastAt } = await rig.timeUntilAll(NetworkInterface, namespace, count, marker, () =>
    inParallel(names(count), create, CONCURRENCY),
  );
  await rig.quiet();
  const writes = ((await rig.operatorWrites()) - writesBefore) / count;

  if (!keep) {
    for (const kind of [NetworkInterface, AddressBlock, NATGateway, Network])
      await rig.removeAll(kind, namespace);
    await rig.quiet();
  }
  return { rate: (count * 1000) / (lastAt - startedAt), writes };
}

/** By the API server's own count, with the last round's interfaces in place and leader election on. */
async function idleWrites(rig: Rig): Promise<number> {
  await rig.operator.daemon.stop("SIGTERM");
  const before = await rig.serverWrites();
  const { daemon } = await launchOperator(rig.cluster, ["--leader-elect"], "leader");
  await daemon.until(() => daemon.log.includes('"started"'));
  await pause(IDLE_MS);
  return (await rig.serverWrites()) - before;
}
