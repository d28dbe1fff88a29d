// Netloom from its chart and its image, on two guests with a real kubelet and containerd.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { NETLOOM } from "../../src/lab/operator.ts";
import { manifest } from "../support/cli.ts";
import {
  DB,
  eagerOn,
  expectInsideNetworks,
  expectTraffic,
  leftOn,
  NODES,
  OUTSIDE,
  podsAreReady,
  startsOf,
  startsOn,
  storefront,
  WEB,
  who,
} from "./checks.ts";
import {
  apply,
  CURL,
  dir,
  down,
  fetchFrom,
  fetchFromOutside,
  get,
  helm,
  inPod,
  kubectl,
  lab,
  NO_ANSWER,
  netloom,
  on,
  requireGuests,
  up,
  waitFor,
} from "./lab.ts";
import { EAGER_SET, pod, service } from "./workloads.ts";

/** With an empty cache, the lab builds the guests' disk and the images first. */
const COLD_START_MS = 3_600_000;

beforeEach(({ skip }) => requireGuests(skip));
afterAll(down);

test(
  "the chart installs on a guest, and an ordinary Pod runs beside it",
  async () => {
    await up();
    expect(JSON.parse(await helm("status netloom -n netloom-system -o json")).info.status).toBe("deployed");
    const { kernelVersion, containerRuntimeVersion, kubeletVersion } = (await get("node/node-1")).status
      .nodeInfo;
    console.log(`Linux ${kernelVersion}, ${containerRuntimeVersion}, kubelet ${kubeletVersion}`);
    expect(await kubectl("logs -n netloom-system daemonset/netloom-agent")).toContain('"msg":"ready"');

    await apply(pod("default/plain", "node-1"), service("default/plain", "plain"));
    await waitFor("Ready", "pod/plain");
    expect(await startsOf("default/plain")).toEqual([expect.stringMatching(/^eth0 10\.244\.1\./)]);
  },
  COLD_START_MS,
);

test("a node joins later, and the Pods that waited for it start inside their Networks", async () => {
  await kubectl("apply -f examples/01-pool.yaml -f examples/02-networks.yaml");
  for (const namespace of ["shop", "blog"])
    await kubectl(`wait --for=create -n ${namespace} serviceaccount/default`);
  await apply(
    pod("shop/web", "node-1", WEB),
    pod("shop/db", "node-2", DB),
    pod("blog/web", "node-2", WEB),
    pod("blog/db", "node-1", DB),
    EAGER_SET,
  );
  await waitFor("PodScheduled=false", "-n shop pod/db");
  await waitFor("Ready", "-n shop pod/web");
  await waitFor("Ready", "-n blog pod/db");
  await lab("add-guest");
  await kubectl("rollout status -n shop daemonset/eager --timeout=10m");
  await podsAreReady();
  await waitFor("PodsCanJoin", "nlnode --all");
  await expectInsideNetworks();
  await expect.poll(() => netloom("status", "-A")).toContain("2 of 2 Ready");
});

test("two tenants with one prefix each reach only their own Pods, across nodes", async () => {
  for (const tenant of ["shop", "blog"]) {
    await expect.poll(() => fetchFrom(`${tenant}/web`, who(DB))).toBe(`${tenant}/db ${WEB}`);
    expect(await fetchFrom(`${tenant}/db`, who(WEB))).toBe(`${tenant}/web ${DB}`);
  }
  const [onlyInShop] = /10\.0\.\d+\.\d+/.exec((await startsOf(await eagerOn("node-2")))[0]);
  expect(await fetchFrom("shop/web", who(onlyInShop))).toMatch(/^shop\/eager/);
  expect(await fetchFrom("blog/web", who(onlyInShop))).toBe(NO_ANSWER);
  // More than fits in one packet of the overlay.
  await inPod("shop/db", "head -c 1000000 /dev/zero >/www/large");
  expect(await inPod("shop/web", `wget -q -T 30 -O - http://${DB}:8080/large | wc -c`)).toBe("1000000");
});

test("cluster DNS answers a joined Pod only of its own Services, and the rest of the cluster is closed both ways", async () => {
  const { clusterIP } = (await get("service/plain")).spec;
  const { podIP } = (await get("pod/plain")).status;
  expect(await fetchFrom("default/plain", who("plain.default", 80))).toMatch(/^default\/plain /);
  expect(await on("node-2", `curl --silent ${who(clusterIP, 80)}`)).toMatch(/^default\/plain /);
  for (const key of ["shop/web", "shop/db"]) {
    const lookUp = (name) => inPod(key, `nslookup -type=a ${name}.default.svc.cluster.local || true`);
    expect(await lookUp("kubernetes")).toContain("10.96.0.1");
    expect(await lookUp("plain")).toContain("NXDOMAIN");
    expect(await fetchFrom(key, who(clusterIP, 80))).toBe(NO_ANSWER);
    expect(await fetchFrom(key, who(podIP))).toBe(NO_ANSWER);
    const joined = await get(`-n shop pod/${key.split("/")[1]}`);
    expect(await fetchFrom("default/plain", who(joined.status.podIP))).toBe(NO_ANSWER);
  }
});

