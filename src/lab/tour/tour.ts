import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "../../kube/client.ts";
import { loadAccess } from "../../kube/kubeconfig.ts";
import { Transport } from "../../kube/transport.ts";
import { whenAborted } from "../../util/async.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import type { Environment } from "../../util/programs.ts";
import { Cluster } from "../cluster.ts";
import { withDebianPrograms } from "../debian.ts";
import { Lab } from "../lab.ts";
import { launchOperator } from "../operator.ts";
import { ensurePodTools, type PodTools } from "../pods.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../programs.ts";
import { openSandbox } from "../sandbox.ts";
import {
  showCollection,
  showInterfaces,
  showNetworks,
  showScaleOut,
  TOUR_GRACE_PERIOD,
} from "./addressing.ts";
import { showApplication } from "./application.ts";
import { Guide } from "./guide.ts";
import { PacketTour } from "./packets.ts";
import { showBalancers, showHandMadeNodes, showPeering, showPlacement, showPolicy } from "./services.ts";

export interface TourOptions {
  env: Environment;
  /** Keep the cluster after the tour, until the signal aborts. */
  stay: boolean;
  colour: boolean;
  signal: AbortSignal;
}

const OPERATOR_FLAGS = [`--gc-grace-period=${TOUR_GRACE_PERIOD}`, "--log-encoding=console"];

export async function runTour({ env, stay, colour, signal }: TourOptions): Promise<void> {
  const programs = await ensurePrograms(CLUSTER_TOOLS, env);
  const sandbox = await openSandbox(env).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    console.log(`This tour shows the control plane only, and sends no packets: ${error.message}.`);
  });
  const pods = sandbox ? await podToolsOrNone(env) : undefined;
  const dir = mkdtempSync(join(tmpdir(), "netloom-"));
  const lab = sandbox
    ? new Lab(sandbox, { dir, programs, nodes: 3, pods, services: true, operatorFlags: OPERATOR_FLAGS })
    : undefined;
  const cluster = lab?.cluster ?? new Cluster({ dir, programs });
  try {
    await Promise.race([showAround(cluster, lab, colour), whenAborted(signal)]);
    if (signal.aborted) return;

    console.log(`\nTo play with this cluster:\n\n   export KUBECONFIG=${cluster.kubeconfig}`);
    console.log(`   ${programs("kubectl")} get netloom --all-namespaces\n`);
    if (!stay)
      return console.log("This is not a terminal, so the cluster stops now. `npm start -- --stay` keeps it.");
    console.log(
      `The operator logs to ${cluster.path("operator.log")}. Ctrl-C stops the cluster and removes it.`,
    );
    await whenAborted(signal);
  } catch (error) {
    // Ctrl-C reaches the cluster's programs too, and their end is no failure.
    if (!signal.aborted) throw error;
  } finally {
    await (lab ?? cluster).stop();
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function podToolsOrNone(env: Environment): Promise<PodTools | undefined> {
  try {
    return await ensurePodTools(await withDebianPrograms({ curl: "curl" }, env));
  } catch (error) {
    console.log(`This tour runs no Pods: ${messageOf(error)}`);
    return undefined;
  }
}

async function showAround(cluster: Cluster, lab: Lab | undefined, colour: boolean): Promise<void> {
  console.error(
    `Starting a cluster on loopback, and the operator${lab ? ", three nodes and an outside host" : ""}...`,
  );
  await (lab ?? cluster).start();
  if (!lab) await (await launchOperator(cluster, OPERATOR_FLAGS)).ready();

  const transport = new Transport(loadAccess({ kubeconfig: cluster.kubeconfig, env: {} }));
  const guide = new Guide(cluster, new Client(transport), colour);
  const packets = lab && new PacketTour(guide, lab);
  try {
    if (!lab) await showHandMadeNodes(guide);
    if (lab?.pods) await showApplication(guide, cluster);
    await showNetworks(guide);
    await showInterfaces(guide);
    await packets?.showEgress();
    await showScaleOut(guide);
    await showCollection(guide);
    await showBalancers(guide);
    await packets?.showSpread();
    await showPolicy(guide);
    await packets?.showVerdicts();
    await showPlacement(guide);
    await showPeering(guide);
  } finally {
    await transport.close();
  }
}
