// Real Helm, on an API server of its own that starts without Netloom's CRDs.

import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { KINDS } from "../../src/api/kinds.ts";
import { selects } from "../../src/api/schema/selector.ts";
import { deploymentFor } from "../../src/gateway/deploy/pods.ts";
import { Cluster } from "../../src/lab/cluster.ts";
import { launchOperator } from "../../src/lab/operator.ts";
import { CLUSTER_TOOLS, ensurePrograms, HELM_TOOLS } from "../../src/lab/programs.ts";
import { packagePath } from "../../src/util/package.ts";
import { run } from "../../src/util/programs.ts";
import { METRICS_CLIENT } from "../../src/workloads/metrics-client.ts";
import { manifest, netloom } from "../support/cli.ts";
import { scratchDir } from "../support/scratch.ts";
import { CLUSTER_API_CRDS, GATEWAY_CRDS, UPSTREAM_CRDS } from "../support/upstream.ts";

const CHART = packagePath("deploy/chart");
const NAMESPACE = "--namespace=networking";
const dir = mkdtempSync(join(tmpdir(), "netloom-chart-"));
const helmPath = (await ensurePrograms(HELM_TOOLS, process.env))("helm");
const cluster = new Cluster({
  dir,
  programs: await ensurePrograms(CLUSTER_TOOLS, process.env),
  withoutCrds: true,
  controllers: ["clusterrole-aggregation-controller"],
});

const helm = (...args) =>
  run(helmPath, [NAMESPACE, ...args], { env: { HOME: dir, KUBECONFIG: cluster.kubeconfig } });
const upgrade = (...settings) =>
  helm(
    "upgrade",
    "--install",
    "--reset-values",
    "--create-namespace",
    "net",
    CHART,
    ...settings.map((one) => `--set=${one}`),
  );
const kubectl = (args, input) =>
  cluster.kubectl([NAMESPACE, ...args], { input: input && JSON.stringify(input) });
const get = async (...args) => JSON.parse(await kubectl(["get", ...args, "-o", "json"]));
const podOf = async (workload) => (await get(workload)).spec.template;
const OPERATOR = "deployment/net-netloom-operator";
const AGENT = "daemonset/net-netloom-agent";

async function runAsOperator(name, args) {
  const kubeconfig = cluster.path("operator.kubeconfig");
  cluster.writeKubeconfig(kubeconfig, (await kubectl(["create", "token", "net-netloom-operator"])).trim());
  return (await launchOperator(cluster, [`--kubeconfig=${kubeconfig}`], name, args)).daemon;
}

beforeAll(async () => {
  await cluster.start();
  await upgrade();
  await kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
});
afterAll(async () => {
  await cluster.stop();
  rmSync(dir, { recursive: true, force: true });
});

test("it lints, and its schema refuses a misspelt or impossible value", async () => {
  expect(await helm("lint", "--strict", "--kube-version=1.34.0", CHART)).toContain("0 chart(s) failed");
  await expect(upgrade("operator.replica=3")).rejects.toThrow(/replica/);
  await expect(upgrade("agent.vxlanPort=70000")).rejects.toThrow(/vxlanPort/);
  await expect(upgrade("agent.closedPrefixes={300.0.0.0/8}")).rejects.toThrow(/closedPrefixes/);
  await expect(upgrade("agent.leaseDuration=500ms")).rejects.toThrow(/leaseDuration/);
  await expect(upgrade("operator.minVni=9", "operator.maxVni=8")).rejects.toThrow(/minVni must not be above/);
});

