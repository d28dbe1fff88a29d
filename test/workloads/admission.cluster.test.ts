// The chart's webhook, admission policies and FlowSchemas, on an API server of their own.

import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Agent, fetch } from "undici";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Cluster } from "../../src/lab/cluster.ts";
import { Installation } from "../../src/lab/install.ts";
import { launchOperator } from "../../src/lab/operator.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { pollUntil } from "../../src/util/async.ts";
import { annotated } from "../support/workloads.ts";

const OPERATOR = "--as=system:serviceaccount:netloom-system:netloom-operator";
const dir = mkdtempSync(join(tmpdir(), "netloom-admission-"));
const programs = await ensurePrograms(CLUSTER_TOOLS, process.env);
const cluster = new Cluster({ dir, programs, apiServerFlags: ["--enable-priority-and-fairness=true"] });
const installation = new Installation(cluster);
let operator;

const kubectl = (...args) => cluster.kubectl(["--namespace=shop", ...args]);
const create = async (object, ...flags) =>
  JSON.parse(
    await cluster.kubectl(["create", "--namespace=shop", "-o", "json", "-f", "-", ...flags], {
      input: JSON.stringify(object),
    }),
  );
const admit = (object) => create(object, "--dry-run=server");
const refusalOf = (attempt) =>
  attempt.then(
    () => "admitted",
    ({ message }) => message,
  );

const containers = [{ name: "main", image: "app" }];
const pod = (annotations, spec, metadata) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "web", annotations: annotated(annotations), ...metadata },
  spec: { containers, ...spec },
});
const inProd = { network: "prod" };

async function startOperator(name) {
  const flags = [`--kubeconfig=${cluster.path("operator.kubeconfig")}`, await installation.moveWebhook()];
  operator = await launchOperator(cluster, flags, name, installation.operatorArgs);
  await operator.ready();
  await pollUntil("the webhook", () => admit(pod(inProd)).catch(() => false));
}

beforeAll(async () => {
  await cluster.start();
  await installation.apply();
  await installation.writeOperatorKubeconfig(cluster.path("operator.kubeconfig"));
  await kubectl("create", "namespace", "shop");
  await startOperator("operator");
});
afterAll(async () => {
  await cluster.stop();
  rmSync(dir, { recursive: true, force: true });
});

const template = (annotations) => ({
  metadata: { labels: { app: "web" }, annotations: annotated(annotations) },
  spec: { containers },
});
const deployment = (inTemplate, own = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web", annotations: annotated(own) },
  spec: { selector: { matchLabels: { app: "web" } }, template: template(inTemplate) },
});
const cronJob = (annotations) => ({
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata: { name: "web" },
  spec: {
    schedule: "@daily",
    jobTemplate: {
      spec: { template: { ...template(annotations), spec: { containers, restartPolicy: "Never" } } },
    },
  },
});
const service = (annotations) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "web", annotations: annotated(annotations) },
  spec: { ports: [{ port: 80 }] },
});
const namespace = (labels) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name: "new", labels: annotated(labels) },
});
const nearest = (key) => new RegExp(`the nearest that does is the ${key.replace(" ", " netloom.dev/")}$`);

test.for([
  ["swapped letters", pod({ netwrok: "prod" }), nearest("annotation network")],
  ["a plural", pod({ networks: "prod" }), nearest("annotation network")],
  ["a capital", pod({ Network: "prod" }), nearest("annotation network")],
  ["a singular", pod({ ...inProd, ip: "10.0.0.1" }), nearest("annotation ips")],
  ["a lost dash", pod({ ...inProd, publicip: "front" }), nearest("annotation public-ip")],
  ["a label for an annotation", pod({}, {}, { labels: annotated(inProd) }), nearest("annotation network")],
  ["a Deployment's template", deployment({ netwok: "prod" }), nearest("annotation network")],
  ["a Deployment itself", deployment({}, inProd), /means nothing on a Deployment; put it in the template/],
  ["a CronJob's template", cronJob({ subnets: "a" }), nearest("annotation subnet")],
  ["a Service", service({ interal: "true" }), nearest("annotation internal")],
  ["a Namespace", namespace({ "cluster-acess": "allowed" }), nearest("label cluster-access")],
  ["hostNetwork", pod(inProd, { hostNetwork: true }), /hostNetwork cannot join/],
  ["cluster-access", pod({ ...inProd, "cluster-access": "true" }), /must label the namespace shop/],
  ...[
    pod({}),
    pod(inProd),
    deployment(inProd),
    cronJob(inProd),
    service({ pool: "a" }),
    namespace({ "cluster-access": "allowed" }),
  ].map((object) => [`a right ${object.kind}`, object, /^admitted$/]),
])("admission of %s", async ([, object, outcome]) => {
  expect(await refusalOf(admit(object))).toMatch(outcome);
});

