// Counts the calls that the built operator makes to the fake of Lattice, at its real pace and default settings.

import { Gateway, GatewayClass, HTTPRoute } from "../src/api/gateway-api.ts";
import { Network } from "../src/api/network.ts";
import { EndpointSlice, Pod, SERVICE_NAME_LABEL, Service } from "../src/api/workloads.ts";
import { LATTICE_CONTROLLER } from "../src/gateway/names.ts";
import { startMoto } from "../src/lab/moto.ts";
import { freePorts } from "../src/lab/ports.ts";
import { DEFAULT_SETTINGS } from "../src/operator/settings.ts";
import { inParallel, pause, pollUntil } from "../src/util/async.ts";
import { packagePath } from "../src/util/package.ts";
import { buildVpc, countCalls, networkRef, restartOperator } from "./account.ts";
import { percentile, type Result } from "./results.ts";
import { names, type Rig } from "./rig.ts";

const ROUTES = 100;
const CHANGES = 20;
/** How long after a change's first call others still count towards it. */
const WINDOW_MS = 500;
const REFRESHES = 2;

const isMutating = (call: string): boolean => !call.startsWith("GET ") && !call.includes("/listtargets");

export async function benchLattice(rig: Rig): Promise<Result[]> {
  const moto = await startMoto(rig.cluster, process.env);
  const [port] = await freePorts(1);
  const fake = rig.cluster.launch("lattice", process.execPath, [
    "--import=tsx",
    packagePath("test/support/lattice/serve.ts"),
    String(port),
  ]);
  await fake.until(() => fake.log.includes("listening"));
  const calls: string[] = [];
  const stopCounting = await countCalls(rig, ({ method, url, headers }) => {
    if (!headers.authorization?.includes("/vpc-lattice/")) return moto;
    calls.push(`${method} ${url}`);
    return `http://127.0.0.1:${port}`;
  });

  try {
    await restartOperator(rig);
    const startedAt = performance.now();
    const namespace = await buildRoutes(rig);
    const seconds = (performance.now() - startedAt) / 1000;
    const toBuild = calls.filter(isMutating).length;

    const windows: string[][] = [];
    for (const [at, name] of names(CHANGES).entries()) {
      const endpoint = await addPod(rig, namespace, `more-${at}`, `10.2.0.${at + 1}`);
      const { endpoints } =
        (await rig.client.get({ ...EndpointSlice, transform: undefined }, { namespace, name })) ?? {};
      const from = calls.length;
      await rig.client.patch(
        EndpointSlice,
        { namespace, name },
        { endpoints: at % 2 ? [] : [...(endpoints ?? []), endpoint] },
      );
      await pollUntil("a call", async () => calls.slice(from).some(isMutating));
      await pause(WINDOW_MS);
      windows.push(calls.slice(from));
    }

    const restartedAt = calls.length;
    await restartOperator(rig);
    await pollUntil(
      "every service to be read",
      async () => calls.slice(restartedAt).filter((call) => call.includes("/rules/")).length >= 3 * ROUTES,
      { timeoutMs: 300_000 },
    );
    await pause(5000);
    const restedAt = calls.length;
    await pause(REFRESHES * DEFAULT_SETTINGS.awsRefreshMs);
    return [
      {
        measure: "Calls of any kind for one endpoint change, median",
        rounds: [
          percentile(
            windows.map(({ length }) => length),
            0.5,
          ),
        ],
        target: { atMost: 1 },
      },
      {
        measure: "Mutating calls for one, most",
        rounds: [Math.max(...windows.map((one) => one.filter(isMutating).length))],
        target: { atMost: 1 },
      },
      {
        measure: `Mutating calls for ${ROUTES} settled routes, in a restart and ${REFRESHES} refresh periods`,
        rounds: [calls.slice(restartedAt).filter(isMutating).length],
        target: { atMost: 0 },
      },
      { measure: "Reads in a minute at rest", rounds: [(calls.length - restedAt) / REFRESHES] },
      { measure: "Reads in the restart", rounds: [restedAt - restartedAt] },
      { measure: "Mutating calls to build a route", rounds: [toBuild / ROUTES] },
      { measure: "Until all are Programmed, s", rounds: [seconds] },
    ];
  } finally {
    stopCounting();
  }
}

async function addPod({ client }: Rig, namespace: string, name: string, ip: string) {
  const containers = [{ name: "main", image: "app", ports: [] }];
  const pod = await client.create(Pod, { metadata: { namespace, name }, spec: { containers } });
  await client.patchStatus(Pod, pod, { podIP: ip, podIPs: [{ ip }] });
  return { addresses: [ip], targetRef: { uid: pod.metadata.uid } };
}

/** Each has a Service of its own with one Pod, and three rules in Lattice. */
async function buildRoutes(rig: Rig): Promise<string> {
  const { client } = rig;
  const quotas = { listenersPerService: 2, rulesPerListener: 10, targetGroupsPerService: 10 };
  const namespace = await buildVpc(rig, {
    podVPC: "vpc-0123456789abcdef0",
    ...quotas,
  });
  await client.create(GatewayClass, {
    metadata: { name: "lattice" },
    spec: { controllerName: LATTICE_CONTROLLER },
  });
  const infrastructure = { parametersRef: { group: Network.group, kind: Network.name, ...networkRef } };
  const listeners = [{ name: "http", protocol: "HTTP", port: 80 }];
  await client.create(Gateway, {
    metadata: { namespace, name: "main" },
    spec: { gatewayClassName: "lattice", infrastructure, listeners },
  });

  await inParallel(names(ROUTES).entries(), async ([at, name]) => {
    const metadata = { namespace, name, labels: { [SERVICE_NAME_LABEL]: name } };
    const endpoints = [await addPod(rig, namespace, name, `10.1.0.${at + 1}`)];
    await client.create(Service, { metadata, spec: { ports: [{ protocol: "TCP", port: 80 }] } });
    await client.create(EndpointSlice, { metadata, addressType: "IPv4", ports: [{ port: 8080 }], endpoints });
    const rules = ["/", "/api"].map((value) => ({
      matches: [{ path: { value } }],
      backendRefs: [{ name, port: 80 }],
    }));
    await client.create(HTTPRoute, { metadata, spec: { parentRefs: [{ name: "main" }], rules } });
  });
  const isServed = ({ status }: HTTPRoute): boolean =>
    status?.parents?.[0]?.conditions.some((one) => one.type === "Programmed" && one.status === "True") ??
    false;
  await pollUntil(
    "every route",
    async () => (await client.list(HTTPRoute, { namespace })).items.every(isServed),
    { timeoutMs: 600_000, intervalMs: 1000 },
  );
  return namespace;
}
