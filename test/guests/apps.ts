// Two tenants run one unmodified application, with one prefix, on two guests with a real kubelet and kube-proxy.

import { afterAll, beforeEach, expect, test } from "vitest";
import { runningLab } from "../../src/lab/state.ts";
import { attempt } from "../../src/util/errors.ts";
import { applicationIn } from "./application.ts";
import { apply, dir, down, get, inPod, kubectl, lab, NO_ANSWER, requireGuests, waitFor } from "./lab.ts";

const TENANTS = ["red", "blue"];
/** With an empty cache, the lab builds the guests' disk and the images first. */
const COLD_START_MS = 3_600_000;

const orNothing = (pod, script) => inPod(pod, `${script} 2>/dev/null || echo ${NO_ANSWER}`);
const sql = (pod, host, query) =>
  orNothing(
    pod,
    `PGCONNECT_TIMEOUT=10 /usr/lib/postgresql/*/bin/psql -h ${host} -U postgres -Atc '${query}'`,
  );
const etcdctl = (pod, host, command) =>
  orNothing(pod, `etcdctl --endpoints=${host}:2379 --dial-timeout=15s --command-timeout=20s ${command}`);
const podIPOf = async (namespace, name) => (await get(`-n ${namespace} pod/${name}`)).status.podIP;

beforeEach(({ skip }) => requireGuests(skip));
afterAll(down);

test(
  "an application starts in two labelled namespaces",
  async () => {
    if (!attempt(() => runningLab(dir))) await lab("up", "--guests=2");
    for (const name of TENANTS) {
      await apply(
        {
          apiVersion: "v1",
          kind: "Namespace",
          metadata: { name, labels: { "netloom.dev/network": "main" } },
        },
        {
          apiVersion: "netloom.dev/v1alpha1",
          kind: "Network",
          metadata: { namespace: name, name: "main" },
          spec: { prefixes: ["10.0.0.0/24"] },
        },
      );
      await kubectl(`wait --for=create -n ${name} serviceaccount/default`);
      await apply(...applicationIn(name));
      await kubectl(`rollout status -n ${name} statefulset/etcd --timeout=10m`);
      await waitFor("Ready", `-n ${name} pods --all`);
    }
    const { items } = await get("nlnic -A");
    expect(items.filter(({ status }) => status.attachment.podIPs)).toHaveLength(10);
    expect(new Set(items.map(({ spec }) => spec.nodeRef.name)).size).toBe(2);
  },
  COLD_START_MS,
);

test("etcd's members find each other by DNS, and each tenant has its own cluster", async () => {
  for (const name of TENANTS)
    await expect.poll(() => etcdctl(`${name}/client`, "etcd-0.etcd", `put owner ${name}`)).toBe("OK");
  for (const name of TENANTS)
    await expect
      .poll(() => etcdctl(`${name}/client`, "etcd-2.etcd", "get --print-value-only owner"))
      .toBe(name);
});

test("PostgreSQL answers at its ClusterIP, and only to whom Kubernetes' policy admits", async () => {
  for (const name of TENANTS)
    await expect.poll(() => sql(`${name}/client`, "db", "show cluster_name")).toBe(name);
  expect(await sql("red/client", "db", "select inet_client_addr()")).toBe(await podIPOf("red", "client"));
  expect(await sql("red/etcd-0", "db", "select 1")).toBe(NO_ANSWER);
});

test("a Pod calls the API server with its service account", async () => {
  const account = "/var/run/secrets/kubernetes.io/serviceaccount";
  const curl = `curl --silent --cacert ${account}/ca.crt --header "Authorization: Bearer $(cat ${account}/token)"`;
  expect(
    JSON.parse(await inPod("red/client", `${curl} https://kubernetes.default.svc/api`)).versions,
  ).toEqual(["v1"]);
});

test("neither tenant reaches the other, by name or by any address", async () => {
  const { clusterIP } = (await get("-n blue service/db")).spec;
  expect(await orNothing("red/client", "getent hosts db.blue.svc.cluster.local")).toBe(NO_ANSWER);
  expect(await orNothing("blue/client", "getent hosts db.blue.svc.cluster.local")).toContain(clusterIP);
  for (const host of [clusterIP, await podIPOf("blue", "db")])
    expect(await sql("red/client", host, "show cluster_name"), host).toBe(NO_ANSWER);
  expect(await etcdctl("red/client", await podIPOf("blue", "etcd-0"), "get owner")).toBe(NO_ANSWER);
  // In red's Network, that address is free or is red's own.
  const { items } = await get("-n blue nlnic -l app=db");
  expect(await sql("red/client", items[0].status.ips[0], "show cluster_name")).not.toBe("blue");
});
