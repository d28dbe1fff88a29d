import { test as base, expect, onTestFinished } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { Gateway, GatewayClass, ReferenceGrant } from "../../src/api/gateway-api.ts";
import { CONTROLLER_NAME } from "../../src/gateway/names.ts";
import { GRANTED_TO } from "../../src/network/grantees.ts";
import { certificateFor, conditions, GROUP, https, inNetwork } from "../support/gateway/objects.ts";
import { privateCluster } from "../support/private-cluster.ts";
import { expectWarning, Secret } from "../support/workloads.ts";
import { World } from "../support/world.ts";

const test = base.extend({ cluster: privateCluster });

test("a ReferenceGrant does not pass to a new namespace of the same name", async ({ cluster }) => {
  const world = new World(cluster.kubeconfig);
  onTestFinished(() => world.close());
  const namespace = (world.namespace = await world.newNamespace());
  world.startOperator();
  await world.create(GatewayClass, "netloom", { controllerName: CONTROLLER_NAME });
  await world.client.create(Secret, {
    metadata: { namespace, name: "tls" },
    data: await certificateFor("a.example"),
  });
  const from = [{ group: GROUP, kind: "Gateway", namespace: "shop" }];
  await world.create(ReferenceGrant, "shop", { from, to: [{ group: "", kind: "Secret" }] });
  const moveIn = async () => {
    await world.newNamespace(undefined, "shop");
    const listeners = [https("https", { namespace, name: "tls" })];
    await world.create(Gateway, "shop/main", {
      gatewayClassName: "netloom",
      infrastructure: inNetwork(),
      listeners,
    });
  };
  const expectResolved = (ResolvedRefs) =>
    world.expectStatus(Gateway, "shop/main", { listeners: [{ conditions: conditions({ ResolvedRefs }) }] });

  await moveIn();
  await expectResolved(true);
  await expect
    .poll(async () => (await world.get(ReferenceGrant, "shop")).metadata.annotations?.[GRANTED_TO])
    .toContain("shop");
  await world.remove(Namespace, "shop");
  await world.expectGone(Namespace, "shop");
  await moveIn();
  await expectResolved("RefNotPermitted");
  await expectWarning(world, "shop", /an earlier namespace shop/);

  await world.client.patch(
    ReferenceGrant,
    { namespace, name: "shop" },
    { metadata: { annotations: { [GRANTED_TO]: null } } },
  );
  await expectResolved(true);
});
