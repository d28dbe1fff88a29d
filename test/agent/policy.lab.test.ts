import * as fc from "fast-check";
import { expect } from "vitest";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { mayReach } from "../../src/network/policy/evaluate.ts";
import { test } from "../support/lab/fixture.ts";
import { inProd, nic } from "../support/objects.ts";
import { balancer } from "../support/placement.ts";
import { policySpecs } from "../support/policies.ts";
import { seeded } from "../support/property.ts";

const policy = (world, name, spec) =>
  world.create(NetworkPolicy, name, { ...inProd, networkInterfaceSelector: {}, ...spec });
const selecting = (app, kind = "NetworkInterface") => [{ objectSelector: { kind, matchLabels: { app } } }];
const only = (app) => ({ networkInterfaceSelector: { matchLabels: { app } } });

test("under a deny-all, a new workload passes no packet from its first instant", async ({ world }) => {
  const [server, exempt] = await Promise.all([world.workload("server", 1), world.workload("exempt", 2)]);
  await server.serve(80);
  await policy(world, "deny-all", { ...only("new"), policyTypes: ["Ingress", "Egress"] });

  // Its namespace is there as soon as it is placed, so it is sending before it has a link.
  await nic(world, "new", { nodeRef: { name: "node-2" }, subnet: "later" }, { app: "new" });
  const netns = exempt.netns.replace(/exempt$/, "new");
  await expect.poll(() => world.lab.sandbox.run(undefined, ["ls", "/run/netns"])).toContain(netns);
  const stream = await world.host(netns).stream(server.v4, 80);
  await world.edit(Network, "prod", { subnets: [{ name: "later", prefixes: ["10.0.7.0/24"] }] });
  await world.ready(NetworkInterface, "new");
  await stream.sendsMore();
  expect(await server.do("heard", 80)).toEqual([]);
  expect(await world.metric("node-2", "netloom_agent_policy_drops_total", "egress")).toBeGreaterThan(0);

  await world.remove(NetworkPolicy, "deny-all");
  await expect.poll(() => server.do("heard", 80)).not.toEqual([]);
});

test("with no operator, a new policy cuts nothing that the old ones allow, also across a restart of the agent", async ({
  world,
}) => {
  const [db, web, batch] = await Promise.all(
    ["db", "web", "batch"].map((app, at) => world.workload(app, 1 + at, {}, { app })),
  );
  await db.serve(80);
  await policy(world, "web", { ...only("db"), ingress: [{ from: selecting("web") }] });
  await world.ready(NetworkPolicy, "web");
  await batch.cannotReach(db.v4, 80);
  const stream = await web.stream(db.v4, 80);

  await world.lab.operator.daemon.stop("SIGTERM");
  world.afterwards(async () => (await world.lab.launchOperator()).ready());
  await policy(world, "batch", { ...only("db"), ingress: [{ from: selecting("batch") }] });
  await batch.reaches(db.v4, 80);
  await world.edit(NetworkPolicy, "web", { priority: 5 });
  await world.restartAgent(1);
  await stream.expectNoLoss();
});

test("with no operator, a peer on another node loses access with its label", async ({ world }) => {
  const [db, web] = await Promise.all(
    ["db", "web"].map((app, at) => world.workload(app, 1 + at, {}, { app })),
  );
  await db.serve(80);
  await world.lab.operator.daemon.stop("SIGTERM");
  world.afterwards(async () => (await world.lab.launchOperator()).ready());
  await policy(world, "web", { ...only("db"), ingress: [{ from: selecting("web") }] });
  const enforced = async () => (await world.reports()).flatMap(({ inForce }) => inForce.policies);
  await expect.poll(enforced).toHaveLength(1);
  await web.reaches(db.v4, 80);

  const ref = { namespace: world.namespace, name: "web" };
  await world.client.patch(NetworkInterface, ref, { metadata: { labels: { app: "other" } } });
  await web.losesReach(db.v4, 80);
});

test("a change cuts the open flows that it forbids, and no others", async ({ world }) => {
  const [db, web] = await Promise.all([
    world.workload("db", 1, {}, { app: "db" }),
    world.workload("web", 2, {}, { app: "web" }),
  ]);
  await Promise.all([db.serve(80, 5432), web.serve(80)]);
  await web.reaches(db.v4, 80);
  const kept = [await web.hold(db.v4, 5432, 1), await db.hold(web.v6, 80, 1)];
  const cut = [await web.hold(db.v4, 80, 1), await web.hold(db.v6, 80, 1, "UDP")];
  for (const flow of [...kept, ...cut]) expect(await flow.names()).not.toContain(undefined);

  await policy(world, "db", {
    ...only("db"),
    ingress: [{ from: selecting("web"), ports: [{ port: 5432 }] }],
  });
  await world.ready(NetworkPolicy, "db");
  for (const flow of cut) expect(await flow.silent()).toBe(true);
  for (const flow of kept) expect(await flow.names()).not.toContain(undefined);

  await world.label(NetworkInterface, "web", { app: "other" });
  await expect.poll(kept[0].silent).toBe(true);
});

