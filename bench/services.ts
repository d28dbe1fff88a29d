import { writeFileSync } from "node:fs";
import { NETWORK } from "../src/api/annotations.ts";
import { Namespace } from "../src/api/builtin.ts";
import type { ObjectRef } from "../src/api/object.ts";
import { EndpointSlice, SERVICE_NAME_LABEL, Service } from "../src/api/workloads.ts";
import type { Daemon } from "../src/lab/process.ts";
import { inParallel, pause, pollUntil } from "../src/util/async.ts";
import { startLoad } from "./gateway/load.ts";
import { arrivalAfter, networkRef, type PacketRig } from "./packet-rig.ts";
import { percentile, type Result, ROUNDS } from "./results.ts";
import { names } from "./rig.ts";

const SERVICES = 1000;
const CHANGES = 20;
const PORTS = [7000, 7001] as const;
const WEB_PORT = 8080;
/** kube-proxy syncs at most once a second. All changes are further apart, so that limit never delays one. */
const PAUSE_MS = 1050;

interface Side {
  slice: ObjectRef;
  listener: Daemon;
}

/** ClusterIPs in a Network: new connections against a direct address, and endpoint changes against kube-proxy. */
export async function benchServices(rig: PacketRig): Promise<Result[]> {
  await rig.newNetwork();
  await rig.client.patch(
    Namespace,
    { name: rig.namespace },
    { metadata: { labels: { [NETWORK]: networkRef.name } } },
  );
  const [client, server] = [await rig.workload("client", 1), await rig.workload("server", 2)];
  const config = rig.cluster.path("web.cfg");
  writeFileSync(
    config,
    `defaults\n mode http\n timeout client 5s\nfrontend web\n bind :${WEB_PORT}\n http-request return status 200\n`,
  );
  rig.launch(server.netns, ["haproxy", "-f", config]);

  const web = await createService(rig, rig.ref("web"), server.ip, WEB_PORT);
  const rates = (what: string): Promise<Result[]> =>
    compareRates(rig, what, client.netns, `${server.ip}:${WEB_PORT}`, web);
  const withOne = await rates("one Service");
  await inParallel(names(SERVICES - 2), (name) => createService(rig, rig.ref(name), server.ip, WEB_PORT));
  await rig.quiet();
  const withMany = await rates("1,000 Services");

  const sideOf = async (slice: ObjectRef, from: string, to: { netns: string; ip: string }): Promise<Side> => {
    const listener = rig.probe(to.netns, "accept", ...PORTS.map(String));
    rig.probe(from, "dial", await createService(rig, slice, to.ip, PORTS[0]), "80");
    await arrivalAfter(listener, String(PORTS[0]), 0);
    return { slice, listener };
  };
  const ours = await sideOf(rig.ref("flip"), client.netns, server);
  const ordinary = { namespace: await rig.newNamespace(), name: "flip" };
  const theirs = await sideOf(ordinary, "node-1", { netns: "node-2", ip: rig.lab.nodes[1]?.address ?? "" });
  return [...withOne, ...withMany, ...(await compareChanges(rig, ours, theirs))];
}

/** Without a selector, so that no controller of Kubernetes' is part of the time. Resolves with its ClusterIP. */
async function createService(rig: PacketRig, ref: ObjectRef, ip: string, port: number): Promise<string> {
  const { spec } = await rig.client.create(Service, {
    metadata: ref,
    spec: { ports: [{ protocol: "TCP", port: 80 }] },
  });
  await rig.client.create(EndpointSlice, {
    metadata: { ...ref, labels: { [SERVICE_NAME_LABEL]: ref.name } },
    addressType: "IPv4",
    ports: [{ name: "", port }],
    endpoints: [{ addresses: [ip] }],
  });
  return spec.clusterIP ?? "";
}

async function compareRates(
  rig: PacketRig,
  what: string,
  from: string,
  direct: string,
  clusterIP: string,
): Promise<Result[]> {
  const { sandbox } = rig.lab;
  const isServed = (): Promise<boolean> =>
    sandbox.run(from, ["curl", "--fail", "--max-time", "1", `http://${clusterIP}`]).then(
      () => true,
      () => false,
    );
  await pollUntil("the ClusterIP", isServed);
  const routers = (await sandbox.run(undefined, ["ls", "/run/netns"]))
    .split("\n")
    .filter((name) => /-\d{3,}$/.test(name));
  const rate = async (host: string): Promise<number> => {
    // Each run starts with empty tables, or the later ones would pay for the earlier ones' closed connections.
    for (const router of routers) await sandbox.run(router, ["conntrack", "--flush"]);
    const load = { from, url: `http://${host}`, path: "/", connections: 32, seconds: 3, reconnects: true };
    const { requests, failed, microseconds } = await startLoad(rig, load).done;
    if (failed > 0) throw new Error(`${failed} connections to ${host} failed`);
    return (requests / microseconds) * 1e6;
  };
  const rounds: [number, number][] = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await rate(direct), await rate(clusterIP)]);
  return [
    { measure: `New connections a second with ${what}, direct`, rounds: rounds.map(([plain]) => plain) },
    { measure: "The same, through a ClusterIP", rounds: rounds.map(([, through]) => through) },
    {
      measure: "Ratio of ClusterIP to direct",
      rounds: rounds.map(([plain, through]) => through / plain),
      target: { atLeast: 0.9 },
    },
  ];
}

async function compareChanges(rig: PacketRig, ours: Side, theirs: Side): Promise<Result[]> {
  const time = async ({ slice, listener }: Side, port: number): Promise<number> => {
    await pause(PAUSE_MS);
    const sentAt = Date.now();
    await rig.client.patch(EndpointSlice, slice, { ports: [{ name: "", port }] });
    return (await arrivalAfter(listener, String(port), sentAt)) - sentAt;
  };
  const rounds: { netloom: number[]; kubeProxy: number[] }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const times: (typeof rounds)[number] = { netloom: [], kubeProxy: [] };
    for (let change = 1; change <= CHANGES; change++) {
      const port = change % 2 === 1 ? PORTS[1] : PORTS[0];
      times.netloom.push(await time(ours, port));
      times.kubeProxy.push(await time(theirs, port));
    }
    rounds.push(times);
  }
  return [50, 99].flatMap((share) => {
    const at = (times: number[]): number => percentile(times, share / 100);
    return [
      {
        measure: `Endpoint change through kube-proxy, p${share}, ms`,
        rounds: rounds.map(({ kubeProxy }) => at(kubeProxy)),
      },
      {
        measure: `Endpoint change through Netloom, p${share}, ms`,
        rounds: rounds.map(({ netloom }) => at(netloom)),
      },
      {
        measure: `Ratio of Netloom to kube-proxy, p${share}`,
        rounds: rounds.map(({ netloom, kubeProxy }) => at(netloom) / at(kubeProxy)),
        target: { atMost: 1 },
      },
    ];
  });
}