test("two operators under a disruption budget pass the restricted profile, which the agent does not", async () => {
  const [operator, agent, budget] = await Promise.all([
    get(OPERATOR),
    podOf(AGENT),
    get("pdb/net-netloom-operator"),
  ]);
  const { template } = operator.spec;
  expect([operator.spec.replicas, template.spec.containers[0].args]).toEqual([
    2,
    expect.arrayContaining(["--leader-elect"]),
  ]);
  expect([template, agent].map(({ metadata }) => selects(budget.spec.selector, metadata.labels))).toEqual([
    true,
    false,
  ]);

  await kubectl(["label", "namespace", "networking", "pod-security.kubernetes.io/enforce=restricted"]);
  const admit = ({ spec }) =>
    kubectl(["create", "--dry-run=server", "-f", "-"], {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "p" },
      spec,
    });
  await expect.poll(() => admit(agent).catch(({ message }) => message)).toMatch(/violates PodSecurity/);
  await admit(template);
  await kubectl(["label", "namespace", "networking", "pod-security.kubernetes.io/enforce-"]);
});

test("tenants may write their own kinds, and nothing of the ledger, the derived kinds or placement", async () => {
  const rights = async (user) => {
    const review = {
      apiVersion: "authorization.k8s.io/v1",
      kind: "SelfSubjectRulesReview",
      spec: { namespace: "networking" },
    };
    const { status } = JSON.parse(
      await kubectl(["create", "--validate=false", `--as=${user}`, "-o", "json", "-f", "-"], review),
    );
    const own = status.resourceRules.filter(({ apiGroups }) => apiGroups.includes("netloom.dev"));
    const resources = (isWanted) =>
      [...new Set(own.filter(({ verbs }) => verbs.some(isWanted)).flatMap((rule) => rule.resources))].sort();
    return {
      reads: resources((verb) => verb === "list"),
      writes: resources((verb) => !["get", "list", "watch"].includes(verb)),
    };
  };
  const reads = KINDS.filter(({ namespaced, local }) => namespaced && !local)
    .map(({ plural }) => plural)
    .sort();
  const writes = [
    "authpolicies",
    "calicoconfigs",
    "endpointservices",
    "functions",
    "ips",
    "loadbalancers",
    "natgatewayautoscalers",
    "natgateways",
    "networkinterfaces",
    "networkpolicies",
    "networks",
    "packages",
    "privateendpoints",
    "ratelimitpolicies",
    "retainedips",
    "runtimes",
    "trafficqueries",
  ];
  const expected = {
    "net-netloom-view": [],
    view: [],
    "net-netloom-edit": writes,
    edit: writes,
    admin: writes,
  };
  for (const [role, written] of Object.entries(expected)) {
    await kubectl(["create", "rolebinding", role, `--clusterrole=${role}`, `--user=${role}`]);
    await expect.poll(() => rights(role), { message: role }).toEqual({ reads, writes: written });
  }
});

test("by default the operator cannot approve certificates, and values become flags that the commands take", async () => {
  await upgrade(
    "operator.maxVni=16000000",
    "agent.uplink=eth1",
    "agent.mtu=1400",
    "agent.exportTable=200",
    "aws.roleArn=arn:aws:iam::123456789012:role/netloom",
    "aws.endpointUrl=http://127.0.0.1:1",
    "aws.credentialsSecret=keys",
    "aws.refreshPeriod=2m",
  );
  const [operator, agent] = (await Promise.all([podOf(OPERATOR), podOf(AGENT)])).map(({ spec }) => spec);
  expect(operator.containers[0]).toMatchObject({
    args: expect.arrayContaining(["--aws-refresh-period=2m"]),
    env: [{ name: "AWS_ENDPOINT_URL", value: "http://127.0.0.1:1" }],
    envFrom: [{ secretRef: { name: "keys" } }],
  });
  const roleOf = async ({ serviceAccountName }) =>
    (await get("serviceaccount", serviceAccountName)).metadata.annotations["eks.amazonaws.com/role-arn"];
  expect([await roleOf(operator), await roleOf(agent)]).toEqual([
    "arn:aws:iam::123456789012:role/netloom",
    undefined,
  ]);
  const daemon = await runAsOperator("operator", operator.containers[0].args);
  await daemon.until(() => daemon.log.includes('"started"')).finally(() => daemon.stop());
  await expect(
    kubectl([
      "auth",
      "can-i",
      "list",
      "csr",
      `--as=system:serviceaccount:networking:${operator.serviceAccountName}`,
    ]),
  ).rejects.toThrow();

  // With good flags and no kubeconfig, it stops before it looks at the machine.
  const args = agent.containers[0].args.map((arg) =>
    arg.replace("$(NODE_NAME)", "a").replace("$(NODE_IP)", "2001:db8::1"),
  );
  expect(args).toEqual(expect.arrayContaining(["--uplink=eth1", "--mtu=1400", "--export-table=200"]));
  expect(await netloom(args)).toMatchObject({ status: 1, stderr: expect.stringContaining("no kubeconfig") });
});