test.for(["Public", "Internal"])(
  "a balancer in a rule stands for its addresses, or for the way through it (%s)",
  async (type, { world }) => {
    const [near, far, client] = await Promise.all([
      world.workload("near", 1, {}, { app: "web" }),
      world.workload("far", 2, {}, { app: "web" }),
      world.workload("client", 1, {}, { app: "client" }),
    ]);
    await Promise.all([near.serve(80), far.serve(80)]);
    await balancer(world, "front", { type, ports: [{ port: 443, targetPort: 80 }] }, { app: "front" });
    const [{ ip }] = (await world.ready(LoadBalancer, "front")).ips;
    const front = selecting("front", "LoadBalancer");
    const answerers = async () => new Set(await (await client.hold(ip, 443, 30)).names(500));

    for (const spec of [
      { ...only("web"), ingress: [{ from: front, ports: [{ port: 80 }] }] },
      { ...only("client"), egress: [{ to: front, ports: [{ port: 443 }] }] },
    ]) {
      await policy(world, "rule", spec);
      await world.ready(NetworkPolicy, "rule");
      expect(await answerers()).toEqual(new Set(["near", "far"]));
      await Promise.all([client.cannotReach(near.v4, 80), client.cannotReach(far.v4, 80)]);
      await world.remove(NetworkPolicy, "rule");
    }

    await policy(world, "backends", { ...only("client"), egress: [{ to: selecting("web") }] });
    await world.ready(NetworkPolicy, "backends");
    await client.reaches(far.v4, 80);
    expect(await answerers()).toEqual(new Set([undefined]));
  },
);

test("under random policies, who reaches whom is exactly what the evaluator says", async ({ world }) => {
  const apps = ["a", "a", "b", "c"];
  const hosts = await Promise.all(
    apps.map((app, at) =>
      world.workload(`h${at}`, 1 + (at % 3), { ips: [`10.0.${at}.1`, `fd00:1::${at + 1}`] }, { app }),
    ),
  );
  await Promise.all(hosts.map((host) => host.serve(80, 85)));
  const endpoints = hosts.map(({ name, status }, at) => ({
    kind: "NetworkInterface",
    name,
    labels: { app: apps[at] },
    addresses: status.ips,
  }));
  const services = [["TCP", 80], ["TCP", 85], ["UDP", 80], ["UDP", 85], ["ICMP"]];
  const flows = hosts.flatMap((from) =>
    hosts
      .filter((to) => to !== from)
      .flatMap((to) =>
        ["v4", "v6"].flatMap((family) =>
          services.map(([protocol, port]) => ({
            from,
            flow: { source: from[family], destination: to[family], protocol, port },
          })),
        ),
      ),
  );
  const passes = async ({ from, flow: { destination, protocol, port } }) =>
    protocol === "ICMP"
      ? / 1 received/.test(await from.ping(destination))
      : "name" in (await from.call(destination, port, { protocol, timeoutMs: 1500 }));

  const specs = policySpecs({
    apps: ["a", "b", "c"],
    blocks: [
      { cidr: "10.0.0.0/22", except: ["10.0.1.0/24"] },
      { cidr: "10.0.2.0/23" },
      // Enough ranges for a set of their own.
      { cidr: "10.0.0.0/16", except: ["10.0.0.1/32", "10.0.3.0/24", "10.0.9.0/24"] },
      { cidr: "fd00:1::/126", except: ["fd00:1::2/128"] },
      { cidr: "::/0" },
    ],
    ports: [
      { port: 80 },
      { port: 81, endPort: 90 },
      { protocol: "UDP" },
      { protocol: "UDP", port: 85 },
      { protocol: "ICMP" },
    ],
  });
  const verdicts = new Set();
  for (const list of fc.sample(fc.array(specs, { minLength: 3, maxLength: 3 }), seeded(8))) {
    const policies = [];
    for (const [at, spec] of list.entries()) {
      const present = await world.get(NetworkPolicy, `p${at}`);
      const emptied = {
        priority: null,
        policyTypes: null,
        ingress: null,
        egress: null,
        networkInterfaceSelector: {
          matchLabels: null,
          matchExpressions: null,
          ...spec.networkInterfaceSelector,
        },
      };
      const edit = {
        ...emptied,
        ...JSON.parse(JSON.stringify(spec)),
        networkInterfaceSelector: emptied.networkInterfaceSelector,
      };
      policies.push(
        await (present
          ? world.edit(NetworkPolicy, `p${at}`, edit)
          : world.create(NetworkPolicy, `p${at}`, spec)),
      );
    }
    for (const { metadata } of policies) await world.ready(NetworkPolicy, metadata.name);

    const seen = await Promise.all(flows.map(passes));
    const wrong = flows.filter(
      ({ flow }, at) => mayReach({ policies, endpoints }, flow).allowed !== seen[at],
    );
    expect(
      wrong.map(({ flow }) => flow),
      JSON.stringify(list),
    ).toEqual([]);
    for (const verdict of seen) verdicts.add(verdict);
  }
  expect(verdicts).toEqual(new Set([true, false]));
});

test("an open flow does not follow a routed prefix to an interface that is closed", async ({ world }) => {
  await policy(world, "closed", only("closed"));
  const prefixes = ["10.0.9.0/28"];
  const [client, ...holders] = await Promise.all([
    world.workload("client", 2),
    world.workload("open", 1, { prefixes }),
    world.workload("closed", 1, {}, { app: "closed" }),
  ]);
  for (const holder of holders)
    await Promise.all([holder.ip("address add 10.0.9.1/32 dev lo"), holder.serve(80)]);
  const stream = await client.stream("10.0.9.1", 80);
  await expect.poll(() => holders[0].do("heard", 80)).not.toEqual([]);

  // The agent sees both halves of the move at once.
  const agent = world.lab.agents.get("node-1");
  await world.edit(NetworkInterface, "closed", { prefixes });
  agent.signal("SIGSTOP");
  await world.edit(NetworkInterface, "open", { prefixes: null });
  await world.expectStatus(NetworkInterface, "closed", { prefixes }).finally(() => agent.signal("SIGCONT"));
  await world.ready(NetworkInterface, "closed");
  await stream.stop();
  expect(await holders[1].do("heard", 80)).toEqual([]);
});
