import { expect, test } from "vitest";
import { probePortsOf } from "../../src/agent/pods/describe.ts";
import { CachedPod, Pod, Service, StatefulSet } from "../../src/api/workloads.ts";
import { planPod } from "../../src/workloads/pod-plan.ts";
import { retentionOf, stateOfPod } from "../../src/workloads/release.ts";
import { planService } from "../../src/workloads/service-plan.ts";
import { annotationPatch } from "../../src/workloads/webhook/mutation.ts";
import { stored } from "../support/property.ts";
import { annotated } from "../support/workloads.ts";

const podWith = (annotations, spec = {}, status) =>
  stored(Pod, "db-1", spec, { annotations: annotated(annotations), status });
const messages = ({ problems }) => problems.map(({ message }) => message);
const network = "prod";

test.for([
  [{ network: "Prod!" }, /netloom.dev\/network is "Prod!"/],
  [{ network, ips: "10.0.0.300" }, /netloom.dev\/ips is "10.0.0.300"/],
  [{ network, ips: "10.0.0.1, 10.0.0.2" }, /netloom.dev\/ips .* one of each family/],
  [{ network, "cluster-access": "yes" }, /netloom.dev\/cluster-access .* "true" or "false"/],
  [{ netwrok: "prod" }, /netloom.dev\/netwrok .* did you mean netloom.dev\/network/],
  [{ subnet: "db" }, /netloom.dev\/subnet has no effect without/],
])("a Pod with %j gets no interface", ([annotations, message]) => {
  const plan = planPod(podWith(annotations));
  expect([plan.create, messages(plan)]).toEqual([undefined, [expect.stringMatching(message)]]);
});

test.for([
  [{ network, internal: "true", pool: "a" }, /pool cannot be used with netloom.dev\/internal/],
  [{ network, pool: "a", ips: "203.0.113.1" }, /ips cannot be used with netloom.dev\/pool/],
  [{ network, subnet: "db" }, /subnet needs netloom.dev\/internal/],
  [{}, /network must choose among its Pods' Networks: a.*b/],
])("a Service with %j gets no balancer", ([annotations, message]) => {
  const service = stored(
    Service,
    "web",
    { ports: [{ protocol: "TCP", port: 80 }] },
    { annotations: annotated(annotations) },
  );
  const plan = planService(service, undefined, { networksOfPods: () => ["a", "b"] });
  expect([plan.balancer, messages(plan)]).toEqual([undefined, [expect.stringMatching(message)]]);
});

test.for([
  ["runs", podWith({ network }), undefined, "in use"],
  ["runs while its set is scaled down", podWith({ network }), { replicas: 0 }, "in use"],
  ["has ended", podWith({ network }, {}, { phase: "Failed" }), undefined, "released"],
  ["has left its Network", podWith({}), { replicas: 2 }, "released"],
  ["is between two lives", undefined, { replicas: 2 }, "parked"],
  ["was scaled away", undefined, { replicas: 1 }, "released"],
  ["is the first of its ordinals", undefined, { replicas: 1, ordinals: { start: 1 } }, "parked"],
  ["is below its ordinals", undefined, { replicas: 5, ordinals: { start: 2 } }, "released"],
])("the interface of a Pod that %s", ([, pod, set, retention]) => {
  expect(retentionOf("db-1", pod && stateOfPod(pod), set && stored(StatefulSet, "db", set))).toBe(retention);
});

test("of an ordinary Pod no spec is cached, and of another no container", () => {
  const spec = { nodeName: "a", containers: [{ env: [{ name: "SECRET" }] }] };
  expect(CachedPod.transform(podWith({}, spec)).spec).toEqual({});
  expect(CachedPod.transform(podWith({ network }, spec)).spec).toEqual({ nodeName: "a" });
});

test("the kubelet may call the ports of probes and hooks, by number or name", () => {
  const containers = [
    {
      ports: [{ name: "http", containerPort: 80 }, { containerPort: 81 }],
      livenessProbe: { httpGet: { port: "http" } },
    },
    {
      startupProbe: { tcpSocket: { port: "http" } },
      readinessProbe: { exec: {} },
      lifecycle: { preStop: { httpGet: { port: 9 } } },
    },
  ];
  expect(
    probePortsOf({ spec: { containers, initContainers: [{ readinessProbe: { grpc: { port: 50 } } }] } }),
  ).toEqual([9, 50, 80]);
});

const [own, shared] = ["test", "shop"].map((namespace) => ({ namespace, name: "prod" }));

test.for([
  [undefined, own, { network }],
  [{ network: "" }, own, { network }],
  [{ network: "other" }, own, { network: "other" }],
  [{}, shared, { network, "network-namespace": "shop" }],
  [{ network, "network-namespace": "bank" }, shared, { network, "network-namespace": "shop" }],
  [{ network: "other", "network-namespace": "shop" }, shared, { network: "other" }],
  [{ network, "network-namespace": "shop" }, undefined, { network }],
])("a new Pod with %j, in a namespace that names %j", ([given, labelled, expected]) => {
  const annotations = given && annotated(given);
  const [{ value = annotations } = {}] = annotationPatch(annotations, "test", labelled);
  expect(value).toEqual(annotated(expected));
});