test("the guard goes first, and costs a Pod neither the restricted profile nor its QoS class", async () => {
  await kubectl("label", "namespace", "shop", "pod-security.kubernetes.io/enforce=restricted");
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  const own = (name) => ({
    name,
    image: "app",
    securityContext,
    resources: { limits: { cpu: "1", memory: "1Gi" } },
  });
  const strict = pod(inProd, {
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    initContainers: [own("migrate"), own("netloom-guard")],
    containers: [own("main")],
  });
  const { spec, status } = await admit(strict).finally(() =>
    kubectl("label", "namespace", "shop", "pod-security.kubernetes.io/enforce-"),
  );
  expect(spec.initContainers).toMatchObject([
    { name: "netloom-guard", image: expect.stringMatching(/^netloom:/) },
    { name: "migrate" },
  ]);
  expect(status.qosClass).toBe("Guaranteed");
});

test("a Pod cannot gain or lose its Network, grant itself cluster access, or swap its guard", async () => {
  await create(pod(inProd, {}, { name: "joined" }));
  await create(pod({}, {}, { name: "plain" }));
  const annotate = (name, change) =>
    refusalOf(kubectl("annotate", "--overwrite", "pod", name, `netloom.dev/${change}`));
  expect(await annotate("plain", "network=prod")).toMatch(/cannot be added or removed/);
  expect(await annotate("joined", "network-")).toMatch(/cannot be added or removed/);
  expect(await annotate("joined", "cluster-access=true")).toMatch(/must label the namespace/);
  expect(await refusalOf(kubectl("set", "image", "pod/joined", "netloom-guard=mine"))).toMatch(
    /must keep the init container/,
  );
  expect(await annotate("joined", "network=other")).toBe("admitted");
});

async function webhookAddress() {
  const { webhooks } = JSON.parse(
    await kubectl("get", "mutatingwebhookconfiguration/netloom-webhook", "-o=json"),
  );
  const { url, caBundle } = webhooks[0].clientConfig;
  return { url, ca: atob(caBundle) };
}

test("the webhook reads one body at a time from each client, and holds up no other client", async () => {
  const { url, ca } = await webhookAddress();
  const body = JSON.stringify({ request: { uid: "1", namespace: "shop", object: pod(inProd) } });
  const answers = [];
  /** Resolves once the webhook has the headers. */
  const begin = async (name, localAddress) => {
    const headers = { "content-length": body.length, expect: "100-continue" };
    const sent = request(url, { method: "POST", headers, localAddress, ca, agent: false });
    onTestFinished(() => void sent.destroy());
    sent.on("response", (response) => answers.push([name, response.resume().statusCode]));
    await once(sent, "continue");
    return () => new Promise((resolve) => sent.end(body, resolve));
  };
  const finishSlow = await begin("slow", "127.0.0.2");
  await (await begin("next", "127.0.0.2"))();
  await (await begin("other", "127.0.0.3"))();
  await expect.poll(() => answers).toContainEqual(["other", 200]);
  expect(answers).toHaveLength(1);
  await finishSlow();
  await expect.poll(() => Object.fromEntries(answers)).toEqual({ other: 200, slow: 200, next: 200 });
});

test("the webhook keeps an idle connection for longer than the API server's 90 seconds", async () => {
  const { url, ca } = await webhookAddress();
  const sent = request(url, { method: "POST", headers: { connection: "keep-alive" }, ca, agent: false });
  onTestFinished(() => void sent.destroy());
  const [{ headers }] = await once(sent.end(), "response");
  expect(Number(/timeout=(\d+)/.exec(headers["keep-alive"])[1])).toBeGreaterThan(90);
});

