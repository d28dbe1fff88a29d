import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Network } from "../src/api/network.ts";
import { NetworkInterface } from "../src/api/network-interface.ts";
import type { Kind, KubeObject, Labels, ObjectRef } from "../src/api/object.ts";
import type { CommonStatus } from "../src/api/schema/status.ts";
import { withDebianPrograms } from "../src/lab/debian.ts";
import { withHAProxy } from "../src/lab/haproxy.ts";
import { Lab } from "../src/lab/lab.ts";
import type { LaunchedOperator } from "../src/lab/operator.ts";
import { ensurePodTools } from "../src/lab/pods.ts";
import type { Daemon } from "../src/lab/process.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../src/lab/programs.ts";
import { enter, openSandbox } from "../src/lab/sandbox.ts";
import { holds } from "../src/lab/tour/guide.ts";
import { pollUntil } from "../src/util/async.ts";
import { packagePath } from "../src/util/package.ts";
import { Rig } from "./rig.ts";
import { processTree } from "./usage.ts";

const LOAD_TOOLS = { iperf3: "iperf3", wrk: "wrk", curl: "curl" };

export const networkRef = { name: "prod" };

/** A lab with real agents, with one Network at a time. */
export class PacketRig extends Rig {
  readonly lab: Lab;
  namespace = "";
  #serial = 0;

  constructor(lab: Lab, operator: LaunchedOperator) {
    super(lab.cluster, operator);
    this.lab = lab;
  }

  async newNetwork(): Promise<void> {
    this.namespace = await this.newNamespace();
    await this.client.create(Network, { metadata: this.ref("prod"), spec: { prefixes: ["10.0.0.0/16"] } });
  }

  ref(name: string): ObjectRef {
    return { namespace: this.namespace, name };
  }

  addInterface(name: string, node: number, labels?: Labels): Promise<NetworkInterface> {
    return this.client.create(NetworkInterface, {
      metadata: { ...this.ref(name), labels },
      spec: { networkRef, nodeRef: { name: `node-${node}` } },
    });
  }

  async workload(name: string, node: number, labels?: Labels): Promise<{ netns: string; ip: string }> {
    await this.addInterface(name, node, labels);
    await this.allReady(NetworkInterface);
    const { status } = await pollUntil(name, () => this.client.get(NetworkInterface, this.ref(name)));
    return { netns: status.attachment?.netns ?? "", ip: status.ips?.[0] ?? "" };
  }

  async allReady(kind: Kind<KubeObject & { status: CommonStatus }>): Promise<void> {
    const isReady = async (): Promise<boolean> =>
      (await this.client.list(kind, { namespace: this.namespace })).items.every((object) =>
        holds(object, "Ready"),
      );
    await pollUntil(`${kind.plural} to be Ready`, isReady, { timeoutMs: 600_000, intervalMs: 1000 });
  }

  agentProcesses(node = "node-1"): number[] {
    return processTree(this.lab.agents.get(node)?.pid);
  }

  launch(netns: string, command: readonly string[]): Daemon {
    const { cluster, sandbox } = this.lab;
    return cluster.launch(`bench-${++this.#serial}`, ...enter(sandbox.handle, netns, command), sandbox.env);
  }

  probe(netns: string, ...args: string[]): Daemon {
    return this.launch(netns, [process.execPath, "--import=tsx", packagePath("bench/probe.ts"), ...args]);
  }
}

/** When a probe next saw datagrams of that port start to arrive. */
export function arrivalAfter(probe: Daemon, port: string, time: number): Promise<number> {
  const arrivals = (): number[] =>
    [...probe.log.matchAll(new RegExp(`^${port} (\\d+)\\n`, "gm"))].map(([, at]) => Number(at));
  return pollUntil(`a datagram on port ${port}`, async () => arrivals().find((at) => at >= time), {
    intervalMs: 20,
  });
}

export async function withPacketRig<R>(
  use: (rig: PacketRig) => Promise<R>,
  {
    runsPods,
    crds,
    functions,
    services,
    nodes = 3,
  }: { nodes?: number; runsPods?: boolean; crds?: string[]; functions?: boolean; services?: boolean } = {},
): Promise<R> {
  const dir = mkdtempSync(join(tmpdir(), "netloom-bench-"));
  const programs = await ensurePrograms(CLUSTER_TOOLS, process.env);
  const sandbox = await openSandbox(await withHAProxy(await withDebianPrograms(LOAD_TOOLS, process.env)));
  const pods = runsPods ? await ensurePodTools(process.env, functions) : undefined;
  const lab = new Lab(sandbox, {
    dir,
    programs,
    pods,
    crds,
    functions,
    services,
    nodes,
    untuned: true,
  });
  try {
    await lab.start();
    if (!lab.operator) throw new Error("the lab has no operator");
    const rig = new PacketRig(lab, lab.operator);
    return await use(rig).finally(() => rig.client.transport.close());
  } finally {
    await lab.stop();
    rmSync(dir, { recursive: true, force: true });
  }
}
