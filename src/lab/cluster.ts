import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAccess } from "../kube/kubeconfig.ts";
import { Transport } from "../kube/transport.ts";
import { packagePath } from "../util/package.ts";
import type { Environment, RunOptions } from "../util/programs.ts";
import { run } from "../util/programs.ts";
import { freePorts } from "./ports.ts";
import { Daemon } from "./process.ts";
import type { ClusterPrograms } from "./programs.ts";
import { writeKubeconfig, writeSecrets } from "./secrets.ts";

export interface ClusterOptions {
  /** Holds all of its files. The caller removes it. */
  dir: string;
  programs: ClusterPrograms;
  /** Leaves it to the caller to install the CRDs. */
  withoutCrds?: boolean;
  /** The folder of Netloom's CRDs. Defaults to this build's. */
  ownCrds?: string;
  /** Folders or files with other projects' CRDs, to install with Netloom's. */
  crds?: readonly string[];
  /** For measurements. Otherwise etcd skips fsync, requests are not queued fairly, and memory is spent to save CPU. */
  untuned?: boolean;
  /** More flags for kube-apiserver. */
  apiServerFlags?: readonly string[];
  /** Pods and Services can have IPv6 addresses too. */
  dualStack?: boolean;
  /** Defaults to RBAC alone. */
  authorizationModes?: readonly string[];
  /** More authorities to trust client certificates of, as PEM. */
  clientAuthorities?: string;
  /** More flags for kube-controller-manager. */
  controllerManagerFlags?: readonly string[];
  /** Controllers of kube-controller-manager to run, besides those that Netloom relies on. */
  controllers?: readonly string[];
}

const LOOPBACK = "127.0.0.1";
/** The address of the Service `kubernetes`. */
export const API_SERVICE = { host: "10.96.0.1", port: 443 };
const CONTROLLERS = [
  "garbage-collector-controller",
  "namespace-controller",
  "serviceaccount-controller",
  "certificatesigningrequest-signing-controller",
  "resourcequota-controller",
  "clusterrole-aggregation-controller",
];

/** A private control plane on loopback: etcd, kube-apiserver and kube-controller-manager, with Netloom's CRDs. */
export class Cluster {
  /** Where its operators look for AWS. */
  awsEndpoint?: string;
  readonly kubeconfig: string;
  readonly #options: ClusterOptions;
  readonly #token = randomBytes(24).toString("hex");
  readonly #daemons = new Map<string, Daemon>();
  #ports = { etcd: 0, peer: 0, api: 0 };
  #stopped = false;

  constructor(options: ClusterOptions) {
    this.#options = options;
    this.kubeconfig = this.path("kubeconfig");
  }

  get server(): string {
    return `https://${LOOPBACK}:${this.#ports.api}`;
  }

  get etcdUrl(): string {
    return `http://${LOOPBACK}:${this.#ports.etcd}`;
  }

