// The flow relay runs on the first node, as a Pod with hostNetwork would. The API server is on the machine's loopback,
// and reaches it through an egress proxy.

import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../util/package.ts";
import type { Cluster } from "./cluster.ts";
import type { LabNode } from "./fabric.ts";
import { type Installation, LAB_NAMESPACE } from "./install.ts";
import { NOT_RUN } from "./kubelet/spec.ts";
import { NETLOOM, NODE_OPTIONS } from "./operator.ts";
import { enter, type Sandbox } from "./sandbox.ts";
import { tie } from "./tie.ts";

const NAME = "netloom-flows";
const PORT = 9443;
const INNER_SOCKET = "/run/egress.sock";

export function egressSelection(udsName: string): string {
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName } } };
  return JSON.stringify({
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: [{ name: "cluster", connection }],
  });
}

export class LabFlowRelay {
  /** A socket's path must be short, and the lab's folder may not be. */
  readonly #dir = mkdtempSync(join(tmpdir(), "netloom-egress-"));
  readonly #sandbox: Sandbox;
  #proxy?: Server;

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
    writeFileSync(join(this.#dir, "config.json"), egressSelection(join(this.#dir, "socket")));
  }

  get apiServerFlag(): string {
    return `--egress-selector-config-file=${join(this.#dir, "config.json")}`;
  }

  /** Before the API server. The kubelets' stand-ins are on loopback, and all else is inside. */
  async listen(): Promise<void> {
    const inner = `/proc/${this.#sandbox.handle.pid}/root${INNER_SOCKET}`;
    this.#proxy = createServer((client) => {
      client.unref().once("data", (request) => {
        const port = /^CONNECT 127\.0\.0\.1:(\d+) /.exec(request.toString())?.[1];
        const target = port ? connect(Number(port), "127.0.0.1") : connect(inner);
        tie(client.pause(), target.unref());
        target.on("connect", () => {
          if (port) client.write("HTTP/1.1 200 OK\r\n\r\n");
          else target.write(request);
          target.pipe(client).pipe(target);
        });
      });
      client.on("error", () => undefined);
    });
    await once(this.#proxy.listen(join(this.#dir, "socket")), "listening");
  }

  async start(cluster: Cluster, installation: Installation, node: LabNode): Promise<void> {
    const { handle, env } = this.#sandbox;
    const kubeconfig = cluster.path("flows.kubeconfig");
    await Promise.all([installation.writeRelayKubeconfig(kubeconfig), pointService(cluster, node)]);
    const launch = (name: string, ...args: string[]) =>
      cluster.launch(name, ...enter(handle, node.name, [process.execPath, ...args]), { PATH: env.PATH });
    // The last argument marks it as the lab's.
    const egress = launch("egress", packagePath("dist/lab/egress.js"), INNER_SOCKET, cluster.path("/"));
    const flags = [
      `--kubeconfig=${kubeconfig}`,
      `--bind-address=${node.address}:${PORT}`,
      "--health-probe-bind-address=0",
    ];
    const relay = launch("flows", NODE_OPTIONS, NETLOOM, ...installation.relayArgs, ...flags);
    await egress.until(() => egress.log.includes("listening"));
    await relay.until(() => relay.log.includes('"msg":"starting"'));
  }

  close(): void {
    this.#proxy?.close();
    rmSync(this.#dir, { recursive: true, force: true });
  }
}

/** The API server proxies only to an endpoint that is a Pod's. */
async function pointService(cluster: Cluster, { name: nodeName, address }: LabNode): Promise<void> {
  const metadata = { namespace: LAB_NAMESPACE, name: NAME };
  const [targetRef, ports] = [{ kind: "Pod", ...metadata }, [{ name: "https", port: PORT }]];
  const containers = [{ name: "flows", image: "netloom" }];
  const items = [
    {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { ...metadata, labels: { [NOT_RUN]: "true" } },
      spec: { nodeName, serviceAccountName: NAME, containers },
    },
    {
      apiVersion: "v1",
      kind: "Endpoints",
      metadata,
      subsets: [{ addresses: [{ ip: address, targetRef }], ports }],
    },
  ];
  const patch = (kind: string, body: object, ...flags: string[]): Promise<string> =>
    cluster.kubectl([
      "patch",
      `--namespace=${LAB_NAMESPACE}`,
      kind,
      NAME,
      `--patch=${JSON.stringify(body)}`,
      ...flags,
    ]);
  await cluster.kubectl(["create", "-f", "-"], {
    input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });
  await patch("pod", { status: { podIP: address, podIPs: [{ ip: address }] } }, "--subresource=status");
}
