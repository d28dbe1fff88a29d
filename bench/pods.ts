import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { z } from "zod";
import { OWN_CONFIG } from "../src/agent/cni/conflist.ts";
import { NETWORK } from "../src/api/annotations.ts";
import { NetworkPolicy } from "../src/api/network-policy.ts";
import type { Labels } from "../src/api/object.ts";
import { Pod } from "../src/api/workloads.ts";
import { listPath } from "../src/kube/client.ts";
import type { CniFolders } from "../src/lab/kubelet/cni.ts";
import { enter } from "../src/lab/sandbox.ts";
import { pause } from "../src/util/async.ts";
import { packagePath } from "../src/util/package.ts";
import { networkRef, type PacketRig } from "./packet-rig.ts";
import { percentile, type Result, ROUNDS } from "./results.ts";

const PODS = 25;
/** Lets the other controllers finish with one Pod before the next is timed. */
const PAUSE_MS = 300;
const SPEC = { containers: [{ name: "main", image: "none", readinessProbe: { tcpSocket: { port: 80 } } }] };

const created = z.object({
  metadata: z.object({ namespace: z.string(), name: z.string(), uid: z.string() }),
});

/** How long a runtime waits for ADD, with and without Netloom in the chain. */
export async function benchPods(rig: PacketRig): Promise<Result[]> {
  const { lab } = rig;
  const [node] = lab.nodes;
  if (!lab.pods || !node) throw new Error("the lab runs no Pods");
  await rig.newNetwork();
  const ingress: NetworkPolicy["spec"]["ingress"] = [
    { action: "Allow", from: [{ objectSelector: { kind: "NetworkInterface" } }] },
  ];
  await rig.client.create(NetworkPolicy, {
    metadata: rig.ref("inside"),
    spec: { networkRef, networkInterfaceSelector: {}, ingress },
  });

  const chained = lab.pods.foldersOf(node);
  const alone = { ...chained, confDir: lab.cluster.path("alone") };
  mkdirSync(alone.confDir);
  writeFileSync(join(alone.confDir, OWN_CONFIG), readFileSync(join(chained.confDir, "10-cluster.conflist")));

  const command = [process.execPath, "--import=tsx", packagePath("bench/cni-runtime.ts")];
  const runtime = spawn(...enter(lab.sandbox.handle, node.name, command), {
    env: lab.sandbox.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const answers = createInterface(runtime.stdout)[Symbol.asyncIterator]();
  let serial = 0;
  const time = async (folders: CniFolders, annotations: Labels): Promise<number> => {
    const name = `pod-${serial++}`;
    await lab.sandbox.ip(undefined, [`netns add ${name}`]);
    const body = { metadata: { name, annotations }, spec: { ...SPEC, nodeName: node.name } };
    const path = listPath(Pod, rig.namespace);
    const { metadata } = created.parse(await rig.client.transport.request({ method: "POST", path, body }));
    runtime.stdin.write(`${JSON.stringify({ folders, pod: { ...metadata, annotations } })}\n`);
    const took = Number((await answers.next()).value);
    if (Number.isNaN(took)) throw new Error("ADD failed");
    await pause(PAUSE_MS);
    return took;
  };

  // The lab's stand-in would start each Pod a second time.
  await lab.pods.kubelets.get(node.name)?.stop();
  const rounds: Record<"bare" | "ordinary" | "joining", number[]>[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const times: (typeof rounds)[number] = { bare: [], ordinary: [], joining: [] };
    for (let at = 0; at < PODS; at++) {
      times.bare.push(await time(alone, {}));
      times.ordinary.push(await time(chained, {}));
      times.joining.push(await time(chained, { [NETWORK]: networkRef.name }));
    }
    rounds.push(times);
  }
  runtime.stdin.end();

  const p50 = (times: number[]): number => percentile(times, 0.5);
  return [
    { measure: "The cluster's plugin alone, p50, ms", rounds: rounds.map(({ bare }) => p50(bare)) },
    {
      measure: "Added for an ordinary Pod, p50, ms",
      rounds: rounds.map(({ bare, ordinary }) => p50(ordinary) - p50(bare)),
      target: { atMost: 5 },
    },
    {
      measure: "The whole chain for a joining Pod, p50, ms",
      rounds: rounds.map(({ joining }) => p50(joining)),
    },
    {
      measure: "That against the cluster's plugin alone",
      rounds: rounds.map(({ bare, joining }) => p50(joining) / p50(bare)),
      target: { atMost: 8 },
    },
    { measure: "Its slowest, ms", rounds: rounds.map(({ joining }) => Math.max(...joining)) },
  ];
}
