// The release's own examples, and the traffic that they allow and deny.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Gateway } from "../../src/api/gateway-api.ts";
import { IP } from "../../src/api/ip.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { keyOf } from "../../src/api/object.ts";
import { Pod } from "../../src/api/workloads.ts";
import { list, manifest } from "../support/cli.ts";
import { OUT4 } from "../support/lab/fixture.ts";
import { joined } from "../support/lab/pods.ts";

/** One stages a leak, and the other is for a second cluster. */
const LEFT_OUT = ["leaked-address.yaml", "multicluster/west.yaml"];
const PORT = 7000;
const GUEST_OF_DB = { db: "allowed" };

export function examplesOf(release) {
  const folder = join(release, "examples");
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".yaml"));
  return files
    .filter((name) => !LEFT_OUT.includes(name))
    .sort()
    .map((name) => join(folder, name));
}

function object(kind, key, spec, labels) {
  const [namespace, name] = key.split("/");
  return manifest(kind, name, spec, { namespace, labels });
}

const nic = (key, network, number, spec, labels) =>
  object(
    "NetworkInterface",
    key,
    { networkRef: { name: network }, nodeRef: { name: `node-${number}` }, ...spec },
    labels,
  );
const resolver = (number) => nic(`blog/dns-${number}`, "prod", number, {}, { app: "dns" });

/** The examples have no interfaces in their peering, no policy or public balancer for UDP, and no address that is retained. */
const ADDITIONS = [
  nic("shop/tester", "staging", 1),
  nic("platform/dns", "shared", 2, { ips: ["10.100.53.1"] }),
  nic("platform/dns-nearby", "shared", 1, { ips: ["10.100.53.2"] }),
  nic("platform/vault", "shared", 3, { ips: ["10.100.0.9"] }),
  object("NetworkPolicy", "shop/db-udp", {
    networkRef: { name: "prod" },
    networkInterfaceSelector: { matchLabels: { app: "db" } },
    ingress: [
      {
        from: [{ app: "web" }, GUEST_OF_DB].map((matchLabels) => ({
          objectSelector: { kind: "NetworkInterface", matchLabels },
        })),
        ports: [{ protocol: "UDP", port: 5432 }],
      },
    ],
  }),
  resolver(1),
  object("LoadBalancer", "blog/dns", {
    type: "Public",
    networkRef: { name: "prod" },
    ports: ["TCP", "UDP"].map((protocol) => ({ protocol, port: PORT })),
    networkInterfaceSelector: { matchLabels: { app: "dns" } },
  }),
  object("IP", "blog/kept", { ip: "203.0.113.200", reclaimPolicy: "Retain" }),
];

const apply = (world, ...objects) => world.kubectl(["apply", "--server-side", "-f", "-"], list(...objects));

export async function podsOf(world, label) {
  const { items } = await world.client.list(Pod, { namespace: "shop", labelSelector: label });
  return items;
}

export async function expectAllReady(world) {
  const notReady = async () => {
    const kinds = [Network, NetworkInterface, NATGateway, LoadBalancer, NetworkPolicy, IP];
    const lists = await Promise.all(kinds.map((kind) => world.client.list(kind)));
    return lists
      .flatMap(({ items }) => items)
      .map((one) => [one, one.status.conditions?.find(({ type }) => type === "Ready")])
      .filter(([, ready]) => ready?.status !== "True")
      .map(([one, ready]) => `${one.kind} ${keyOf(one)}: ${ready?.reason}: ${ready?.message}`);
  };
  await expect.poll(notReady, { interval: 250, timeout: 60_000 }).toEqual([]);
}

export const rollOut = (world) =>
  world.kubectl(["rollout", "status", "--namespace=shop", "deployment", "--timeout=60s"]);

export async function createTenants(world) {
  const files = examplesOf(world.lab.release).map((path) => `--filename=${path}`);
  await world.kubectl(["apply", "--server-side", ...files]);
  await apply(world, ...ADDITIONS);
  await world.ready(IP, "blog/kept");
  await world.remove(IP, "blog/kept");
  await expect.poll(() => podsOf(world, "netloom.dev/proxy-of=front"), { interval: 250 }).toHaveLength(2);
  await rollOut(world);
  await expectAllReady(world);
}

