import * as fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { KubernetesPolicy } from "../../src/api/kubernetes-policy.ts";
import { Service } from "../../src/api/workloads.ts";
import { explain } from "../../src/inspect/explain/explain.ts";
import { loadWorld } from "../../src/inspect/explain/load.ts";
import { parseQuestion } from "../../src/inspect/explain/question.ts";
import { readPolicy } from "../../src/inspect/manifests/kubernetes-policy.ts";
import { ClusterReader } from "../../src/inspect/reader.ts";
import { inspect } from "../support/cli.ts";
import { testWithPods as test } from "../support/lab/fixture.ts";
import { pod } from "../support/lab/pods.ts";
import { seeded } from "../support/property.ts";
import { annotated } from "../support/workloads.ts";

const PROTOCOLS = ["TCP", "UDP"];
/** Enough that a Service's two endpoints are both picked, most of the time. */
const CALLS = 6;

function kubernetesSpecs(hosts) {
  const podSelector = fc.constantFrom(
    {},
    ...["app", "name"].flatMap((key) => ["a", "b"].map((value) => ({ matchLabels: { [key]: value } }))),
  );
  const address = fc
    .constantFrom(...hosts.flatMap(({ v4, podIP }) => [v4, podIP ?? v4]))
    .map((ip) => `${ip}/32`);
  const peer = fc.oneof(
    fc.record({ podSelector }),
    fc.constant({ namespaceSelector: {} }),
    address.map((cidr) => ({ ipBlock: { cidr } })),
    address.map((cidr) => ({ ipBlock: { cidr: "0.0.0.0/0", except: [cidr] } })),
  );
  const port = fc.constantFrom({ port: 80 }, { port: 7000 }, { port: "main" }, { protocol: "UDP" });
  const rules = (side) =>
    fc.array(
      fc.record({ [side]: fc.array(peer, { maxLength: 2 }), ports: fc.array(port, { maxLength: 2 }) }),
      {
        minLength: 1,
        maxLength: 2,
      },
    );
  const policyTypes = fc.constantFrom(["Ingress"], ["Egress"], ["Ingress", "Egress"]);
  return fc.record({ podSelector, policyTypes, ingress: rules("from"), egress: rules("to") });
}

test("under random policies of Kubernetes', verdicts for Pods, podIPs and ClusterIPs are what packets get", async ({
  world,
}) => {
  const { namespace } = world;
  await world.label(Namespace, namespace, annotated({ network: "prod" }));
  const app = (name, label, node) =>
    pod(world, name, {
      annotations: {},
      labels: { app: label, name },
      nodeName: `node-${node}`,
      container: { ports: [{ name: "main", containerPort: 7000 }] },
    });
  const ports = PROTOCOLS.map((protocol) => ({
    name: protocol.toLowerCase(),
    protocol,
    port: 80,
    targetPort: 7000,
  }));
  const [hosts, services] = await Promise.all([
    Promise.all([app("a", "a", 1), app("b", "b", 1), app("c", "b", 2), world.workload("vm", 2)]),
    Promise.all(
      Object.entries({
        one: { selector: { app: "a" } },
        two: { selector: { app: "b" } },
        local: { selector: { app: "a" }, internalTrafficPolicy: "Local" },
        empty: { selector: { app: "nobody" } },
      }).map(([name, spec]) => world.create(Service, name, { ports, ...spec })),
    ),
  ]);
  await Promise.all(hosts.map((host) => host.serve(7000)));
  const nameOf = ({ name, podIP }) => `${namespace}/${podIP ? "pod" : "nic"}/${name}`;
  const targets = [
    ...hosts.map((host) => [nameOf(host), host.v4, 7000]),
    ...hosts.filter(({ podIP }) => podIP).map(({ podIP }) => [podIP, podIP, 7000]),
    ...services.map(({ metadata, spec }) => [`${namespace}/svc/${metadata.name}`, spec.clusterIP, 80]),
    [services[0].spec.clusterIP, services[0].spec.clusterIP, 7000],
  ];
  // A Pod's unbound UDP socket answers a workload that is no Pod from its Network address, which the caller ignores.
  const protocolsFor = (host, ip) =>
    !host.podIP && hosts.some(({ podIP }) => podIP === ip) ? ["TCP"] : PROTOCOLS;
  const flows = hosts.flatMap((host) =>
    targets.flatMap(([target, ip, port]) =>
      protocolsFor(host, ip).map((protocol) => ({
        question: parseQuestion(nameOf(host), `${target}:${port}/${protocol}`),
        call: () => host.call(ip, port, { protocol, timeoutMs: 700 }),
        calls: target.endsWith("/two") ? CALLS : 1,
      })),
    ),
  );

  const reader = new ClusterReader(world.access, {});
  onTestFinished(() => reader.close());
  const verdictsIn = (known) => flows.map(({ question }) => explain(known, question).verdict);
  const load = (...policies) => loadWorld(reader, flows[0].question, [], policies);
  const seen = new Set();
  // A Service whose endpoints disagree must show both outcomes, which may take several tries.
  const disagreements =
    (predicted, outcomes = flows.map(() => new Set())) =>
    async () => {
      const known = await load();
      const answers = await Promise.all(
        flows.map(({ call, calls }) => Promise.all(Array.from({ length: calls }, call))),
      );
      return flows.flatMap(({ question }, at) => {
        const { verdict, steps, from, to, protocol } = explain(known, question);
        const now = new Set(answers[at].map(({ name }) => (name === undefined ? "denied" : "allowed")));
        for (const outcome of now) outcomes[at].add(outcome);
        const isMixed = now.size > 1 || (verdict === "partly" && outcomes[at].size > 1);
        const real = isMixed ? "partly" : [...now][0];
        if (verdict !== real || verdict !== (predicted?.[at] ?? verdict))
          return `${from} to ${to} ${protocol}: ${verdict}, predicted ${predicted?.[at]}, really ${real}`;
        seen.add(`${steps[0].stage} ${steps.at(-1).stage} ${verdict}`);
        return [];
      });
    };

  await expect.poll(disagreements()).toEqual([]);
  for (const [at, spec] of fc.sample(kubernetesSpecs(hosts), seeded(6)).entries()) {
    const name = `p${at % 2}`;
    const written = readPolicy(JSON.parse(JSON.stringify({ metadata: { namespace, name }, spec }))).policy;
    const predicted = verdictsIn(await load(written));
    await (at < 2 ? world.create(KubernetesPolicy, name, spec) : world.edit(KubernetesPolicy, name, spec));
    await expect.poll(disagreements(predicted), { message: JSON.stringify(spec) }).toEqual([]);
    await world.settle();
  }
  expect([...seen]).toEqual(
    expect.arrayContaining([
      "egress egress denied",
      "egress ingress denied",
      "service service denied",
      "service egress denied",
      "service ingress denied",
      "service ingress allowed",
    ]),
  );

  const run = async (...args) => (await inspect(world, [...args, "-n", namespace])).stdout;
  expect(
    await Promise.all([
      run("whois", hosts[0].podIP),
      run("whois", services[0].spec.clusterIP),
      run("status"),
    ]),
  ).toEqual([
    expect.stringContaining(`podIP of  Pod ${namespace}/a `),
    expect.stringContaining(`ClusterIP of  Service ${namespace}/one `),
    expect.stringMatching(/Service two .* 2 endpoints[^]*Kubernetes NetworkPolicy p0 [^]*Pod a .* podIP /),
  ]);
});
