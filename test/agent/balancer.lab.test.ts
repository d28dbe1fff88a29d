import { expect } from "vitest";
import { routerNetns } from "../../src/agent/names.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { LoadBalancerRouting } from "../../src/api/load-balancer-routing.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { Node } from "../../src/api/node.ts";
import { inspect } from "../support/cli.ts";
import { OUT4, OUT6, test } from "../support/lab/fixture.ts";
import { gateway, inProd } from "../support/objects.ts";
import { balancer } from "../support/placement.ts";

const web = { app: "web" };
const BOTH = [{ name: "v4" }, { name: "v6", ipFamily: "IPv6" }];
const PORTS = ["TCP", "UDP"].flatMap((protocol) => [
  { protocol, port: 443, targetPort: 80 },
  { protocol, port: 8000, endPort: 8010 },
]);
const TYPES = ["Public", "Internal"];

const backend = async (world, name, node) =>
  (await world.workload(name, node, {}, web)).serve(80, 8005, 8011);
const distinct = (names) => [...new Set(names)].sort();

/** A balancer of that type with its addresses, and a client on the right side of it. */
async function balanced(world, type, spec = {}) {
  await balancer(world, "web", { type, ips: BOTH, ports: PORTS, ...spec });
  const client =
    type === "Public"
      ? Object.assign(world.outside, { v4: OUT4, v6: OUT6 })
      : await world.workload("client", 1);
  const [v4, v6] = (await world.ready(LoadBalancer, "web")).ips.map(({ ip }) => ip);
  const spread = async (ip = v4, protocol = "TCP") =>
    distinct(await (await client.hold(ip, 443, 40, protocol)).names(500));
  return { client, v4, v6, spread };
}

test.for(TYPES)(
  "%s: flows spread and keep the client's address, with ranges, target ports and hairpin",
  async (type, { world }) => {
    const backends = await Promise.all([
      backend(world, "a", 1),
      backend(world, "b", 2),
      backend(world, "c", 2),
    ]);
    const { client, spread, ...vips } = await balanced(world, type);
    for (const [family, ip] of Object.entries(vips)) {
      for (const protocol of ["TCP", "UDP"])
        await expect.poll(() => spread(ip, protocol)).toEqual(["a", "b", "c"]);
      await client.reachesBoth(ip, 443, { from: client[family], port: 80 });
      await client.reachesBoth(ip, 8005, { from: client[family], port: 8005 });
      await client.reaches(ip, 443, {}, { protocol: "UDP", size: 5000 });
      await Promise.all([client.cannotReach(ip, 80), client.cannotReach(ip, 8011)]);

      const answers = await (await backends[0].hold(ip, 443, 40)).ask();
      expect(distinct(answers.map(({ name, from }) => `${name} ${from}`))).toEqual([
        `a ${ip}`,
        `b ${backends[0][family]}`,
        `c ${backends[0][family]}`,
      ]);
    }
  },
);

test.for(TYPES)(
  "%s: connections survive a new backend, and UDP flows leave a removed one",
  async (type, { world }) => {
    const { client, v4, v6, spread } = await balanced(world, type);
    const udp = [await client.hold(v4, 443, 20, "UDP"), await client.hold(v6, 443, 20, "UDP")];
    const udpNames = async () => distinct((await Promise.all(udp.map((flows) => flows.names(500)))).flat());
    expect(await udp[0].silent()).toBe(true);
    await Promise.all([backend(world, "a", 1), backend(world, "b", 2)]);
    await expect.poll(spread).toEqual(["a", "b"]);
    await expect.poll(udpNames).toEqual(["a", "b"]);

    const tcp = await client.hold(v4, 443, 40);
    const before = await tcp.names();
    await Promise.all([backend(world, "c", 3), backend(world, "d", 1)]);
    await expect.poll(spread).toEqual(["a", "b", "c", "d"]);
    expect(await tcp.names()).toEqual(before);
    expect(await udpNames()).toEqual(["a", "b"]);

    for (const name of ["a", "b"]) await world.label(NetworkInterface, name, { app: null });
    await expect.poll(udpNames).toEqual(["c", "d"]);
    await expect.poll(spread).toEqual(["c", "d"]);
    expect(await tcp.names()).toEqual(before);
  },
);