export async function startTraffic(world, probes) {
  const serving = async (key, ...ports) => (await world.attached(key)).serve(PORT, ...ports);
  const storefronts = await podsOf(world, "app=storefront");
  const inPod = async ({ metadata }) => (await joined(world, metadata.name)).serve(PORT);
  const [web1, web2, db, vpn, worker, tester, dns, nearby, vault, blog, outside, node, pod1, pod2] =
    await Promise.all([
      serving("web-1", 8080),
      serving("web-2", 8080),
      serving("db", 5432),
      serving("vpn"),
      serving("worker-1", 8000, 53),
      serving("tester"),
      serving("platform/dns"),
      serving("platform/dns-nearby"),
      serving("platform/vault"),
      serving("blog/dns-1"),
      world.outside.serve(PORT),
      world.host("node-2").serve(PORT),
      ...storefronts.map(inPod),
      serving("worker-2", 8000, 53),
    ]);
  const addressesOf = async (key) => (await world.status(LoadBalancer, key)).ips.map(({ ip }) => ip);
  const [[web4, web6], [resolvers]] = await Promise.all(["web", "blog/dns"].map(addressesOf));
  const [{ value: front }] = (await world.status(Gateway, "front")).addresses;
  const tcp = { protocols: ["TCP"], count: 4 };
  const page = { ip: front, host: "shop.example" };

  await Promise.all([
    probes.allow("on one node", web1, vpn.v4, PORT),
    probes.allow("across nodes", web1, web2.v4, PORT),
    probes.allow("across nodes, IPv6", web2, worker.v6, PORT),
    probes.allow("under a policy", web2, db.v4, 5432),
    probes.allow("to a peer", tester, dns.v4, PORT),
    probes.allow("to a peer on one node", tester, nearby.v4, PORT),
    ...[web1, web2, db].map((one) => probes.allow(`through NAT from ${one.name}`, one, OUT4, PORT)),
    probes.allow("from a public address", vpn, OUT4, PORT),
    probes.allow("to a public address", outside, "203.0.113.10", PORT),
    probes.allow("to a public balancer", outside, web4, 80, tcp),
    probes.allow("to a public balancer, IPv6", outside, web6, 80, tcp),
    probes.allow("to a balancer that has grown", outside, resolvers, PORT, { count: 12 }),
    probes.allow("to an internal balancer", web1, "10.0.0.100", 8000, tcp),
    probes.allow("to an internal balancer", web1, "10.0.0.100", 53, { protocols: ["UDP"], count: 4 }),
    probes.allow("between Pods", pod1, pod2.v4, PORT),
    probes.allow("to a Pod", web1, pod1.v4, PORT),
    probes.allow("from a Pod through NAT", pod2, OUT4, PORT),
    probes.request("to a Service", outside, { ip: "203.0.113.80" }, 200),
    probes.request("to the Gateway", outside, page, 200),
    probes.request("to the Gateway without a key", outside, { ...page, path: "/api" }, 401),
    // These show that the servers of the denied probes answer.
    dns.reachesBoth(vault.v4, PORT),
    db.reachesBoth(db.v4, PORT),
    node.reachesBoth("192.0.2.2", PORT),
    probes.deny("from a stranger to the policy", worker, db.v4, 5432),
    probes.deny("from a Pod that is a stranger to the policy", pod1, db.v4, 5432),
    probes.deny("to a port that the policy closes", web2, db.v4, PORT),
    probes.deny("to what a peer does not expose", tester, vault.v4, PORT),
    probes.deny("to another tenant", blog, db.v4, 5432),
    probes.deny("to the outside without NAT", tester, OUT4, PORT),
    probes.deny("to a port that a balancer lacks", outside, web4, PORT),
    probes.deny("to a node", vpn, "192.0.2.2", PORT),
    probes.deny("from a Pod to a node", pod1, "192.0.2.2", PORT),
    probes.deny("from a node to a Pod's podIP", node, pod1.podIP, PORT),
  ]);

  // Half of the open flows would now be given this backend, so only the nodes' records keep them where they are.
  await addResolver(world, 2);
  await outside.reachesBoth(resolvers, PORT, { name: "dns-2" });
}

/** The database's agent must learn of a new peer, and then of its loss. */
export async function changePolicyPeers(world, around = (revoke) => revoke()) {
  const [worker, db] = await Promise.all(["worker-2", "db"].map((name) => world.attached(name)));
  await world.label(NetworkInterface, "worker-2", GUEST_OF_DB);
  await worker.reaches(db.v4, 5432, {}, { protocol: "UDP" });
  await around(() => world.label(NetworkInterface, "worker-2", { db: null }));
  await worker.losesReach(db.v4, 5432);
}

/** It joins the balancer once it answers. */
async function addResolver(world, number) {
  await apply(world, { ...resolver(number), metadata: { namespace: "blog", name: `dns-${number}` } });
  await (await world.attached(`blog/dns-${number}`)).serve(PORT);
  await world.label(NetworkInterface, `blog/dns-${number}`, { app: "dns" });
}