test("a NAT gateway takes one tenant to the outside host", async () => {
  const script = `http.createServer((q, r) => r.end(q.socket.remoteAddress)).listen(8000, "${OUTSIDE}", () => console.log())`;
  const server = spawn(process.execPath, [
    NETLOOM,
    "lab",
    "exec",
    `--dir=${dir}`,
    "outside",
    "--",
    process.execPath,
    "-e",
    script,
  ]);
  onTestFinished(() => void server.kill());
  await once(server.stdout, "data");
  const url = `http://${OUTSIDE}:8000/`;

  await kubectl("apply -f examples/04-nat.yaml");
  await waitFor("Ready", "-n shop nlnat/egress");
  for (const key of ["shop/web", "shop/db"])
    await expect.poll(() => fetchFrom(key, url)).toMatch(/^203\.0\.113\.\d+$/);
  expect(await fetchFrom("blog/web", url)).toBe(NO_ANSWER);
  expect(await fetchFrom("default/plain", url)).toBe("198.51.100.101");
});

test("a LoadBalancer Service serves the outside host, and follows the kubelet's probes", async () => {
  const spec = {
    type: "LoadBalancer",
    loadBalancerClass: "netloom.dev/lb",
    allocateLoadBalancerNodePorts: false,
  };
  await apply(service("shop/storefront", "web", spec));
  await expect.poll(storefront).toMatch(/^203\.0\.113\./);
  const url = who(await storefront(), 80);
  await expect.poll(() => fetchFromOutside(url)).toBe(`shop/web ${OUTSIDE}`);

  await inPod("shop/web", "rm /www/ready");
  await waitFor("Ready=false", "-n shop pod/web");
  await expect.poll(() => fetchFromOutside(url)).toBe(NO_ANSWER);
  await inPod("shop/web", "touch /www/ready");
  await expect.poll(() => fetchFromOutside(url)).toBe(`shop/web ${OUTSIDE}`);
});

test("a policy admits one client and its ports, over TCP and SCTP", async () => {
  const other = await eagerOn("node-1");
  const listen = (port) => `socat SCTP4-LISTEN:${port},fork SYSTEM:'echo sctp' >/dev/null 2>&1 </dev/null &`;
  await on("shop/db", [5000, 5001].map(listen).join("\n"));
  const probes = [
    `${CURL} ${who(DB)}`,
    ...[5000, 5001].map((port) => `timeout 15 socat -u SCTP4:${DB}:${port} -`),
  ];
  const script = probes.map((probe) => `${probe} || echo ${NO_ANSWER}`).join("\n");
  const attempts = () =>
    Promise.all(["shop/web", other].map(async (key) => (await on(key, script)).split("\n")));
  const open = [expect.stringMatching(/^shop\/db /), "sctp", "sctp"];
  await expect.poll(attempts).toEqual([open, open]);

  const from = [{ objectSelector: { kind: "NetworkInterface", matchLabels: { app: "web" } } }];
  const spec = {
    networkRef: { name: "prod" },
    networkInterfaceSelector: { matchLabels: { app: "db" } },
    ingress: [{ from, ports: [{ port: 8080 }, { protocol: "SCTP", port: 5000 }] }],
  };
  await apply(manifest("NetworkPolicy", "db", spec, { namespace: "shop" }));
  await waitFor("Ready", "-n shop nlnp/db");
  await expect.poll(attempts).toEqual([
    [`shop/db ${WEB}`, "sctp", NO_ANSWER],
    [NO_ANSWER, NO_ANSWER, NO_ANSWER],
  ]);
});

async function viaGateway(path, flags = "") {
  const { addresses } = (await get("-n shop gateway/front")).status;
  return fetchFromOutside(`http://${addresses[0].value}${path}`, `-H 'Host: shop.example' ${flags}`);
}

test("a Gateway routes to the Service, and asks for a key", async () => {
  await kubectl("apply -f examples/gateway/front.yaml");
  await waitFor("Programmed", "-n shop gateway/front");
  await expect.poll(() => viaGateway("/cgi-bin/who")).toMatch(/^shop\/web 10\.0\./);
  expect(await viaGateway("/api", "--write-out '%{http_code} '")).toMatch(/^401 /);
});

