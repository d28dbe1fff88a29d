// Counts the calls that the built operator makes to moto, at AWS's real request rates.

import { EC2 } from "@aws-sdk/client-ec2";
import { NetworkInterface } from "../src/api/network-interface.ts";
import { NetworkPolicy } from "../src/api/network-policy.ts";
import { Node, ZONE_LABEL } from "../src/api/node.ts";
import { conditionOf } from "../src/api/schema/status.ts";
import { startMoto } from "../src/lab/moto.ts";
import { inParallel, pause, pollUntil } from "../src/util/async.ts";
import { buildVpc, countCalls, networkRef, REGION, restartOperator, ZONE } from "./account.ts";
import type { Result } from "./results.ts";
import { CONCURRENCY, names, type Rig } from "./rig.ts";

const NODES = 10;
const [FEW, ALL] = [50, 500];
const REFRESH_SECONDS = 10;

export async function benchAws(rig: Rig): Promise<Result[]> {
  const moto = await startMoto(rig.cluster, process.env);
  const actions: string[] = [];
  const stopCounting = await countCalls(rig, (_request, body) => {
    actions.push(new URLSearchParams(body).get("Action") ?? "");
    return moto;
  });
  await restartOperator(rig, [`--aws-refresh-period=${REFRESH_SECONDS}s`]);

  try {
    const namespace = await buildEstate(rig, moto);
    const startedAt = actions.length;
    await growTo(rig, namespace, 0, FEW);
    const atFew = await callsInARefresh(actions);
    const grownAt = performance.now();
    await growTo(rig, namespace, FEW, ALL);
    const seconds = (performance.now() - grownAt) / 1000;
    const changes = actions.slice(startedAt).filter((action) => !/^(Describe|Get)/.test(action)).length;
    const atAll = await callsInARefresh(actions);
    return [
      {
        measure: `Mutating calls for each of ${ALL} interfaces`,
        rounds: [changes / ALL],
        target: { atMost: 3 },
      },
      { measure: `From ${FEW} to ${ALL} Ready, s`, rounds: [seconds] },
      { measure: `Calls in a refresh at rest, with ${FEW}`, rounds: [atFew] },
      { measure: `With ${ALL}, against that`, rounds: [atAll / atFew], target: { atMost: 1 } },
    ];
  } finally {
    stopCounting();
  }
}

async function buildEstate(rig: Rig, endpoint: string): Promise<string> {
  const { client } = rig;
  const ec2 = new EC2({
    region: REGION,
    endpoint,
    credentials: { accessKeyId: "testing", secretAccessKey: "testing" },
  });
  const machines = {
    ImageId: "ami-12c6146b",
    MinCount: NODES,
    MaxCount: NODES,
    Placement: { AvailabilityZone: ZONE },
  };
  const { Instances = [] } = await ec2.runInstances(machines);
  ec2.destroy();
  await inParallel(Instances.entries(), ([at, { InstanceId: providerID }]) =>
    client.create(Node, {
      metadata: { name: `node-${at}`, labels: { [ZONE_LABEL]: ZONE } },
      spec: { providerID, unschedulable: false, drain: false },
    }),
  );

  const namespace = await buildVpc(rig);
  const metadata = { namespace, ...networkRef };
  const from = [{ objectSelector: { kind: "NetworkInterface" as const } }];
  await client.create(NetworkPolicy, {
    metadata,
    spec: { networkRef, networkInterfaceSelector: {}, ingress: [{ action: "Allow", from }] },
  });
  return namespace;
}

/** Each interface is attached to an instance, and is both a target and a peer of the policy. */
async function growTo({ client }: Rig, namespace: string, from: number, to: number): Promise<void> {
  const create = ([at, name]: [number, string]): Promise<unknown> =>
    client.create(NetworkInterface, {
      metadata: { namespace, name },
      spec: { networkRef, nodeRef: { name: `node-${at % NODES}` } },
    });
  await inParallel([...names(to).entries()].slice(from), create, CONCURRENCY);
  const areReady = async (): Promise<boolean> =>
    (await client.list(NetworkInterface, { namespace })).items.every(
      (nic) => conditionOf(nic, "Ready")?.status === "True",
    );
  await pollUntil("every interface", areReady, { timeoutMs: 600_000, intervalMs: 1000 });
}

/** From one listing of the VPCs to the third after it. */
async function callsInARefresh(actions: readonly string[]): Promise<number> {
  await pause(2 * REFRESH_SECONDS * 1000);
  const from = actions.length;
  const starts = (): number[] =>
    actions.flatMap((action, at) => (at >= from && action === "DescribeVpcs" ? at : []));
  await pollUntil("four refreshes", () => Promise.resolve(starts().length >= 4), { timeoutMs: 300_000 });
  const [first = 0, , , last = 0] = starts();
  return (last - first) / 3;
}