  path(name: string): string {
    return join(this.#options.dir, name);
  }

  async start(): Promise<void> {
    const [etcd = 0, peer = 0, api = 0] = await freePorts(3);
    this.#ports = { etcd, peer, api };
    await writeSecrets(this.#options.dir, this.#token, this.#options.clientAuthorities);
    await this.#startEtcd();
    await this.startApiServer();
    // Kubernetes' garbage collector takes half a minute to notice CRDs that arrive after it.
    if (!this.#options.withoutCrds) {
      const { ownCrds = packagePath("crds"), crds = [] } = this.#options;
      const files = [ownCrds, ...crds].map((path) => `--filename=${path}`);
      await this.kubectl(["apply", "--server-side", ...files]);
      await this.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
    }
    this.#startControllerManager();
  }

  /** Its data is thrown away, so nothing needs a gentle stop. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all([...this.#daemons.values()].map((daemon) => daemon.stop()));
  }

  kubectl(args: readonly string[], options: RunOptions = {}): Promise<string> {
    const env = { HOME: this.#options.dir, KUBECONFIG: this.kubeconfig };
    return run(this.#options.programs("kubectl"), args, { env, ...options });
  }

  /** Runs a program for as long as the cluster does. */
  launch(name: string, program: string, args: readonly string[], env?: Environment): Daemon {
    if (this.#stopped) throw new Error("the cluster has been stopped");
    const daemon = new Daemon(program, args, this.path(`${name}.log`), env);
    this.#daemons.set(name, daemon);
    return daemon;
  }

  /** A new token that is good for asking for an agent's certificate. */
  async bootstrapToken(): Promise<string> {
    const [id, secret] = [3, 8].map((bytes) => randomBytes(bytes).toString("hex"));
    const manifest = {
      apiVersion: "v1",
      kind: "Secret",
      type: "bootstrap.kubernetes.io/token",
      metadata: { namespace: "kube-system", name: `bootstrap-token-${id}` },
      stringData: {
        "token-id": id,
        "token-secret": secret,
        "usage-bootstrap-authentication": "true",
        "auth-extra-groups": "system:bootstrappers:netloom",
      },
    };
    await this.kubectl(["create", "-f", "-"], { input: JSON.stringify(manifest) });
    return `${id}.${secret}`;
  }

  async restartEtcd(): Promise<void> {
    await this.#daemons.get("etcd")?.stop();
    await this.#startEtcd();
  }

  signalApiServer(signal: NodeJS.Signals): void {
    this.#daemons.get("kube-apiserver")?.signal(signal);
  }

  async stopApiServer(): Promise<void> {
    await this.#daemons.get("kube-apiserver")?.stop();
  }

  async startApiServer(): Promise<void> {
    const daemon = this.#launchOwn("kube-apiserver", [
      `--etcd-servers=${this.etcdUrl}`,
      `--cert-dir=${this.path("pki")}`,
      `--bind-address=${LOOPBACK}`,
      `--advertise-address=${LOOPBACK}`,
      `--secure-port=${this.#ports.api}`,
      "--endpoint-reconciler-type=none",
      `--token-auth-file=${this.path("tokens.csv")}`,
      `--client-ca-file=${this.path("client-cas.crt")}`,
      "--enable-bootstrap-token-auth",
      `--authorization-mode=${(this.#options.authorizationModes ?? ["RBAC"]).join(",")}`,
      "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
      "--allow-privileged",
      `--service-account-issuer=${this.server}`,
      `--service-account-key-file=${this.path("service-account.key")}`,
      `--service-account-signing-key-file=${this.path("service-account.key")}`,
      `--service-cluster-ip-range=10.96.0.0/16${this.#options.dualStack ? ",fd00:96::/112" : ""}`,
      ...(this.#options.untuned ? [] : ["--enable-priority-and-fairness=false"]),
      ...(this.#options.apiServerFlags ?? []),
    ]);
    // It makes its own certificate, and writes the key last.
    await daemon.until(() => existsSync(this.path("pki/apiserver.key")));
    this.writeKubeconfig(this.kubeconfig, this.#token);

    const transport = new Transport(loadAccess({ kubeconfig: this.kubeconfig, env: {} }));
    const isReady = (): Promise<boolean> =>
      transport.request({ method: "GET", path: "/readyz" }).then(Boolean, () => false);
    await daemon.until(isReady).finally(() => transport.close());
  }

  #launchOwn(name: Parameters<ClusterPrograms>[0], args: readonly string[]): Daemon {
    const { programs, untuned } = this.#options;
    return this.launch(name, programs(name), args, untuned ? {} : { GOGC: "400", GOMEMLIMIT: "1536MiB" });
  }

  async #startEtcd(): Promise<void> {
    const clients = this.etcdUrl;
    const peers = `http://${LOOPBACK}:${this.#ports.peer}`;
    const daemon = this.#launchOwn("etcd", [
      "--name=lab",
      `--data-dir=${this.path("etcd")}`,
      "--logger=zap",
      `--listen-client-urls=${clients}`,
      `--advertise-client-urls=${clients}`,
      `--listen-peer-urls=${peers}`,
      `--initial-advertise-peer-urls=${peers}`,
      `--initial-cluster=lab=${peers}`,
      // Without this, the API server's watch cache never learns that a quiet resource is up to date.
      "--experimental-watch-progress-notify-interval=1s",
      ...(this.#options.untuned ? [] : ["--unsafe-no-fsync"]),
    ]);
    await daemon.until(() =>
      fetch(`${clients}/health`).then(
        (response) => response.ok,
        () => false,
      ),
    );
  }

  #startControllerManager(): void {
    this.#launchOwn("kube-controller-manager", [
      `--kubeconfig=${this.kubeconfig}`,
      `--bind-address=${LOOPBACK}`,
      "--secure-port=0",
      "--leader-elect=false",
      `--controllers=${[...CONTROLLERS, ...(this.#options.controllers ?? [])].join(",")}`,
      "--kube-api-qps=5000",
      "--kube-api-burst=10000",
      `--cluster-signing-cert-file=${this.path("ca.crt")}`,
      `--cluster-signing-key-file=${this.path("ca.key")}`,
      ...(this.#options.controllerManagerFlags ?? []),
    ]);
  }

  writeKubeconfig(path: string, token: string): void {
    writeKubeconfig(path, {
      server: this.server,
      authority: readFileSync(this.path("pki/apiserver.crt")),
      token,
    });
  }
}
