import { ZONE_LABEL } from "../api/node.ts";
import { inParallel } from "../util/async.ts";
import { AWS_ZONES, AwsStandIn } from "./aws/stand-in.ts";
import { Cluster, type ClusterOptions } from "./cluster.ts";
import { buildFabric, joinFabrics, type LabNode, labNodes, portOf } from "./fabric.ts";
import { LabFlowRelay } from "./flow-relay.ts";
import { CERTIFICATE_ROLES, Installation } from "./install.ts";
import { kubeletFlags, writeKubeletCredentials } from "./kubelet/access.ts";
import { startMoto } from "./moto.ts";
import { type LaunchedOperator, launchOperator } from "./operator.ts";
import { POD_CONTROLLERS, type PodOptions, PodRuntime, type PodTools } from "./pods.ts";
import type { Daemon } from "./process.ts";
import { Relay } from "./relay.ts";
import { enter, type Sandbox, type SandboxHandle } from "./sandbox.ts";

export interface LabOptions extends ClusterOptions, PodOptions {
  nodes: number;
  singleNic?: boolean;
  /** Agents trade a bootstrap token for a certificate, as they do outside a cluster. */
  certificates?: boolean;
  /** Start moto, for Networks with an AWS class. With `pods`, the nodes are instances there, and get their ENIs' links. */
  aws?: boolean;
  /** With these, it runs Pods. */
  pods?: PodTools;
  /** Serve Functions too. Its Pods' tools must have workerd. */
  functions?: boolean;
  /** Another lab, whose outside host is joined to this one's. This one's sandbox must have been opened beside it. */
  beside?: SandboxHandle;
  operatorFlags?: readonly string[];
  agentFlags?: readonly string[];
}

/** A private cluster with the operator, nodes that run the real agent, and a host outside. */
export class Lab {
  readonly cluster: Cluster;
  readonly sandbox: Sandbox;
  readonly nodes: readonly LabNode[];
  readonly agents = new Map<string, Daemon>();
  /** Each node's only way to the API server. */
  readonly relays = new Map<string, Relay>();
  readonly pods?: PodRuntime;
  operator?: LaunchedOperator;
  readonly #options: LabOptions;
  readonly #flowRelay: LabFlowRelay;
  readonly #installation: Installation;
  readonly #aws?: AwsStandIn;

