// What the operator tells the proxies while its cache is behind. No proxy runs here.

import { test as base, expect, onTestFinished } from "vitest";
import { AuthPolicy } from "../../src/api/auth-policy.ts";
import { Gateway, GatewayClass, HTTPRoute } from "../../src/api/gateway-api.ts";
import { CONTROLLER_NAME, partName } from "../../src/gateway/names.ts";
import { unpackRouting } from "../../src/gateway/wire.ts";
import { http, inNetwork, newIssuer, rule } from "../support/gateway/objects.ts";
import { network, pool } from "../support/objects.ts";
import { privateCluster } from "../support/private-cluster.ts";
import { Secret } from "../support/workloads.ts";
import { World } from "../support/world.ts";

const test = base.extend({ cluster: privateCluster });

test("a route is not served before the policy that was written ahead of it", async ({ cluster }) => {
  const world = new World(cluster.kubeconfig);
  onTestFinished(() => world.close({ isEmpty: true }));
  world.namespace = await world.newNamespace();
  const proxy = await world.newProxy();
  const operator = world.startOperator({ proxy });
  const published = async () =>
    JSON.parse(unpackRouting(await world.get(Secret, partName("main"))) ?? "{}").routes;
  await Promise.all([pool(world), network(world)]);
  await world.create(GatewayClass, "netloom", { controllerName: CONTROLLER_NAME });
  await world.create(Gateway, "main", {
    gatewayClassName: "netloom",
    infrastructure: inNetwork(),
    listeners: [http("http", 80)],
  });
  await expect.poll(published).toEqual([]);

  const catchUp = proxy.holdWatches("authpolicies");
  const retries = () =>
    operator.metric("controller_runtime_reconcile_total", {
      controller: "gateway-proxies",
      result: "requeue",
    });
  const before = await retries();
  const targetRef = { kind: "HTTPRoute", name: "admin" };
  await world.create(AuthPolicy, "tokens", { targetRef, jwt: [newIssuer().spec] });
  await world.create(HTTPRoute, "admin", { parentRefs: [{ name: "main" }], rules: [rule("web")] });
  await expect.poll(async () => (await published()).length > 0 || (await retries()) > before + 2).toBe(true);
  expect(await published()).toEqual([]);

  catchUp();
  await expect
    .poll(published)
    .toMatchObject([{ key: `${world.namespace}/admin`, auth: `${world.namespace}/tokens` }]);
});
