// The lab has no kubelet. It installs the chart's manifest, and runs its containers' commands as their service accounts.

import { readFileSync } from "node:fs";
import { parse, parseAllDocuments } from "yaml";
import { z } from "zod";
import { RBAC_GROUP } from "../api/gateway-parts.ts";
import { packagePath } from "../util/package.ts";
import type { Cluster } from "./cluster.ts";
import type { LabNode } from "./fabric.ts";
import { NOT_RUN } from "./kubelet/spec.ts";
import { NETLOOM, NODE_OPTIONS } from "./operator.ts";
import { freePorts } from "./ports.ts";

export const LAB_NAMESPACE = "netloom-system";
export const MANIFEST = packagePath("deploy/netloom.yaml");

/** The optional roles that are not the operator's. */
const GROUPS_BY_ROLE: Partial<Record<string, string>> = {
  "agent-bootstrap": "system:bootstrappers:netloom",
  "agent-renewal": "netloom:agents",
};
export const CERTIFICATE_ROLES = ["approver", ...Object.keys(GROUPS_BY_ROLE)];

const TOKEN_LIFETIME = "8760h";

const generatedRoles = z.record(z.string(), z.record(z.string(), z.array(z.unknown())));
const container = z.looseObject({
  command: z.array(z.string()),
  args: z.array(z.string()),
  env: z
    .array(
      z.object({ name: z.string(), valueFrom: z.object({ fieldRef: z.object({ fieldPath: z.string() }) }) }),
    )
    .optional(),
  volumeMounts: z.array(z.looseObject({ mountPropagation: z.string().optional() })).optional(),
});
const podSpec = z.looseObject({ serviceAccountName: z.string(), containers: z.tuple([container]) });
const template = z.object({ metadata: z.looseObject({}), spec: podSpec });
const workload = z.object({ spec: z.object({ template }) });
type PodSpec = z.output<typeof podSpec>;

export class Installation {
  readonly #cluster: Cluster;
  readonly #operator = templateOf("netloom-operator").spec;
  readonly #relay = templateOf("netloom-flows").spec;
  readonly #agent = templateOf("netloom-agent").spec;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  async apply(): Promise<void> {
    await this.#cluster.kubectl(["apply", "--server-side", "-f", MANIFEST]);
  }

  /** The plain manifest leaves out what the chart grants only on request. */
  async grant(names: readonly string[]): Promise<void> {
    const roles = generatedRoles.parse(
      parse(readFileSync(packagePath("deploy/chart/generated/rbac.yaml"), "utf8")),
    );
    const operator = {
      kind: "ServiceAccount",
      namespace: LAB_NAMESPACE,
      name: this.#operator.serviceAccountName,
    };
    const items = names.flatMap((role) =>
      Object.entries(roles[role] ?? {}).flatMap(([kind, rules]) => {
        const name = `netloom-${role}`;
        const group = GROUPS_BY_ROLE[role];
        const subjects = [group ? { kind: "Group", name: group } : operator];
        const common = {
          apiVersion: `${RBAC_GROUP}/v1`,
          metadata: { name, namespace: kind === "Role" ? LAB_NAMESPACE : undefined },
        };
        return [
          { ...common, kind, rules },
          { ...common, kind: `${kind}Binding`, roleRef: { apiGroup: RBAC_GROUP, kind, name }, subjects },
        ];
      }),
    );
    await this.#cluster.kubectl(["apply", "--server-side", "-f", "-"], {
      input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    });
  }

  /** The API server cannot reach a Service here. Resolves with the flag that serves the webhook where it now calls. */
  async moveWebhook(): Promise<string> {
    const address = `127.0.0.1:${(await freePorts(1)).join()}`;
    const patch = {
      webhooks: ["pods", "namespaces"].map((name) => ({
        name: `${name}.netloom.dev`,
        clientConfig: { service: null, url: `https://${address}` },
      })),
    };
    await this.#cluster.kubectl([
      "patch",
      "mutatingwebhookconfiguration",
      "netloom-webhook",
      `--patch=${JSON.stringify(patch)}`,
    ]);
    return `--webhook-bind-address=${address}`;
  }

  get operatorArgs(): string[] {
    return this.#operator.containers[0].args;
  }

  async writeOperatorKubeconfig(path: string): Promise<void> {
    this.#cluster.writeKubeconfig(path, await this.#token(this.#operator));
  }

  get relayArgs(): string[] {
    return this.#relay.containers[0].args;
  }

  async writeRelayKubeconfig(path: string): Promise<void> {
    this.#cluster.writeKubeconfig(path, await this.#token(this.#relay));
  }

  /** The token is bound to a Pod on that node, which is how the admission policy knows the agent's Node. */
  async writeAgentKubeconfig(path: string, node: LabNode): Promise<void> {
    const metadata = {
      namespace: LAB_NAMESPACE,
      name: `netloom-agent-${node.name}`,
      labels: { [NOT_RUN]: "true" },
    };
    const pod = { apiVersion: "v1", kind: "Pod", metadata, spec: { ...this.#agent, nodeName: node.name } };
    await this.#cluster.kubectl(["create", "-f", "-"], { input: JSON.stringify(pod) });
    const binding = ["--bound-object-kind=Pod", `--bound-object-name=${metadata.name}`];
    this.#cluster.writeKubeconfig(path, await this.#token(this.#agent, binding));
  }

  /** As in its container, the agent gets mounts of its own, which share /run/netns only if the chart says so. */
  agentCommand(node: LabNode): string[] {
    const [{ command, args, env = [], volumeMounts = [] }] = this.#agent.containers;
    const fields: Record<string, string> = { "spec.nodeName": node.name, "status.hostIP": node.address };
    const variables = new Map(env.map(({ name, valueFrom }) => [name, fields[valueFrom.fieldRef.fieldPath]]));
    const isShared = volumeMounts.some(({ mountPropagation }) => mountPropagation === "Bidirectional");
    return [
      "unshare",
      "--mount",
      `--propagation=${isShared ? "unchanged" : "private"}`,
      ...command.flatMap((word) => (word === "netloom" ? [process.execPath, NODE_OPTIONS, NETLOOM] : word)),
      // The chart's folders are those of its container.
      ...args
        .filter((arg) => !arg.startsWith("--cni-"))
        .map((arg) => arg.replace(/\$\((\w+)\)/g, (whole, name: string) => variables.get(name) ?? whole)),
    ];
  }

  async #token({ serviceAccountName }: PodSpec, binding: readonly string[] = []): Promise<string> {
    const flags = [`--namespace=${LAB_NAMESPACE}`, `--duration=${TOKEN_LIFETIME}`, ...binding];
    return (await this.#cluster.kubectl(["create", "token", serviceAccountName, ...flags])).trim();
  }
}

/** The lab runs no DaemonSet controller. */
export function dnsFilterOn({ name }: LabNode): object {
  const { metadata, spec } = templateOf("netloom-dns");
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...metadata, namespace: LAB_NAMESPACE, name: `netloom-dns-${name}` },
    spec: { ...spec, nodeName: name },
  };
}

function templateOf(name: string): z.output<typeof template> {
  const found = parseAllDocuments(readFileSync(MANIFEST, "utf8")).find(
    (one) => one.getIn(["metadata", "name"]) === name && one.hasIn(["spec", "template"]),
  );
  return workload.parse(found?.toJS()).spec.template;
}