test.for(TYPES)(
  "%s: source ranges admit only their clients, and narrowing them cuts the rest",
  async (type, { world }) => {
    await Promise.all([backend(world, "a", 1), backend(world, "b", 2)]);
    const { client, v4, v6 } = await balanced(world, type, { sourceRanges: ["0.0.0.0/0", "::/0"] });
    await client.reachesBoth(v4, 443);
    const held = await client.hold(v4, 443, 4);
    expect(await held.names()).not.toContain(undefined);

    await world.edit(LoadBalancer, "web", { sourceRanges: ["192.168.0.0/16", `${client.v6}/128`] });
    await world.ready(LoadBalancer, "web");
    await client.reachesBoth(v6, 443);
    await client.cannotReach(v4, 443);
    expect(await held.silent()).toBe(true);
    const from = type === "Public" ? client.v4 : `${world.namespace}/client`;
    expect((await inspect(world, ["explain", from, `${v4}:443`])).stdout).toContain(
      "outside the sourceRanges",
    );
  },
);

test.for(TYPES)(
  "%s: with affinity a client keeps its backend as others come, until that one goes",
  async (type, { world }) => {
    await Promise.all([backend(world, "a", 1), backend(world, "b", 2)]);
    const { v4, v6, spread } = await balanced(world, type, { sessionAffinity: "ClientIP" });
    const choices = () => Promise.all([spread(v4), spread(v4, "UDP"), spread(v6)]);
    const before = await choices();
    expect(before).toEqual([[expect.any(String)], before[0], [expect.any(String)]]);

    await Promise.all([1, 2, 3, 1, 2, 3].map((node, at) => backend(world, `more-${at}`, node)));
    await world.expectStatus(LoadBalancer, "web", { backends: { ready: 8 } });
    await world.ready(LoadBalancer, "web");
    expect(await choices()).toEqual(before);

    await world.label(NetworkInterface, before[0][0], { app: null });
    await expect.poll(spread).toEqual([expect.not.stringMatching(`^(${before[0][0]}|undefined)$`)]);
  },
);

test("an open connection from outside is remembered for days, and a closed one for minutes", async ({
  world,
}) => {
  await backend(world, "a", 1);
  const { client, v4 } = await balanced(world, "Public");
  await client.reaches(v4, 443);
  const [node] = await world.answering(v4);
  const { id } = await world.status(Network, "prod");
  const router = world.host(routerNetns(node.replace("-", ""), id));
  const longLived = async () =>
    ((await router.run("nft", "list", "map", "inet", "netloom", "lasting_pins")).match(/expires \d+d/g) ?? [])
      .length;
  await expect.poll(longLived).toBe(0);

  const held = await client.hold(v4, 443, 20);
  await held.names();
  expect(await longLived()).toBe(20);

  // As after a quarter of an hour's silence, in which backends have come.
  await Promise.all([backend(world, "b", 2), backend(world, "c", 3)]);
  await world.expectStatus(LoadBalancer, "web", { backends: { ready: 3 } });
  await world.ready(LoadBalancer, "web");
  await router.run("nft", "flush", "map", "inet", "netloom", "pins");
  expect(distinct(await held.names())).toEqual(["a"]);
  client.close();
  await expect.poll(longLived).toBe(0);
});

test("a reply that comes after its UDP flow was ended does not capture the flow", async ({ world }) => {
  const remote = await backend(world, "a", 2);
  const { client, v4 } = await balanced(world, "Internal");
  await client.reaches(v4, 443, {}, { protocol: "UDP" });
  const flow = await client.do("open", { host: v4, port: 443, protocol: "UDP" });
  await client.do("ask", flow, { text: "later", timeoutMs: 0 });
  await expect.poll(() => remote.do("heard", 80)).toContainEqual(expect.objectContaining({ text: "later" }));

  // As the client's agent does when it hears of a change before the backend's.
  const { id } = await world.status(Network, "prod");
  await world.lab.sandbox.run(routerNetns("node1", id), ["conntrack", "--flush"]);
  await remote.do("answerLate");
  await expect.poll(() => client.do("ask", flow, { timeoutMs: 500 })).toMatchObject({ name: "a" });
});