test("a Function answers through the Gateway", async () => {
  await kubectl("apply -f examples/functions");
  await waitFor("Ready", "-n shop nlfn/hello");
  await expect.poll(() => viaGateway("/hello?name=Ann")).toBe('{"greeting":"Hello, Ann"}');
  // They would only slow down what follows.
  await kubectl("delete -f examples/functions -f examples/gateway/front.yaml");
});

test("the agent, containerd and the kubelet restart, while traffic flows and addresses stay", async () => {
  const before = await expectInsideNetworks();
  const url = who(await storefront(), 80);
  let isOver = false;
  const restart = async () => {
    const agent =
      "pod -n netloom-system -l app.kubernetes.io/component=agent --field-selector=spec.nodeName=node-1";
    await kubectl(`delete ${agent}`);
    await expect.poll(() => kubectl(`get ${agent} -o name`)).not.toBe("");
    await waitFor("Ready", agent);
    await on("node-1", "systemctl restart containerd");
  };
  const answers = new Set();
  const ask = async () => {
    answers.add(await fetchFromOutside(url));
    return isOver;
  };
  await Promise.all([
    restart().finally(() => (isOver = true)),
    expect.poll(ask, { timeout: 900_000, interval: 3000 }).toBe(true),
  ]);
  expect([...answers]).toEqual([`shop/web ${OUTSIDE}`]);

  await on("node-1", "systemctl restart kubelet");
  await expect.poll(() => kubectl("logs -n shop web -c main")).toBe("");
  await podsAreReady();
  await expectTraffic();
  expect(await expectInsideNetworks()).toEqual(before);
});

test("the operator's node reboots, and its Pods come back inside their Networks with their addresses", async () => {
  const before = await expectInsideNetworks();
  const starts = await startsOn("node-1");
  const bootId = async () => (await get("node/node-1")).status.nodeInfo.bootID;
  const earlier = await bootId();
  await on(
    "node-1",
    "sync; systemd-run --on-active=1 --timer-property=AccuracySec=1 systemctl reboot --force",
  );
  await expect.poll(bootId).not.toBe(earlier);
  const notStarted = async () =>
    Object.entries(await startsOn("node-1")).filter(([key, lines]) => lines.length === starts[key].length);
  await expect.poll(notStarted, { timeout: 900_000, interval: 20_000 }).toEqual([]);
  await podsAreReady();
  await expectTraffic();
  expect(await expectInsideNetworks()).toEqual(before);
});

test("the documented uninstall leaves nothing, and ordinary Pods still start", async () => {
  for (const node of NODES) expect(await leftOn(node)).toContain("00-netloom.conflist");

  await kubectl("delete -n shop daemonset/eager service/storefront");
  await kubectl("delete pods -A -l", "app in (web, db, eager)");
  await kubectl(
    "delete nlfn,nlpkg,nlrt,nlcalico,nlauth,nlrlp,nlnatscaler,nlnat,nllb,nlnp,nlds,nlinst,nlnic,nlip,nlnet --all -A",
  );
  await kubectl("delete nladdr,nlpool --all");
  await helm("upgrade netloom deploy/chart -n netloom-system --reuse-values --set agent.cleanup=true");
  await kubectl("rollout status daemonset/netloom-agent -n netloom-system");
  await kubectl("delete nlnode --all");
  await helm("uninstall netloom -n netloom-system");
  await kubectl("label nodes --all netloom.dev/pods-until-");
  await kubectl("delete -f crds/");

  for (const node of NODES) expect(await leftOn(node), node).toBe("");
  expect(JSON.stringify((await get("nodes")).items.map(({ metadata }) => metadata))).not.toContain("netloom");
  const kinds = (await kubectl("api-resources --verbs=list --namespaced=false -o name")).trim().split("\n");
  const names = async () => (await kubectl(`get ${kinds.join(",")} -o name`)).match(/.*netloom.*/g);
  await expect.poll(names).toEqual(["namespace/netloom-system"]);
  await expect.poll(() => kubectl("get all,secrets,roles -n netloom-system -o name")).toBe("");

  await apply(...NODES.map((node) => pod(`default/after-${node}`, node)));
  await podsAreReady();
  const { podIP } = (await get("pod/after-node-2")).status;
  expect(await fetchFrom("default/after-node-1", who(podIP))).toMatch(/^default\/after-node-2 10\.244\.1\./);
});
