// What an agent notices by itself, with no timer and no API server to tell it.

import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { ROUTE_PROTOCOL } from "../../src/agent/names.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { sharedEgress } from "../support/lab/egress.ts";
import { OUT4, test } from "../support/lab/fixture.ts";
import { gateway, inProd } from "../support/objects.ts";
import { balancer } from "../support/placement.ts";

function childrenOf(world) {
  const { pid } = world.lab.agents.get("node-1");
  return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ").map(Number);
}

async function cutApi(world, names) {
  for (const name of names) world.lab.relays.get(name).cut();
  world.afterwards(() => names.forEach((name) => world.lab.relays.get(name).repair()));
}

test("each change that a stranger makes in a router is undone, and the agent's own are not taken for one", async ({
  world,
}) => {
  world.expectsErrors = true;
  await world.restartAgent(1, ["--sync-period=1h"]);
  world.afterwards(() => world.restartAgent(1));
  await gateway(world);
  await balancer(world, "web", { networkInterfaceSelector: {}, healthCheck: { port: 80 } });
  await world.create(NetworkPolicy, "all", {
    ...inProd,
    networkInterfaceSelector: {},
    ingress: [{ ports: [{ port: 80 }] }],
  });
  const [host, peer] = await Promise.all([
    world.workload("host", 1),
    world.workload("peer", 2),
    world.workload("gone", 1),
  ]);
  await host.serve(80);
  await world.remove(NetworkInterface, "gone");
  await world.expectStatus(LoadBalancer, "web", { backends: { total: 2, ready: 1 } });
  expect(await world.metric("node-1", "netloom_agent_repairs_total")).toBe(0);

  const router = world.host(host.netns.replace(/\..*/, ""));
  const look = async () => {
    const listings = await Promise.all([
      router.run("nft", "--terse", "--stateless", "list", "ruleset"),
      router.run("ip", "route", "show", "table", "all", "proto", String(ROUTE_PROTOCOL)),
      router.run("ip", "-6", "rule"),
      router.run("bridge", "fdb", "show", "dev", "overlay"),
      router.run("ip", "neigh", "show", "nud", "permanent"),
    ]);
    return listings.map((listing) => listing.split("\n").sort());
  };
  const before = await look();
  const [mac] = before[3].find((line) => line.includes(" dst ")).split(" ");
  await cutApi(world, ["node-1"]);
  for (const meddle of [
    () => router.run("nft", "flush", "chain", "inet", "netloom", "forward"),
    () => router.ip(`route replace ${peer.v4} dev lo metric 10`),
    () => router.run("ip", "-6", "rule", "del", "pref", "100"),
    () => router.run("bridge", "fdb", "del", mac, "dev", "overlay", "self"),
    () => router.ip("neigh del fe80::1 dev outside"),
    () => router.ip("link set overlay down"),
    () => world.lab.sandbox.ip(undefined, [`netns del ${router.netns}`]),
  ]) {
    await meddle();
    await expect.poll(() => look().catch(String), { interval: 200, message: String(meddle) }).toEqual(before);
  }
  await peer.reaches(host.v4, 80, {}, { protocol: "TCP" });
});

test("an agent goes on when its nft process dies", async ({ world }) => {
  world.expectsErrors = true;
  const [server, client] = await Promise.all([world.workload("server", 1), world.workload("client", 2)]);
  await client.reaches((await server.serve(80)).v4, 80);
  process.kill(childrenOf(world)[0], "SIGKILL");
  await world.create(NetworkPolicy, "none", { ...inProd, networkInterfaceSelector: {} });
  await client.losesReach(server.v4, 80);
});

test("with no API server, a dead node's address is taken over, and that of a stopped agent is not", async ({
  world,
}) => {
  world.expectsErrors = true;
  const { hosts, ip, announcer: lost } = await sharedEgress(world);
  const others = hosts.filter(({ name }) => name !== lost);
  await others[0].reaches(OUT4, 80);

  await cutApi(
    world,
    hosts.map(({ name }) => name),
  );
  await world.lab.agents.get(lost).stop();
  let started;
  const startAgent = () => {
    started ??= world.lab.startAgent(world.lab.nodes.find(({ name }) => name === lost));
    return started;
  };
  world.afterwards(startAgent);
  const stream = await others[0].stream(OUT4, 80);
  // Twice the time after which a silent node counts as dead.
  await stream.sendsMore(500);
  await stream.expectNoLoss();
  expect(await world.answering(ip)).toEqual([lost]);

  const reconnect = await world.cutOff(lost);
  for (const host of others) await host.reaches(OUT4, 80, { from: ip });
  for (const { name } of hosts) world.lab.relays.get(name).repair();
  // The Node is Ready again only once its agent renews the Lease.
  await world.lab.setConnected(lost, true);
  await startAgent();
  await reconnect();
});