test("health checks take a backend out and put it back, and pass any policy", async ({ world }) => {
  await world.create(NetworkPolicy, "only-outside", {
    ...inProd,
    networkInterfaceSelector: {},
    policyTypes: ["Ingress", "Egress"],
    ingress: [{ from: [{ ipBlock: { cidr: `${OUT4}/32` } }] }],
  });
  const [, b] = await Promise.all([
    backend(world, "a", 1),
    backend(world, "b", 2),
    world.workload("never-listens", 3, {}, web),
  ]);
  const healthCheck = { port: 80, path: "/healthz", intervalSeconds: 1, failureThreshold: 2 };
  const { spread } = await balanced(world, "Public", { healthCheck });
  await world.expectStatus(LoadBalancer, "web", { backends: { total: 3, ready: 2 } });
  await expect.poll(spread).toEqual(["a", "b"]);

  await b.do("setHttpStatus", 503);
  await world.expectStatus(LoadBalancer, "web", { backends: { ready: 1 } });
  await expect.poll(spread).toEqual(["a"]);
  expect(await world.metric("node-2", "netloom_agent_backends", 'state="unhealthy"')).toBe(1);

  // A check without a path only connects. With IPv6 alone, it does so over IPv6.
  await world.edit(LoadBalancer, "web", { healthCheck: { path: null }, ips: [BOTH[1]] });
  await world.expectStatus(LoadBalancer, "web", { ips: [{ name: "v6" }], backends: { ready: 2 } });
});

test("draining the node that takes an address in moves it, and breaks no connection", async ({ world }) => {
  await Promise.all([backend(world, "a", 1), backend(world, "b", 2)]);
  const { client, v4, v6, spread } = await balanced(world, "Public", { replicas: 1 });
  await expect.poll(spread).toEqual(["a", "b"]);
  const [node] = await world.answering(v4);
  const held = [await client.hold(v4, 443, 20), await client.hold(v6, 443, 20)];
  const names = () => Promise.all(held.map((flows) => flows.names()));
  const before = await names();
  const stream = await client.stream(v4, 443);

  await world.edit(Node, node, { drain: true });
  world.afterwards(() => world.edit(Node, node, { drain: false }));
  await world.expectCondition(Node, node, "Drained", true);
  await expect.poll(() => world.answering(v4)).toEqual([expect.not.stringMatching(node)]);
  const [successor] = await world.answering(v4);
  const [{ address: mac }] = JSON.parse(
    await world.host(successor).run("ip", "-json", "link", "show", "eth1"),
  );
  for (const ip of [v4, v6])
    await expect.poll(() => client.run("ip", "neigh", "show", ip), { timeout: 3000 }).toContain(mac);
  expect(await names()).toEqual(before);
  await stream.expectNoLoss();
});

test("10 MB come through a balancer, NAT and a public address over a hop of 1,280 bytes", async ({
  world,
}) => {
  // The narrow link is in the middle, so that neither end knows of it.
  const { sandbox } = world.lab;
  await sandbox.ip(undefined, [
    "netns add middle",
    "netns add far",
    "link add name narrow netns outside mtu 1280 type veth peer name narrow netns middle mtu 1280",
    "link add name wide netns middle type veth peer name wide netns far",
  ]);
  world.afterwards(() => sandbox.ip(undefined, ["netns del far", "netns del middle"]));
  const [middle, far] = [world.host("middle"), world.host("far")];
  const end = (link, net, host) => [
    `link set ${link} up`,
    `address add 198.18.${net}.${host}/24 dev ${link}`,
    `address add 2001:db8:f:${net}::${host}/64 dev ${link} nodad`,
  ];
  const defaults = (net) => [
    `route add default via 198.18.${net}.1`,
    `route add ::/0 via 2001:db8:f:${net}::1`,
  ];
  await middle.run("sysctl", "-w", "net.ipv4.ip_forward=1", "net.ipv6.conf.all.forwarding=1");
  await world.outside.ip(
    ...end("narrow", 1, 1),
    "route add 198.18.2.0/24 via 198.18.1.2",
    "route add 2001:db8:f:2::/64 via 2001:db8:f:1::2",
  );
  await middle.ip(...end("narrow", 1, 2), ...end("wide", 2, 1), ...defaults(1));
  await far.ip(...end("wide", 2, 2), ...defaults(2));
  await far.serve(80);

  await Promise.all([gateway(world, "v4"), gateway(world, "v6", { ipFamily: "IPv6" })]);
  const [direct, ...others] = await Promise.all([
    world.workload("direct", 1, { publicIPs: BOTH }),
    ...[1, 2, 3].map((node) => backend(world, `w${node}`, node)),
  ]);
  await direct.serve(80);
  const { v4, v6 } = await balanced(world, "Public");
  const download = async (from, ip, port) => {
    await from.reaches(ip, port);
    for (const host of [far, direct, ...others]) await host.ip("route flush cache");
    expect(
      await from.call(ip, port, { text: "big10000000", timeoutMs: 20_000 }),
      `${from.name} from ${ip}`,
    ).toEqual({ bytes: 10_000_000 });
  };
  for (const ip of [v4, v6, v4, v6]) await download(far, ip, 443);
  for (const { ip } of direct.status.publicIPs) await download(far, ip, 80);
  for (const ip of ["198.18.2.2", "2001:db8:f:2::2"]) await download(others[0], ip, 80);
});