// These stand in for the Prometheus Operator's CRDs, and check no fields.
const standIn = (kind, plural = `${kind.toLowerCase()}s`) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.monitoring.coreos.com` },
  spec: {
    group: "monitoring.coreos.com",
    scope: "Namespaced",
    names: { kind, plural },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});

test("monitors lead to the Pods' metrics ports, and the rules and dashboards arrive whole", async () => {
  for (const kind of ["ServiceMonitor", "PrometheusRule"])
    await kubectl(["create", "-f", "-"], standIn(kind));
  await kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await upgrade(
    ...["serviceMonitor", "prometheusRule", "dashboards"].map((name) => `monitoring.${name}.enabled=true`),
    "monitoring.labels.release=prom",
  );

  const { items: services } = await get("services");
  for (const workload of [OPERATOR, AGENT]) {
    const [pod, monitor] = await Promise.all([
      podOf(workload),
      get("servicemonitor", workload.split("/")[1]),
    ]);
    const chosen = services.filter(({ metadata }) => selects(monitor.spec.selector, metadata.labels));
    const port = pod.spec.containers[0].ports.find(({ name }) => name === "metrics").containerPort;
    expect(pod.spec.containers[0].args).toContain("--metrics-secure=true");
    expect(monitor.spec.endpoints[0].scheme).toBe("https");
    expect(chosen).toMatchObject([{ spec: { ports: [{ name: monitor.spec.endpoints[0].port, port }] } }]);
    expect([pod.metadata.labels, monitor.metadata.labels]).toMatchObject([
      chosen[0].spec.selector,
      { release: "prom" },
    ]);
  }
  const inChart = (path) => readFileSync(join(CHART, path), "utf8");
  expect((await get("prometheusrule/net-netloom")).spec).toEqual(parse(inChart("alerts.yaml")));
  const { items } = await get("configmaps", "-l", "grafana_dashboard=1");
  expect(items.flatMap(({ data }) => Object.values(data))).toEqual(
    ["capacity", "controllers", "data-plane", "gateways"].map((name) =>
      inChart(`generated/dashboards/${name}.json`),
    ),
  );
});

test("only with gateway.enabled may the operator read Secrets, and then it has a class and all that it needs", async () => {
  const account = "--as=system:serviceaccount:networking:net-netloom-operator";
  const readsSecrets = () =>
    kubectl(["auth", "can-i", "list", "secrets", account]).then(Boolean, () => false);
  expect(await readsSecrets()).toBe(false);
  await expect(upgrade("gateway.enabled=true", "agent.cni.enabled=false")).rejects.toThrow(
    /needs agent.cni.enabled/,
  );

  await kubectl(["apply", "--server-side", "-f", GATEWAY_CRDS]);
  await kubectl(["apply", "-f", "-"], standIn("PodMonitor"));
  await kubectl(["apply", "-f", "-"], standIn("ServiceMonitor"));
  await kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await upgrade(
    ...["gateway", "monitoring.serviceMonitor"].map((name) => `${name}.enabled=true`),
    "gateway.replicas=3",
  );
  await expect.poll(readsSecrets).toBe(true);
  const [{ args, image }] = (await podOf(OPERATOR)).spec.containers;
  expect(args).toEqual(expect.arrayContaining([`--gateway-image=${image}`, "--gateway-replicas=3"]));
  const { metadata, spec } = deploymentFor({ name: "g" }, "prod", { gatewayImage: image }).spec.template;
  const monitor = (await get("podmonitor/net-netloom-proxy")).spec;
  expect(selects(monitor.selector, metadata.labels)).toBe(true);
  expect(spec.containers[0].ports.map(({ name }) => name)).toContain(monitor.podMetricsEndpoints[0].port);
  const name = METRICS_CLIENT;
  expect((await get(`secret/${name}`)).metadata.annotations).toHaveProperty(["meta.helm.sh/release-name"]);
  expect(monitor.podMetricsEndpoints).toMatchObject([
    { scheme: "https", tlsConfig: { cert: { secret: { name } }, keySecret: { name } } },
  ]);

  const daemon = await runAsOperator("gateway-operator", args);
  await kubectl(["wait", "--for=condition=Accepted", "gatewayclass/netloom"]).finally(() => daemon.stop());
});

test("each optional group gets its flags, and a role with all that it needs", async () => {
  await kubectl([
    "apply",
    "--server-side",
    ...[...UPSTREAM_CRDS, CLUSTER_API_CRDS].map((path) => `--filename=${path}`),
  ]);
  await kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const groups = ["gateway", "multicluster", "functions", "calico", "certificates"].map(
    (name) => `${name}.enabled=true`,
  );
  await upgrade(...groups, "gateway.className=", "gateway.latticeClassName=lattice", "image.tag=v1");
  const [{ args }] = (await podOf(OPERATOR)).spec.containers;
  expect(args).toEqual(
    expect.arrayContaining(["--controllers=*,functions,calico", "--functions-image=netloom-functions:v1"]),
  );

  const daemon = await runAsOperator("optional-operator", args);
  await kubectl(["wait", "--for=condition=Accepted", "gatewayclass/lattice"]).finally(() => daemon.stop());
  expect(daemon.log).toMatch(/"service-import".*"function".*"calico-config"/);
});

test("an upgrade brings new fields, and an uninstall keeps every object for the next install", async () => {
  const older = join(scratchDir(), "netloom");
  cpSync(CHART, older, { recursive: true });
  const crds = join(older, "generated/crds.jsonl");
  writeFileSync(crds, readFileSync(crds, "utf8").replace('"maxPerNamespace":', '"somethingElse":'));
  await helm("upgrade", "--reset-values", "net", older);
  const createPool = () =>
    kubectl(
      ["apply", "-f", "-"],
      manifest("IPPool", "public", { prefixes: ["203.0.113.0/24"], maxPerNamespace: 1 }),
    ).catch(({ message }) => message);
  await expect.poll(createPool).toMatch(/unknown field/);
  await upgrade("agent.cleanup=true");
  await expect.poll(createPool).toMatch(/^ippool/);
  expect((await podOf(AGENT)).spec).toMatchObject({
    initContainers: [
      { args: ["agent", "cleanup", "--cni-bin-dir=/host/cni/bin", "--cni-conf-dir=/host/cni/net.d"] },
    ],
    containers: [{ name: "done" }],
  });
  expect((await get(AGENT)).spec.updateStrategy.rollingUpdate.maxUnavailable).toBe("100%");

  const { uid } = (await get("ippool/public")).metadata;
  await helm("uninstall", "net");
  expect((await get("deployments,daemonsets")).items).toEqual([]);
  await upgrade();
  expect((await get("ippool/public")).metadata).toMatchObject({ uid });
});

test("Helm takes over from the plain manifest, and can then upgrade", async () => {
  await helm("uninstall", "net");
  for (const path of ["crds", "deploy/netloom.yaml"])
    await cluster.kubectl(["apply", "--server-side", "-f", packagePath(path)]);
  const release = (...args) =>
    helm(...args, "netloom", CHART, "--namespace=netloom-system", "--force-conflicts");
  await release("install", "--take-ownership");
  await release("upgrade", "--reset-then-reuse-values", "--set=image.tag=next");
  const images = await cluster.kubectl(["get", "deployments,daemonsets", "-A", "-o=jsonpath={..image}"]);
  expect(images).toBe(Array(4).fill("netloom:next").join(" "));
});