test("the operator may not use its rights on other Pods, other labels or the webhook's rules", async () => {
  await create({ apiVersion: "v1", kind: "Node", metadata: { name: "machine" } });
  await Promise.all([create(pod({}, {}, { name: "theirs" })), create(pod(inProd, {}, { name: "ours" }))]);
  const asOperator = (...args) => refusalOf(kubectl(OPERATOR, ...args));
  expect(await asOperator("delete", "pod", "theirs")).toMatch(/only Pods of Networks/);
  expect(await asOperator("delete", "pod", "ours")).toBe("admitted");
  expect(await asOperator("label", "node", "machine", "role=master")).toMatch(/only the label/);
  expect(await asOperator("patch", "node", "machine", '--patch={"spec":{"unschedulable":true}}')).toMatch(
    /only the label/,
  );
  expect(await asOperator("label", "node", "machine", "netloom.dev/pods-until=1")).toBe("admitted");

  const configuration = JSON.parse(
    await kubectl("get", "mutatingwebhookconfiguration/netloom-webhook", "-o=json"),
  );
  configuration.webhooks[0].rules[0].resources.push("secrets");
  const replaced = cluster.kubectl([OPERATOR, "replace", "-f", "-"], {
    input: JSON.stringify(configuration),
  });
  expect(await refusalOf(replaced)).toMatch(/only caBundle/);
});

test("Leases are renewed outside the queues that tenants share", async () => {
  const levelOf = async (account, path) => {
    const token = (await cluster.kubectl(["create", "token", "--namespace=netloom-system", account])).trim();
    const ca = readFileSync(cluster.path("pki/apiserver.crt"));
    const { headers } = await fetch(cluster.server + path, {
      method: "PATCH",
      headers: { authorization: `Bearer ${token}` },
      dispatcher: new Agent({ connect: { ca } }),
    });
    const { items } = JSON.parse(await kubectl("get", "prioritylevelconfigurations", "-o=json"));
    return items.find(({ metadata }) => metadata.uid === headers.get("x-kubernetes-pf-prioritylevel-uid"))
      .metadata.name;
  };
  const lease = "/apis/coordination.k8s.io/v1/namespaces/netloom-system/leases/none";
  await expect.poll(() => levelOf("netloom-agent", lease)).toBe("node-high");
  expect(await levelOf("netloom-operator", lease)).toBe("leader-election");
  expect(await levelOf("netloom-agent", "/apis/netloom.dev/v1alpha1/nodes/none")).toBe("workload-low");
});

test("without an operator only Pods of Networks are refused, and the next one takes up the certificate", async () => {
  const certificate = () =>
    cluster.kubectl(["get", "--namespace=netloom-system", "secret/netloom-webhook", "-o=jsonpath={.data}"]);
  const before = await certificate();
  await operator.daemon.stop();
  expect(await refusalOf(admit(pod(inProd)))).toMatch(/failed calling webhook/);
  expect(await refusalOf(admit(pod({})))).toBe("admitted");
  expect(await refusalOf(admit(pod({ netwrok: "prod" })))).toMatch(/the nearest/);
  await startOperator("next");
  expect(await certificate()).toBe(before);
});

test("a tenant cannot pass an interface off as a Pod of another namespace", async () => {
  await kubectl("create", "role", "nics", "--verb=*", "--resource=networkinterfaces.netloom.dev");
  await kubectl("create", "rolebinding", "nics", "--role=nics", "--user=tenant");
  const claiming = (claimed) => ({
    apiVersion: "netloom.dev/v1alpha1",
    kind: "NetworkInterface",
    metadata: { name: "vm", labels: annotated({ "pod-namespace": claimed }) },
    spec: { networkRef: { name: "prod" } },
  });
  const outcome = (claimed, as) => refusalOf(create(claiming(claimed), "--dry-run=server", as));
  await expect.poll(() => outcome("bank", "--as=tenant")).toContain("only the operator may set");
  expect(await outcome("shop", "--as=tenant")).toBe("admitted");
  expect(await outcome("bank", OPERATOR)).toBe("admitted");
});