test("open UDP flows follow a new target port, and Programmed waits for a swap of backends", async ({
  world,
}) => {
  await Promise.all([backend(world, "a", 1), world.workload("b", 1)]);
  const { client, v4 } = await balanced(world, "Internal");
  const flow = await client.hold(v4, 443, 1, "UDP");
  expect(await flow.ask()).toMatchObject([{ port: 80 }]);
  await world.edit(LoadBalancer, "web", { ports: [{ protocol: "UDP", port: 443, targetPort: 8011 }] });
  await expect.poll(() => flow.ask(500)).toMatchObject([{ port: 8011 }]);
  await world.ready(LoadBalancer, "web");

  const agent = world.lab.agents.get("node-1");
  agent.signal("SIGSTOP");
  world.afterwards(() => agent.signal("SIGCONT"));
  await Promise.all([
    world.label(NetworkInterface, "a", { app: null }),
    world.label(NetworkInterface, "b", web),
  ]);
  await expect
    .poll(() => world.list(LoadBalancerRouting))
    .toMatchObject([{ spec: { backends: [{ name: "b" }] } }]);
  await world.expectCondition(LoadBalancer, "web", "Programmed", "Programming", /node-1/);
  agent.signal("SIGCONT");
  await world.ready(LoadBalancer, "web");
});

test("a UDP flow that moves leaves the TCP connection with the same ports where it is", async ({ world }) => {
  await backend(world, "a", 1);
  const { client, v4, spread } = await balanced(world, "Public");
  await expect.poll(spread).toEqual(["a"]);
  const open = (protocol) => client.do("open", { host: v4, port: 443, protocol, fromPort: 20_443 });
  const [tcp, udp] = [await open("TCP"), await open("UDP")];
  const nameOn = async (id) => (await client.do("ask", id, { timeoutMs: 500 })).name;
  expect([await nameOn(tcp), await nameOn(udp)]).toEqual(["a", "a"]);

  await backend(world, "b", 2);
  await world.label(NetworkInterface, "a", { app: null });
  await expect.poll(() => nameOn(udp)).toBe("b");
  expect(await nameOn(tcp)).toBe("a");
});

test.for(TYPES)(
  "%s: a connection that its backend never answered moves when that leaves",
  async (type, { world }) => {
    const a = await backend(world, "a", 2);
    const { client, v4, spread } = await balanced(world, type);
    await expect.poll(spread).toEqual(["a"]);
    const deaf = "table inet deaf { chain input { type filter hook input priority 0; policy drop; }; }";
    await a.run("nft", deaf);
    const id = await client.do("open", { host: v4, port: 443 });
    expect(await client.do("ask", id, { timeoutMs: 200 })).toEqual({ silent: true });

    // The backend's router remembers the choice, and so does that of a client in the Network.
    await backend(world, "b", type === "Public" ? 2 : 3);
    await world.label(NetworkInterface, "a", { app: null });
    expect(await client.do("ask", id, { timeoutMs: 10_000 })).toMatchObject({ name: "b" });
  },
);