  constructor(sandbox: Sandbox, options: LabOptions) {
    this.sandbox = sandbox;
    const { pods, controllers = [], apiServerFlags = [] } = options;
    this.#flowRelay = new LabFlowRelay(sandbox);
    this.cluster = new Cluster({
      ...options,
      apiServerFlags: [
        ...apiServerFlags,
        this.#flowRelay.apiServerFlag,
        ...(pods ? kubeletFlags(options.dir) : []),
      ],
      controllers: [...controllers, ...(pods ? POD_CONTROLLERS : [])],
    });
    this.pods = pods && new PodRuntime(this.cluster, sandbox, pods, options);
    if (options.aws && pods) this.#aws = new AwsStandIn(sandbox, this.cluster.path("aws-links.log"));
    this.nodes = labNodes(options.nodes, this.#aws && AWS_ZONES);
    this.#options = options;
    this.#installation = new Installation(this.cluster);
  }

  async start(): Promise<void> {
    const { cluster, sandbox, nodes } = this;
    const { certificates } = this.#options;
    await this.startMachines();
    if (this.#options.aws) cluster.awsEndpoint = await startMoto(cluster, process.env);
    const extras = cluster.awsEndpoint ? await this.#aws?.start(cluster.awsEndpoint, nodes) : undefined;
    await this.#installation.apply();
    await this.#installation.writeOperatorKubeconfig(cluster.path("operator.kubeconfig"));
    if (this.pods) await this.#installation.grant(["gateway", "multicluster", "functions", "calico"]);
    if (certificates) await this.#installation.grant(CERTIFICATE_ROLES);
    const operator = await this.launchOperator();
    await this.pods?.prepare(nodes, extras);

    const port = Number(new URL(cluster.server).port);
    await inParallel(nodes, async (node) => {
      this.relays.set(node.name, await Relay.open(sandbox, node.name, port));
      const kubeconfig = cluster.path(`${node.name}.kubeconfig`);
      if (certificates) cluster.writeKubeconfig(kubeconfig, await cluster.bootstrapToken());
      else await this.#installation.writeAgentKubeconfig(kubeconfig, node);
    });
    const startNode = (node: LabNode): Promise<void> =>
      this.startAgent(node).then(() => this.pods?.startKubelet(node));
    await Promise.all([
      operator.ready(),
      inParallel(nodes, startNode),
      nodes[0] && this.#flowRelay.start(cluster, this.#installation, nodes[0]),
    ]);
    await inParallel(nodes, ({ name, zone }) =>
      cluster.kubectl(["label", "nlnode", name, `${ZONE_LABEL}=${zone}`]),
    );
    await cluster.kubectl(["wait", "--for=jsonpath={.status.index}", "nlnode", "--all"]);
    if (this.pods) await this.pods.whenOpen();
  }

  /** The control plane and the nodes, with nothing of Netloom but its CRDs. */
  protected async startMachines(): Promise<void> {
    const { cluster, sandbox, nodes } = this;
    const { dir, singleNic = false, beside } = this.#options;
    if (this.pods) await writeKubeletCredentials(dir);
    await this.#flowRelay.listen();
    await inParallel([() => cluster.start(), () => buildFabric(sandbox, nodes, singleNic)], (step) => step());
    if (beside) await joinFabrics(beside, sandbox);
  }

  async launchOperator(name?: string): Promise<LaunchedOperator> {
    const { cluster } = this;
    const flags = [
      `--kubeconfig=${cluster.path("operator.kubeconfig")}`,
      await this.#installation.moveWebhook(),
      `--controllers=${this.#controllers().join(",")}`,
      ...(this.#options.operatorFlags ?? []),
    ];
    this.operator = await launchOperator(cluster, flags, name, this.#installation.operatorArgs);
    return this.operator;
  }

  #controllers(): string[] {
    const { pods, functions, certificates } = this.#options;
    return [
      "*",
      ...(pods ? ["calico"] : ["-gateway-api", "-multicluster"]),
      ...(pods && functions ? ["functions"] : []),
      ...(certificates ? [] : ["-certificate-approver"]),
    ];
  }

  /** Resolves once it has programmed its node. Later flags override the lab's. */
  async startAgent(node: LabNode, flags: readonly string[] = []): Promise<void> {
    const agent = this.launchAgent(node, flags);
    const from = agent.log.length;
    await agent.until(() => agent.log.includes('"msg":"ready"', from));
  }

  launchAgent(node: LabNode, flags: readonly string[] = []): Daemon {
    const { cluster, sandbox } = this;
    const { name, number } = node;
    const command = enter(sandbox.handle, name, [
      ...this.#installation.agentCommand(node),
      `--kubeconfig=${cluster.path(`${name}.kubeconfig`)}`,
      ...(this.#options.certificates ? [`--cert-dir=${cluster.path(name)}`] : []),
      "--metrics-secure=false",
      // The nodes share one /run/netns.
      `--netns-prefix=node${number}`,
      ...(this.pods?.agentFlags(node) ?? []),
      ...(this.#options.agentFlags ?? []),
      ...flags,
    ]);
    const { PATH, LD_LIBRARY_PATH } = sandbox.env;
    const agent = cluster.launch(name, ...command, { PATH, LD_LIBRARY_PATH });
    this.agents.set(name, agent);
    return agent;
  }

  /** Takes a node off its links and away from the API server, or puts it back. */
  async setConnected(node: string, isConnected: boolean): Promise<void> {
    const links = this.#options.singleNic ? ["eth0"] : ["eth0", "eth1"];
    await this.sandbox.ip(
      undefined,
      links.map((link) => `link set ${portOf(node, link)} ${isConnected ? "up" : "down"}`),
    );
    if (isConnected) this.relays.get(node)?.repair();
    else this.relays.get(node)?.cut();
  }

  async stop(): Promise<void> {
    for (const relay of [...this.relays.values(), ...(this.pods?.relays ?? [])]) relay.close();
    // Stopping moto ends any call that the stand-in waits for.
    await Promise.all([this.#aws?.stop(), this.cluster.stop()]);
    this.#flowRelay.close();
    await this.sandbox.close();
  }
}
