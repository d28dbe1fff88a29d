// The Pods that Netloom runs for tenants, started with the arguments that their Deployments give them.

import { join } from "node:path";
import { Agent, request } from "undici";
import { test as base, expect, onTestFinished } from "vitest";
import { Gateway, GatewayClass } from "../../src/api/gateway-api.ts";
import { Deployment, Secret, textOf } from "../../src/api/gateway-parts.ts";
import { Runtime } from "../../src/api/runtime.ts";
import { CONTROLLER_NAME } from "../../src/gateway/names.ts";
import { freePorts } from "../../src/lab/ports.ts";
import { Daemon } from "../../src/lab/process.ts";
import { selfSigned } from "../../src/util/certificates.ts";
import { http, inNetwork } from "../support/gateway/objects.ts";
import { network } from "../support/objects.ts";
import { privateCluster } from "../support/private-cluster.ts";
import { scratchDir } from "../support/scratch.ts";
import { World } from "../support/world.ts";

const test = base.extend({ cluster: privateCluster });
const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");

async function open(cluster, settings) {
  const world = new World(cluster.kubeconfig);
  onTestFinished(() => world.close());
  world.namespace = await world.newNamespace();
  // As the chart leaves it.
  await world.create(Secret, "netloom-metrics-client");
  world.startOperator({ only: ["*", "functions"], ...settings });
  await network(world);
  await world.create(GatewayClass, world.namespace, { controllerName: CONTROLLER_NAME });
  const front = { infrastructure: inNetwork(), listeners: [http("http", 80)] };
  await world.create(Gateway, "main", { gatewayClassName: world.namespace, ...front });
  await world.create(Runtime, "main", {});
  await expect.poll(() => world.list(Deployment)).toHaveLength(2);
  const argsOf = async (command) =>
    (await world.list(Deployment))
      .map(({ spec }) => spec.template.spec.containers[0].args)
      .find(([first]) => first === command);

  const [port] = await freePorts(1);
  const args = [
    ...(await argsOf("proxy")),
    `--kubeconfig=${cluster.kubeconfig}`,
    `--state-dir=${scratchDir()}`,
    `--metrics-bind-address=127.0.0.1:${port}`,
    "--health-probe-bind-address=0",
    "--link=lo",
    // It finds no routing, and so listens on nothing else.
    "--gateway=none",
  ].map((arg) => arg.replace("[$(POD_IP)]", "127.0.0.1"));
  const proxy = new Daemon(process.execPath, [MAIN, ...args], join(scratchDir(), "proxy.log"));
  onTestFinished(() => proxy.stop());
  await proxy.until(() => proxy.log.includes("starting"));

  const canScrape = (scheme, pair) =>
    request(`${scheme}://127.0.0.1:${port}/metrics`, {
      dispatcher: new Agent({ connect: { rejectUnauthorized: false, ...pair } }),
    }).then(
      async ({ body }) => (await body.text()).includes("netloom_proxy_reloads_total"),
      () => false,
    );
  return { world, argsOf, canScrape };
}

test("the metrics of proxies and Runtimes go only to the holder of the operator's client certificate", async ({
  cluster,
}) => {
  const { world, argsOf, canScrape } = await open(cluster);
  expect(await canScrape("http")).toBe(false);
  expect(await canScrape("https")).toBe(false);
  expect(await canScrape("https", await selfSigned("netloom-metrics-client"))).toBe(false);

  const secret = await world.get(Secret, "netloom-metrics-client");
  const pair = { cert: textOf(secret, "tls.crt"), key: textOf(secret, "tls.key") };
  expect(await canScrape("https", pair)).toBe(true);
  expect(await argsOf("runtime")).toContain(`--metrics-client-certificate=${pair.cert}`);
  await world.expectFreshOperatorIdle({ only: ["*", "functions"] });
});

test("without secure metrics, they go to anyone", async ({ cluster }) => {
  const { canScrape } = await open(cluster, { isMetricsSecure: false });
  expect(await canScrape("http")).toBe(true);
});
