// Gateway API's own suite. It runs on the lab's outside host, and so dials each Gateway's public address.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { CONTROLLER_NAME } from "../../src/gateway/names.ts";
import { OUTSIDE_HOST, PUBLIC_PREFIXES } from "../../src/lab/fabric.ts";
import { Relay } from "../../src/lab/relay.ts";
import { enter } from "../../src/lab/sandbox.ts";
import { packageVersion } from "../../src/util/package.ts";
import { withSuiteLab } from "./lab.ts";
import { outcomesOf } from "./outcomes.ts";
import { ensureGatewayTools } from "./tools.ts";

const PROFILES = ["HTTP", "GRPC", "TLS", "TCP", "UDP"].map((name) => `GATEWAY-${name}`);
/** The suite's Gateways with a fixed address are here, and only a Network's owner may choose one. */
const OWNER = "gateway-conformance-infra";
const LABELS = { "netloom.dev/network": "suite", "netloom.dev/network-namespace": OWNER };
const [USABLE, UNUSABLE] = ["203.0.113.200", "198.51.100.200"];

const netloom = (kind, metadata, spec) => ({ apiVersion: "netloom.dev/v1alpha1", kind, metadata, spec });
const OBJECTS = [
  { apiVersion: "v1", kind: "Namespace", metadata: { name: OWNER, labels: LABELS } },
  netloom("IPPool", { name: "public" }, { prefixes: [PUBLIC_PREFIXES[0]], autoAssign: true }),
  netloom("IP", { namespace: OWNER, name: "usable" }, { type: "Public", ip: USABLE }),
  netloom(
    "Network",
    { namespace: OWNER, name: "suite" },
    {
      prefixes: ["10.0.0.0/16"],
      sharedWith: { namespaceSelector: { matchLabels: LABELS }, publicAddresses: true },
    },
  ),
  {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "GatewayClass",
    metadata: { name: "netloom" },
    spec: { controllerName: CONTROLLER_NAME },
  },
];

const FLAGS = [
  "-test.v",
  "--gateway-class=netloom",
  `--conformance-profiles=${PROFILES.join()}`,
  `--namespace-labels=${Object.entries(LABELS)
    .map((pair) => pair.join("="))
    .join()}`,
  `--usable-address=${USABLE}`,
  `--unusable-address=${UNUSABLE}`,
  "--cleanup-base-resources=false",
  "--organization=netloom",
  "--project=netloom",
  "--url=https://netloom.dev",
  "--contact=https://netloom.dev",
  `--version=v${packageVersion()}`,
];

/** Runs it in a lab of its own. Resolves with each test's outcome, and the report if all went well. */
export async function runGatewaySuite({ flags, onLine, signal }) {
  const tools = await ensureGatewayTools(process.env);
  const options = {
    nodes: 2,
    crds: [tools("crds")],
    images: { "echo-basic": tools("echo-basic") },
    operatorFlags: ["--gateway-replicas=1"],
    passed: ({ report }) => report !== undefined,
  };
  return withSuiteLab(options, async ({ cluster, sandbox }, dir) => {
    await cluster.kubectl(["create", "-f", "-"], {
      input: JSON.stringify({ apiVersion: "v1", kind: "List", items: OBJECTS }),
    });
    await cluster.kubectl(["wait", "--for=condition=Accepted", "gatewayclass/netloom"]);
    const relay = await Relay.open(sandbox, OUTSIDE_HOST.netns, Number(new URL(cluster.server).port));
    const report = cluster.path("report.yaml");
    const command = [tools("suite"), ...FLAGS, `--report-output=${report}`, ...flags];
    const suite = spawn(...enter(sandbox.handle, OUTSIDE_HOST.netns, command), {
      env: { PATH: sandbox.env.PATH, HOME: dir, KUBECONFIG: cluster.kubeconfig },
      stdio: ["ignore", "pipe", "inherit"],
      signal,
    });
    const outcomes = outcomesOf(suite, onLine);
    const [code] = await once(suite, "close").finally(() => relay.close());
    return { outcomes, report: code === 0 && existsSync(report) ? readFileSync(report, "utf8") : undefined };
  });
}
