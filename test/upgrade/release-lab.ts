// A lab that starts on the last release. What it inherits from Lab starts this version's operator and agents.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { withDebianPrograms } from "../../src/lab/debian.ts";
import { Installation, LAB_NAMESPACE, MANIFEST } from "../../src/lab/install.ts";
import { NOT_RUN } from "../../src/lab/kubelet/spec.ts";
import { Lab } from "../../src/lab/lab.ts";
import { startMoto } from "../../src/lab/moto.ts";
import { ensurePodTools } from "../../src/lab/pods.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { Relay } from "../../src/lab/relay.ts";
import { enter } from "../../src/lab/sandbox.ts";
import { packagePath } from "../../src/util/package.ts";
import { list } from "../support/cli.ts";
import { sandboxOrSkip } from "../support/lab/start.ts";
import { skipLoudly } from "../support/skip.ts";
import { UPSTREAM_CRDS } from "../support/upstream.ts";
import { ensureRelease } from "./release.ts";

const IMAGE = "netloom-release";
const APPLY = ["apply", "--server-side"];

export class ReleaseLab extends Lab {
  #installation;

  static async open(skip) {
    const release = await ensureRelease().catch(skipLoudly(skip, "the upgrade from the last release"));
    await withDebianPrograms({ ndptool: "libndp-tools" }, process.env);
    const sandbox = await sandboxOrSkip(skip);
    const lab = new ReleaseLab(sandbox, {
      dir: mkdtempSync(join(tmpdir(), "netloom-lab-")),
      programs: await ensurePrograms(CLUSTER_TOOLS, process.env),
      nodes: 3,
      pods: await ensurePodTools(process.env),
      images: { [IMAGE]: join(release, "image") },
      ownCrds: join(release, "crds"),
      crds: UPSTREAM_CRDS,
    });
    return Object.assign(lab, { release });
  }

  /** The release's own lab knows its roles, and the commands of its operator and agents. */
  async start() {
    const { cluster, sandbox, nodes } = this;
    const [{ Installation: Released }, { launchOperator }] = await Promise.all([
      import(join(this.release, "dist/lab/install.js")),
      import(join(this.release, "dist/lab/operator.js")),
      startMoto(cluster, process.env).then((endpoint) => (cluster.awsEndpoint = endpoint)),
      this.startMachines(),
    ]);
    const installation = new Released({
      // Server-side, as a user would, so that this version's manifest can take its roles over.
      kubectl: (args, options) =>
        cluster.kubectl(args[1] === "-f" ? [...APPLY, ...args.slice(1)] : args, options),
      writeKubeconfig: (path, token) => cluster.writeKubeconfig(path, token),
    });
    this.#installation = installation;
    await this.#applyManifest(join(this.release, "deploy/netloom.yaml"));
    await installation.grantPodRoles();
    await installation.writeOperatorKubeconfig(cluster.path("operator.kubeconfig"));
    const flags = [
      `--kubeconfig=${cluster.path("operator.kubeconfig")}`,
      "--controllers=*,calico",
      `--gateway-image=${IMAGE}`,
    ];
    this.operator = await launchOperator(cluster, flags, "released-operator", installation.operatorArgs);
    await this.pods.prepare(nodes);

    await Promise.all(
      nodes.map(async (node) => {
        this.relays.set(
          node.name,
          await Relay.open(sandbox, node.name, Number(new URL(cluster.server).port)),
        );
        await installation.writeAgentKubeconfig(cluster.path(`${node.name}.kubeconfig`), node);
        const pod = `pod/netloom-agent-${node.name}`;
        await cluster.kubectl(["label", `--namespace=${LAB_NAMESPACE}`, pod, `${NOT_RUN}=true`]);
        await this.startReleasedAgent(node);
        await this.pods.startKubelet(node);
      }),
    );
    await this.operator.ready();
  }

  async startReleasedAgent(node) {
    const { cluster, sandbox } = this;
    const command = enter(sandbox.handle, node.name, [
      ...this.#installation.agentCommand(node),
      `--kubeconfig=${cluster.path(`${node.name}.kubeconfig`)}`,
      `--netns-prefix=node${node.number}`,
      ...this.pods.agentFlags(node).filter((flag) => flag.startsWith("--cni-")),
      `--cni-plugin=${join(this.release, "plugin")}`,
    ]);
    const { PATH, LD_LIBRARY_PATH } = sandbox.env;
    const agent = cluster.launch(`released-${node.name}`, ...command, { PATH, LD_LIBRARY_PATH });
    this.agents.set(node.name, agent);
    const from = agent.log.length;
    await agent.until(() => agent.log.includes('"msg":"started"', from));
  }

  async upgradeCrds() {
    await this.cluster.kubectl([...APPLY, "-f", packagePath("crds")]);
  }

  async upgradeManifest() {
    await this.#applyManifest(MANIFEST);
    await new Installation(this.cluster).grant(["gateway", "multicluster", "functions", "calico"]);
  }

  /** As in a Deployment's rollout, the new one is ready before the old one stops. */
  async upgradeOperator() {
    const released = this.operator;
    await (await this.launchOperator()).ready();
    const { daemon } = this.operator;
    await released.daemon.stop("SIGTERM");
    await daemon.until(() => daemon.log.includes('"msg":"started"'));
  }

  async upgradeAgent(node, meanwhile) {
    await this.agents.get(node.name).stop("SIGTERM");
    await meanwhile?.();
    await this.startAgent(node);
  }

  async close() {
    await this.stop();
    rmSync(this.cluster.path("."), { recursive: true, force: true });
  }

  /** The lab runs the Deployments' commands itself, so they get no Pods. */
  async #applyManifest(path) {
    const objects = parseAllDocuments(readFileSync(path, "utf8")).map((one) => one.toJS());
    for (const { kind, spec } of objects) if (kind === "Deployment") spec.replicas = 0;
    await this.cluster.kubectl([...APPLY, "-f", "-"], { input: list(...objects) });
  }
}
